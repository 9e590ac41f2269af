// The names of groups on a picture, set where they cover the fewest points.

import { sizesOf } from "./groupings.js";
import { FONT, INK, MUTED } from "./marks.js";

const MOST_NAMED = 20;
const MOST_TO_PLACE_BY = 60_000;
const LONGEST_NAME = 26;
const HALF_HEIGHT = 8;
const DISTANCES = [8, 16, 26, 38, 52, 70, 92, 120]; // from a group's middle to the edge of its name
const TURNS = d3.range(12).map((turn) => d3.pointRadial((turn * Math.PI) / 6, 1));
const COST_OF_COVERING = 700; // in pixels of distance, for a name that lies wholly on points. A few cost much
const [LINKS_SHUNNED, COST_OF_CROSSING] = [20, 60];
const SAMPLING = 3; // pixels

// For each of the largest groups: its name, and the row nearest to its middle.
export function anchorNames([xs, ys], groups) {
  const { titles, codes } = groups;
  const sizes = sizesOf(groups);
  const largest = d3.sort(d3.range(1, sizes.length), (code) => -sizes[code]).slice(0, MOST_NAMED);
  const members = new Map(largest.map((code) => [code, []]));
  const stride = Math.ceil(codes.length / MOST_TO_PLACE_BY);
  for (let row = 0; row < codes.length; row++) {
    const isUsed = row % stride === 0 || sizes[codes[row]] < MOST_NAMED * stride;
    if (isUsed && !Number.isNaN(xs[row])) members.get(codes[row])?.push(row);
  }
  return [...members]
    .filter(([, rows]) => rows.length)
    .map(([code, rows]) => {
      const [x, y] = [xs, ys].map((axis) => d3.median(rows, (row) => axis[row]));
      return { name: titles[code - 1], row: d3.least(rows, (row) => Math.hypot(xs[row] - x, ys[row] - y)) };
    });
}

// The share of a box that has dots under it. Pale dots count for less.
function coverOf({ x, y, halfWidth, halfHeight }, { image, margin }, ratio) {
  let [sum, count] = [0, 0];
  for (let row = y - halfHeight; row <= y + halfHeight; row += SAMPLING) {
    for (let column = x - halfWidth; column <= x + halfWidth; column += SAMPLING) {
      const at = 4 * ((((row * ratio) | 0) + margin) * image.width + ((column * ratio) | 0) + margin);
      const darkest = Math.min(image.data[at], image.data[at + 1], image.data[at + 2]);
      sum += darkest === 255 ? 0 : darkest > 180 ? 0.3 : 1;
      count++;
    }
  }
  return sum / count;
}

export function overlaps(one, other) {
  return (
    Math.abs(one.x - other.x) < one.halfWidth + other.halfWidth &&
    Math.abs(one.y - other.y) < one.halfHeight + other.halfHeight
  );
}

// A name that finds no room beside the boxes that are `taken` is left out. Names also shun the `links`.
export function drawNames(context, anchors, { at, width, height, dots, ratio }, taken, links) {
  Object.assign(context, { font: `600 13px ${FONT}`, textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  const placed = [];
  const onLinks = links.slice(0, LINKS_SHUNNED).flatMap((pair) => {
    const [x, y] = d3.transpose(pair.map(at)).map((ends) => d3.interpolateNumber(...ends));
    return d3.range(0, 1, 0.1).map((share) => ({ x: x(share), y: y(share), halfWidth: 0, halfHeight: 0 }));
  });
  for (const { name, row } of anchors) {
    const [x, y] = at(row);
    if (x < 0 || x > width || y < 0 || y > height) continue;
    const text = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    const size = { halfWidth: context.measureText(text).width / 2 + 2, halfHeight: HALF_HEIGHT };
    const around = d3.cross(DISTANCES, TURNS, (distance, [across, down]) => ({
      x: x + across * (distance + size.halfWidth),
      y: y + down * (distance + size.halfHeight),
      distance,
    }));
    let best = { cost: Infinity };
    for (const spot of [{ x, y, distance: 0 }, ...around]) {
      if (spot.distance >= best.cost) break;
      const box = { ...spot, ...size };
      const fits = Math.min(box.x, width - box.x) > size.halfWidth && Math.min(box.y, height - box.y) > HALF_HEIGHT;
      if (!fits || [...taken, ...placed].some((other) => overlaps(box, other))) continue;
      const forLinks = onLinks.some((other) => overlaps(box, other)) ? COST_OF_CROSSING : 0;
      const cost = spot.distance + forLinks + COST_OF_COVERING * Math.sqrt(coverOf(box, dots, ratio));
      if (cost < best.cost) best = { ...box, cost };
    }
    if (best.cost < Infinity) placed.push({ ...best, text, from: [x, y] });
  }
  Object.assign(context, { strokeStyle: MUTED, lineWidth: 0.7 });
  for (const { x, y, halfWidth, from } of placed.filter(({ distance }) => distance > DISTANCES[1])) {
    const nearest = (middle, half, to) => Math.max(middle - half, Math.min(middle + half, to));
    context.stroke(new Path2D(`M${from}L${nearest(x, halfWidth, from[0])},${nearest(y, HALF_HEIGHT, from[1])}`));
  }
  Object.assign(context, { fillStyle: INK, strokeStyle: "white", lineWidth: 4 });
  for (const { x, y, text } of placed) {
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }
}
