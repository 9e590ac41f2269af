// Drawing around points: with Shift held, or once after the Lasso button.

import { byId } from "./dom.js";

const SPACING = 5; // pixels between corners

export function armLasso(isArmed) {
  byId("lasso").setAttribute("aria-pressed", isArmed);
  byId("panels").classList.toggle("lassoing", isArmed);
}

export function isLassoArmed() {
  return byId("lasso").getAttribute("aria-pressed") === "true";
}

export function startsALasso(event) {
  return event.shiftKey || isLassoArmed();
}

// `onDraw` gets the corners so far, or null at the end. `onClose` gets them if they enclose anything.
export function listenForLasso(canvas, onDraw, onClose) {
  const drag = d3
    .drag()
    .container(canvas)
    .filter((event) => startsALasso(event) && !event.button)
    .on("start", (start) => {
      const corners = [[start.x, start.y]];
      start.on("drag", ({ x, y }) => {
        const [lastX, lastY] = corners.at(-1);
        if (Math.hypot(x - lastX, y - lastY) < SPACING) return;
        corners.push([x, y]);
        onDraw(corners);
      });
      start.on("end", () => {
        onDraw(null);
        if (corners.length < 3) return;
        armLasso(false);
        onClose(corners);
      });
    });
  // D3 would forbid scrolling by touch at all times.
  d3.select(canvas).call(drag).style("touch-action", null);
}
