// Hovering, clicking and lassoing on a picture.

import { report } from "./data.js";
import { byId } from "./dom.js";
import { score } from "./format.js";
import { titleOfRow } from "./groupings.js";
import { listenForLasso } from "./lasso.js";
import { loadPoints } from "./points.js";
import { change, state } from "./state.js";

const REACH = 12; // pixels
const SLACK_OF_A_FINGER = 8;
const TIP_OFFSET = 14;

export function listenForPointing(panel) {
  const { canvas, number: picture } = panel;
  let beforeClick = null;
  canvas.addEventListener("click", (event) => {
    // A double click zooms out, so its second click takes back what its first did.
    if (event.detail > 1) return change({ selection: beforeClick });
    beforeClick = state.selection;
    const gap = panel.gapAt(d3.pointer(event), event.pointerType === "touch" ? SLACK_OF_A_FINGER : 1);
    if (gap !== undefined) return change({ selection: { kind: "gap", picture, number: gap } });
    const number = panel.pointAt(d3.pointer(event), REACH);
    change({ selection: number === null ? null : { kind: "point", picture, number } });
  });

  let latest = null;
  canvas.addEventListener("pointermove", async (event) => {
    const isWaiting = latest !== null;
    latest = event.pointerType === "mouse" && !event.buttons ? event : null;
    if (isWaiting) return;
    const points = await loadPoints();
    showTip(latest ? wordsAt(panel, points, d3.pointer(latest, canvas)) : [], latest);
    latest = null;
  });
  canvas.addEventListener("pointerleave", () => {
    latest = null;
    byId("tip").hidden = true;
  });

  listenForLasso(
    canvas,
    (corners) => panel.trace(corners),
    (corners) => {
      const outline = corners.map((corner) => panel.inPlane(corner));
      change({ selection: { kind: "lasso", picture, outline } });
    },
  );
}

// Who the point is, and what its color says.
function wordsAt(panel, points, place) {
  const gap = report.pictures[panel.number].gaps[panel.gapAt(place, 1)];
  if (gap) return [`${gap.word} gap`, gap.text];
  const row = panel.pointAt(place, REACH);
  if (row === null) return [];
  const { coloring, groups } = panel.scene;
  const { title, values, decimals, grouping } = coloring;
  const value = values?.[panel.number][row] ?? NaN;
  const colored = grouping?.key !== "class" && titleOfRow(grouping?.pictures[panel.number], row);
  const marked = titleOfRow(groups, row);
  return [
    ...points.wordsOf(row),
    marked !== colored && marked,
    colored && `${title}: ${colored}`,
    values && (Number.isNaN(value) ? "not scored" : `${title}: ${score(value, decimals)}`),
  ].filter(Boolean);
}

function showTip(lines, event) {
  const tip = byId("tip");
  tip.hidden = lines.length === 0;
  if (tip.hidden) return;
  tip.textContent = lines.join("\n");
  const beside = (at, size, room) => `${at + TIP_OFFSET + size < room ? at + TIP_OFFSET : at - TIP_OFFSET - size}px`;
  tip.style.left = "0";
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}
