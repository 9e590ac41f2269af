// The shapes and colors of points and lines, for plots and keys alike.

import { report } from "./data.js";

export const INK = "#1d2329";
export const MUTED = "#5c6670";
export const FONT = "system-ui, sans-serif";
export const GRAY = { shape: "circle", color: report.colors.background };

// Outlines around the origin, each with about the area of a circle of radius 1.
export const SHAPES = {
  circle: d3.range(24).map((step) => d3.pointRadial((step * Math.PI) / 12, 1)),
  triangle: d3.range(3).map((step) => d3.pointRadial((step * 2 * Math.PI) / 3, 1.45)),
  square: d3.range(4).map((step) => d3.pointRadial(((step + 0.5) * Math.PI) / 2, 1.25)),
  diamond: d3.range(4).map((step) => d3.pointRadial((step * Math.PI) / 2, 1.35)),
  cross: d3.range(12).map((step) => {
    const [arm, corner] = [Math.floor(step / 3), step % 3];
    return d3.pointRadial(((arm + [0, 0.3, 0.7][corner]) * Math.PI) / 2, corner ? 1.3 : 0.55);
  }),
  star: d3.range(10).map((step) => d3.pointRadial((step * Math.PI) / 5, step % 2 ? 0.65 : 1.5)),
};

const TURNS = ["circle", "triangle", "square"];
const DASHES = [[], [8, 4], [9, 3, 2, 3], [3, 3], [14, 4], [9, 3, 2, 3, 2, 3], [5, 6]];

export const NEIGHBOR_MARKS = {
  kept: { shape: "circle", color: report.colors.kept },
  false: { shape: "cross", color: report.colors.false },
  missing: { shape: "triangle", color: report.colors.missing },
};

export function pathOf(shape, radius) {
  return `M${SHAPES[shape].map(([x, y]) => [x * radius, y * radius]).join("L")}Z`;
}

// Once the colors run out, they come again in another shape.
export function markOfGroup(place, colors) {
  return { shape: TURNS[Math.floor(place / colors.length) % TURNS.length], color: colors[place % colors.length] };
}

export function distinctMarks(colors) {
  return TURNS.length * colors.length;
}

export function lineOfSeries(place) {
  return { dash: DASHES[place % DASHES.length], color: report.colors.series[place % report.colors.series.length] };
}
