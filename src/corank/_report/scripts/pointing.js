// Hovering, clicking and lassoing on a picture.

import { byId } from "./dom.js";
import { score } from "./format.js";
import { listenForLasso } from "./lasso.js";
import { loadPoints } from "./points.js";
import { change, state } from "./state.js";

const REACH = 12; // pixels
const TIP_OFFSET = 14;

export function listenForPointing(panel) {
  const { canvas } = panel;
  let beforeClick = null;
  canvas.addEventListener("click", (event) => {
    // A double click zooms out, so its second click takes back what its first did.
    if (event.detail > 1) return change({ selection: beforeClick });
    beforeClick = state.selection;
    const number = panel.pointAt(d3.pointer(event), REACH);
    change({ selection: number === null ? null : { kind: "point", number } });
  });

  let latest = null;
  canvas.addEventListener("pointermove", async (event) => {
    const isWaiting = latest !== null;
    latest = event.pointerType === "mouse" && !event.buttons ? event : null;
    if (isWaiting) return;
    const points = await loadPoints();
    showTip(panel, points, latest);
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
      change({ selection: { kind: "lasso", picture: panel.number, outline } });
    },
  );
}

function showTip(panel, points, event) {
  const tip = byId("tip");
  const row = event && panel.pointAt(d3.pointer(event, panel.canvas), REACH);
  tip.hidden = row === null;
  if (tip.hidden) return;
  const { values, title } = panel.scene;
  const scores = !values ? [] : [Number.isNaN(values[row] ?? NaN) ? "not scored" : `${title}: ${score(values[row])}`];
  tip.textContent = [...points.wordsOf(row), ...scores].join("\n");
  const beside = (at, size, room) => `${at + TIP_OFFSET + size < room ? at + TIP_OFFSET : at - TIP_OFFSET - size}px`;
  tip.style.left = "0";
  tip.style.left = beside(event.clientX, tip.offsetWidth, document.documentElement.clientWidth);
  tip.style.top = beside(event.clientY, tip.offsetHeight, innerHeight);
}
