// What is drawn over the dots: links, large marks, and the lasso.

import { INK, pathOf } from "./marks.js";

// `at` gives a row's place on the canvas.
export function drawLinks(context, at, { color, pairs, faint }) {
  Object.assign(context, { strokeStyle: color, lineWidth: 0.8, globalAlpha: faint || pairs.length > 60 ? 0.35 : 0.65 });
  for (const [one, other] of pairs) {
    context.beginPath();
    context.moveTo(...at(one));
    context.lineTo(...at(other));
    context.stroke();
  }
  context.globalAlpha = 1;
}

export function drawMarks(context, at, { shape, color, rows, radius }) {
  Object.assign(context, { fillStyle: color, strokeStyle: "white", lineWidth: 2, lineJoin: "round" });
  const path = new Path2D(pathOf(shape, radius));
  for (const place of rows.map(at).filter(([x]) => Number.isFinite(x))) {
    context.save();
    context.translate(...place);
    context.stroke(path);
    context.fill(path);
    context.restore();
  }
}

export function drawOutline(context, corners) {
  const path = new Path2D(`M${corners.join("L")}Z`);
  Object.assign(context, { strokeStyle: INK, lineWidth: 1.2 });
  context.setLineDash([5, 3]);
  context.stroke(path);
  context.setLineDash([]);
}
