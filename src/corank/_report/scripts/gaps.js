// The gaps between islands on a picture: a line across each, with a sign for its verdict.

import { report } from "./data.js";
import { overlaps } from "./names.js";

const radiusAmong = d3.scaleLinear([1, 2, 20, 60], [9, 7, 6.5, 4.5]).clamp(true); // so many signs
const PLACES = [0.5, 0.35, 0.65, 0.2, 0.8]; // along the line, where a sign may stand

// Strokes within a circle of radius 7. Signs tell the verdicts apart without their colors.
export const SIGNS = {
  check: "M-3.2,0.2L-1,2.6L3.2,-2.4",
  cross: "M-2.6,-2.6L2.6,2.6M2.6,-2.6L-2.6,2.6",
  wave: "M-3.8,0.9Q-2,-2.8 0,0T3.8,-0.9",
  question: "M-2,-1.8A2,2 0 1 1 0.8,0Q0,0.4 0,1.3M0,3.5V3.6",
};

export function drawSign(context, { color, sign }, radius = 7) {
  context.save();
  context.scale(radius / 7, radius / 7);
  Object.assign(context, { fillStyle: color, strokeStyle: "white", lineWidth: 1.5, lineCap: "round" });
  context.beginPath();
  context.arc(0, 0, 7, 0, 2 * Math.PI);
  context.fill();
  context.stroke(new Path2D(SIGNS[sign]));
  context.restore();
}

export function gapKey(pictures) {
  const words = new Set(pictures.flatMap(({ gaps }) => gaps.filter(({ isDrawn }) => isDrawn).map(({ word }) => word)));
  return Object.entries(report.gapWords)
    .filter(([word]) => words.has(word))
    .map(([word, { meaning, ...mark }]) => ({ ...mark, text: `${word} gap: ${meaning}` }));
}

// Gives the box of each sign, with its gap's `number`. A milder gap's sign waits for a zoom if it has no room.
export function drawGaps(context, { all, chosen }, { at }) {
  const numbers = chosen === undefined ? d3.range(all.length).filter((number) => all[number].isDrawn) : [chosen];
  const radius = radiusAmong(numbers.length);
  const signs = [];
  for (const number of numbers) {
    const [from, to] = all[number].ends.map(at);
    const mark = report.gapWords[all[number].word];
    Object.assign(context, { strokeStyle: mark.color, lineWidth: radius / 6, globalAlpha: 0.6 });
    context.stroke(new Path2D(`M${from}L${to}`));
    const [x, y] = [0, 1].map((axis) => d3.interpolateNumber(from[axis], to[axis]));
    const boxes = PLACES.map((share) => ({ x: x(share), y: y(share), halfWidth: radius, halfHeight: radius }));
    const box = boxes.find((own) => !signs.some((other) => overlaps(own, other)));
    if (box) signs.push({ ...box, mark, number });
  }
  context.globalAlpha = 1;
  for (const { x, y, mark } of signs) {
    context.translate(x, y);
    drawSign(context, mark, radius);
    context.translate(-x, -y);
  }
  return signs;
}
