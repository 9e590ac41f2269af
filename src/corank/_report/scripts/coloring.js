// From the chosen measure or kind to layers of dots for each picture, and their key.
// A layer has `rows` in the order of drawing, `marks`, and for each row the place of its mark in `inks`.
// One that `isCrowd` keeps its dots as small as the whole picture's, however few they are.

import { load, loadAll, report, rowsWhere } from "./data.js";
import { UNITS } from "./format.js";
import { distinctMarks, markOfKind } from "./marks.js";

const SHADES = 256;
const ORDERS = 4096; // steps of badness that the order of drawing tells apart
const FADING = 0.62;
const GRAY = { shape: "circle", color: report.colors.background };

// Dark is bad, and no shade is gray.
const PALETTES = {
  own: (t) => d3.interpolateViridis(0.9 * t),
  fitted: (t) => d3.interpolateInferno(0.85 * t),
  signed: d3.interpolateRgbBasis(["#253494", "#41b6c4", "#e9d95c", "#f46d43", "#a50026"]),
};

export function plainLayer(rows, mark) {
  return { rows, marks: [mark], inks: new Uint8Array(rows.length), isCrowd: mark === GRAY };
}

// Behind new points, the set that they were ranked against.
export const referenceLayers = report.nReference
  ? [plainLayer(d3.range(report.n, report.n + report.nReference), GRAY)]
  : [];

// Paler, to stand behind a selection, or all gray.
export function faded(layer, toGray) {
  const fade = (mark) => (toGray ? GRAY : { ...mark, color: d3.interpolateRgb(mark.color, "white")(FADING) });
  return { ...layer, marks: layer.marks.map(fade), isCrowd: layer.isCrowd || toGray };
}

// The measure and its values at k. Under a coloring by kind, that is the one that the page opens with.
export function chosenColumn({ coloring, k }) {
  const name = coloring in report.scales ? coloring : report.opening.coloring;
  const scale = report.scales[name];
  const title = scale.takesK ? `${name} at k = ${k}` : name;
  return { name, scale, title, column: scale.columns[scale.takesK ? k : 0] };
}

export async function loadColoring(state) {
  const isByKind = state.coloring in report.kinds;
  const coloring = await (isByKind ? byKind(state.coloring) : byMeasure(chosenColumn(state), state.fitted));
  if (report.nReference) coloring.key.push({ ...GRAY, text: "reference set" });
  return coloring;
}

async function byMeasure({ scale, title, column }, fitted) {
  if (!column) {
    const layers = [plainLayer(d3.range(report.n), GRAY)];
    const why = `This page has no ${title}: k is past its limit, or it was left out.`;
    return { title, question: scale.question, layers: report.pictures.map(() => layers), key: [{ text: why }] };
  }
  const values = await loadAll(column.values);
  const [low, high] = fitted ? column.fitted : column.limits;
  const palette = PALETTES[fitted ? "fitted" : scale.better ? "own" : "signed"];
  const colors = d3.quantize((t) => palette(scale.better === "lower" ? 1 - t : t), SHADES);
  const marks = colors.map((color) => ({ shape: "circle", color }));
  const layers = values.map((own) => {
    const rows = worstLast(own, scale.better, column.fitted);
    const inks = new Uint8ClampedArray(rows.length);
    for (let i = 0; i < rows.length; i++) inks[i] = ((own[rows[i]] - low) / (high - low || 1)) * (SHADES - 1);
    const unscored = rowsWhere((row) => Number.isNaN(own[row]));
    return [plainLayer(unscored, GRAY), { rows, marks, inks }];
  });

  const meanings = { higher: ["worse", "better"], lower: ["better", "worse"] }[scale.better];
  const isCutOff = low > column.fitted[0];
  const ends = [`${low / UNITS}${isCutOff ? " or less" : ""}`, `${high / UNITS}`];
  const key = [{ ramp: colors, ends: ends.map((end, side) => (meanings ? `${end} (${meanings[side]})` : end)) }];
  if (layers.some(([, scored]) => scored.rows.length < report.nDrawn)) key.push({ ...GRAY, text: "not scored" });
  if (fitted) key.push({ text: "Fitted colors compare only within this page." });
  return { title, question: scale.question, values, layers, key };
}

// By counting, since comparing a million takes a second.
function worstLast(values, better, [low, high]) {
  const scored = rowsWhere((row) => !Number.isNaN(values[row]));
  const stretch = (ORDERS - 1) / ((better ? high - low : Math.max(-low, high)) || 1);
  const badness = {
    higher: (value) => high - value,
    lower: (value) => value - low,
    null: Math.abs,
  }[better];
  const orders = new Uint16Array(scored.length);
  const starts = new Uint32Array(ORDERS + 1);
  for (let i = 0; i < scored.length; i++) {
    orders[i] = Math.max(0, Math.min(ORDERS - 1, badness(values[scored[i]]) * stretch));
    starts[orders[i] + 1]++;
  }
  for (let order = 1; order <= ORDERS; order++) starts[order] += starts[order - 1];
  const rows = new Uint32Array(scored.length);
  for (let i = 0; i < scored.length; i++) rows[starts[orders[i]]++] = scored[i];
  return rows;
}

// Each row whose code is not 0, shuffled so that no kind hides the others.
export function kindsLayer(codes, colors) {
  const rows = d3.shuffler(d3.randomLcg(0))(rowsWhere((row) => codes[row] > 0));
  const marks = d3.range(distinctMarks(colors)).map((place) => markOfKind(place, colors));
  const inks = new Uint8Array(rows.length);
  for (let i = 0; i < rows.length; i++) inks[i] = (codes[rows[i]] - 1) % marks.length;
  return { rows, marks, inks };
}

async function byKind(title) {
  const { question, colors, none, ...parts } = report.kinds[title];
  const [names, codes] = await Promise.all([load(parts.names), loadAll(parts.codes)]);
  const distinct = new Map();
  for (const own of new Set(codes)) {
    const unnamed = rowsWhere((row) => own[row] === 0);
    distinct.set(own, [plainLayer(unnamed, GRAY), kindsLayer(own, colors)]);
  }
  const layers = codes.map((own) => distinct.get(own));
  const key = names.slice(0, distinctMarks(colors)).map((text, place) => {
    const selects = title === "class" && { select: "class", number: place + 1 };
    return { ...markOfKind(place, colors), text, selects };
  });
  if (names.length > key.length) key.push({ text: "Further classes repeat these marks: hover to tell them apart." });
  if (layers.some(([, named]) => named.rows.length < report.nDrawn)) key.push({ ...GRAY, text: none });
  return { title, question, layers, key, named: title === "class" && { names, codes: codes[0] } };
}
