// Start the page, and keep all its parts in step with the state.

import { loadColoring } from "./coloring.js";
import { setUpControls, showControls } from "./controls.js";
import { loadCurve, setUpCurves, showCurve } from "./curves.js";
import { byId } from "./dom.js";
import { followChoice, keepingFocus, returnToChooser } from "./focus.js";
import { neighborLists, showNeighborLists, worstLists } from "./lists.js";
import { loadNeighbors } from "./neighbors.js";
import { listenToPython, tellPython } from "./notebook.js";
import { atRest, scrollToPicture, setUpPictures, showPictures } from "./pictures.js";
import { downloadRows } from "./rows.js";
import { loadSelection } from "./selection.js";
import { onChange, state } from "./state.js";

// A function of the state that works anew only when these fields change.
function following(fields, compute) {
  let last = {};
  return () => {
    const key = JSON.stringify(fields.map((field) => state[field]));
    if (key !== last.key) last = { key, value: compute({ ...state }) };
    return last.value;
  };
}

const coloringNow = following(["coloring", "k", "fitted"], loadColoring);
const selectionNow = following(["selection", "k", "coloring"], loadSelection);
const worstNow = following(["coloring", "k"], worstLists);
const neighborsNow = following(["selection", "k"], async () => neighborLists(await selectionNow()));
const curveNow = following(["curve", "k"], loadCurve);
const ready = setUpPictures();
let latest = 0;
let onPage = {};

async function render({ reveal = false } = {}) {
  const turn = ++latest;
  document.body.setAttribute("aria-busy", true);
  const [coloring, selection] = await Promise.all([coloringNow(), selectionNow(), ready]);
  if (turn !== latest) return;
  const { gaps, picture } = state;
  const scene = { coloring, selection, gaps, picture };
  if (reveal || Object.keys(scene).some((part) => scene[part] !== onPage[part])) {
    keepingFocus(() => showPictures(scene, reveal));
  }
  onPage = { ...onPage, ...scene };
  showControls(Boolean(selection?.hidesColors));
  tellPython(selection);
  if (reveal) {
    scrollToPicture();
    followChoice();
  } else if (!selection) returnToChooser();
  performance.mark("pictures drawn");

  const [worst, neighbors, curve] = await Promise.all([worstNow(), neighborsNow(), curveNow(), atRest()]);
  if (turn !== latest) return;
  keepingFocus(() => {
    if (worst !== onPage.worst) byId("worst").replaceChildren(...worst);
    if (neighbors !== onPage.neighbors) showNeighborLists(neighbors);
  });
  if (curve !== onPage.curve) showCurve(curve);
  onPage = { ...onPage, worst, neighbors, curve };
  document.body.setAttribute("aria-busy", false);
}

addEventListener("unhandledrejection", ({ reason }) => {
  byId("failure").textContent = `This browser could not draw the pictures (${reason}). The words and tables hold.`;
  byId("failure").hidden = false;
});
// After Back, a browser may put its own idea of the controls in place.
addEventListener("pageshow", () => setTimeout(() => showControls()));
byId("download").addEventListener("click", async () => downloadRows(await selectionNow(), state));
setUpControls();
setUpCurves();
listenToPython();
onChange(render);
render().then(loadNeighbors);
