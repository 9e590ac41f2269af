// A point's drawn neighbors lie right beside it, so an inset shows them apart.

import { FONT, MUTED } from "./marks.js";
import { overlaps } from "./names.js";
import { drawMarks } from "./overlay.js";

const HIDDEN_WITHIN = 14; // pixels from the point, where its star covers a neighbor
const SHARE_OF_HEIGHT = 0.36;
const [INSET, PADDING] = [4, 14];

// Gives its box, and where it draws each row. There is none if all neighbors can be seen as they are.
export function drawMagnifier(context, { center, magnified, marks }, { at, width, height }) {
  const [x, y] = at(center);
  const offsets = magnified.map((row) => [at(row)[0] - x, at(row)[1] - y]).filter(([each]) => Number.isFinite(each));
  const isInView = x >= 0 && x <= width && y >= 0 && y <= height;
  if (!isInView || !offsets.some((offset) => Math.hypot(...offset) < HIDDEN_WITHIN)) return null;
  const half = (SHARE_OF_HEIGHT * Math.min(width, height)) / 2;
  const ends = d3.transpose([[0, 0], ...offsets]).map((axis) => d3.extent(axis));
  const middle = [x + d3.mean(ends[0]), y + d3.mean(ends[1])];
  const factor = (2 * (half - PADDING)) / d3.max(ends, ([low, high]) => high - low);
  if (!(factor > 1.2 && factor < Infinity)) return null;

  const corners = d3.cross([half + INSET, width - half - INSET], [half + INSET, height - half - INSET], (x, y) => {
    return { x, y, halfWidth: half, halfHeight: half };
  });
  const covers = (box, row) => overlaps(box, { x: at(row)[0], y: at(row)[1], halfWidth: 8, halfHeight: 8 });
  const marked = marks.flatMap(({ rows }) => rows);
  const box = d3.least(
    corners,
    (own) => covers(own, center) * marked.length + d3.sum(marked, (row) => covers(own, row)),
  );

  const reach = Math.max(HIDDEN_WITHIN, half / factor);
  const frame = new Path2D(`M${box.x - half},${box.y - half}h${2 * half}v${2 * half}h${-2 * half}Z`);
  Object.assign(context, { strokeStyle: MUTED, fillStyle: "white", lineWidth: 1 });
  context.setLineDash([2, 3]);
  const [across, down] = [box.x - middle[0], box.y - middle[1]];
  const start = reach / Math.max(Math.abs(across), Math.abs(down));
  context.stroke(new Path2D(`M${middle[0] + start * across},${middle[1] + start * down}L${box.x},${box.y}`));
  context.setLineDash([]);
  context.strokeRect(middle[0] - reach, middle[1] - reach, 2 * reach, 2 * reach);
  context.fill(frame);
  context.stroke(frame);
  Object.assign(context, { fillStyle: MUTED, font: `10px ${FONT}`, textAlign: "left", textBaseline: "top" });
  context.fillText("magnified", box.x - half + 3, box.y - half + 2);

  const within = (row) => [box.x + factor * (at(row)[0] - middle[0]), box.y + factor * (at(row)[1] - middle[1])];
  const rows = [center, ...magnified];
  // Here the star goes under its neighbors.
  for (const own of marks.toReversed()) {
    drawMarks(context, within, { ...own, rows: own.rows.filter((row) => rows.includes(row)) });
  }
  return { ...box, rows, at: within };
}
