// What is drawn over the dots: links, large marks, the names of groups, and the lasso.

import { FONT, INK, pathOf } from "./marks.js";

const MOST_NAMED = 20;
const MOST_TO_PLACE_BY = 300;
const LONGEST_NAME = 26;
const LINE_HEIGHT = 15;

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

// For each of the largest groups: its name, and the row nearest to its middle.
export function placeNames([xs, ys], { names, codes }) {
  const sizes = new Uint32Array(names.length + 1);
  for (const code of codes) sizes[code]++;
  const largest = d3.sort(d3.range(1, sizes.length), (code) => -sizes[code]).slice(0, MOST_NAMED);
  const members = new Map(largest.map((code) => [code, []]));
  for (let row = 0; row < codes.length; row += Math.ceil(codes.length / (MOST_TO_PLACE_BY * MOST_NAMED * 10))) {
    if (!Number.isNaN(xs[row])) members.get(codes[row])?.push(row);
  }
  return [...members]
    .filter(([, rows]) => rows.length)
    .map(([code, rows]) => {
      const [x, y] = [xs, ys].map((axis) => d3.median(rows, (row) => axis[row]));
      return { name: names[code - 1], row: d3.least(rows, (row) => Math.hypot(xs[row] - x, ys[row] - y)) };
    });
}

// A name that would cover an earlier one is left out.
export function drawNames(context, at, placed, right) {
  Object.assign(context, { font: `600 13px ${FONT}`, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { fillStyle: INK, strokeStyle: "white", lineWidth: 4 });
  const taken = [];
  for (const { name, row } of placed) {
    const text = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    const half = context.measureText(text).width / 2 + 3;
    const [middle, y] = at(row);
    if (middle < 0 || middle > right) continue;
    const x = Math.max(half, Math.min(right - half, middle));
    if (taken.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < LINE_HEIGHT)) continue;
    taken.push({ x, y, half });
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}

export function drawOutline(context, corners) {
  const path = new Path2D(`M${corners.join("L")}Z`);
  Object.assign(context, { strokeStyle: INK, lineWidth: 1.2 });
  context.setLineDash([5, 3]);
  context.stroke(path);
  context.setLineDash([]);
}
