// From the chosen measure or grouping to layers of dots for each picture, and their key.
// A layer has `rows` in the order of drawing, `marks`, and for each row the place of its mark in `inks`.
// One that `isCrowd` keeps its dots as small as the whole picture's, however few they are, and one that
// `isProminent` has large dots.

import { loadAll, report, rowsWhere } from "./data.js";
import { grouped, UNITS } from "./format.js";
import { groupsLayer, keyOfGroups, loadGrouping, shuffled, sizesOf } from "./groupings.js";
import { distinctMarks, GRAY, markOfGroup } from "./marks.js";

const SHADES = 256;
const ORDERS = 4096; // steps of badness that the order of drawing tells apart
const FADING = 0.7;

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

// The measure and its values at k. Under a coloring by groups, that is the page's first measure.
export function chosenColumn({ coloring, k }) {
  const name = coloring in report.scales ? coloring : report.opening.measure;
  const scale = report.scales[name];
  const title = scale.takesK ? `${scale.title}, among the ${k} nearest` : scale.title;
  return { name, scale, title, column: scale.columns[scale.takesK ? k : 0] };
}

export async function loadColoring(state) {
  const isByGroups = state.coloring in report.groupings;
  const coloring = await (isByGroups ? byGroups(state.coloring) : byMeasure(chosenColumn(state), state.fitted));
  if (report.nReference) coloring.key.push({ ...GRAY, text: "reference set" });
  return coloring;
}

async function byMeasure({ scale, title, column }, fitted) {
  if (!column) {
    const layers = [plainLayer(d3.range(report.n), GRAY)];
    const why = "This page has no such scores: that many neighbors are past their limit, or they were left out.";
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
  return { title, question: scale.question, values, decimals: column.decimals, layers, key };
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

function layersOf(groups, { colors, rankedBy }) {
  if (!groups) return [plainLayer(d3.range(report.n), GRAY)];
  const { names, codes } = groups;
  const parts = rankedBy
    ? d3.range(names.length, 0, -1).map((code) => rowsWhere((row) => codes[row] === code))
    : [shuffled(rowsWhere((row) => codes[row] > 0))];
  const unnamed = rowsWhere((row) => codes[row] === 0);
  return [plainLayer(unnamed, GRAY), ...parts.map((rows) => groupsLayer(rows, groups, colors))];
}

function countsOf(groups) {
  const sizes = sizesOf(groups);
  return groups.names.map((name, place) => `${grouped(sizes[place + 1])} ${name}`).join(", ");
}

async function byGroups(of) {
  const grouping = await loadGrouping(of);
  const { title, question, colors, none, names, pictures, rankedBy } = grouping;
  const distinct = new Map([...new Set(pictures)].map((groups) => [groups, layersOf(groups, grouping)]));
  const layers = pictures.map((groups) => distinct.get(groups));
  // Islands lie apart, so their names on the picture are key enough.
  const key = keyOfGroups(names && of !== "island" ? names : [], distinctMarks(colors), (place) => ({
    ...markOfGroup(place, colors),
    selects: { select: "group", of, number: place + 1 },
  }));
  if (layers.some(([unnamed]) => unnamed.rows.length > report.n - report.nDrawn)) key.push({ ...GRAY, text: none });
  const more = rankedBy ? { captions: pictures.map((groups) => groups && countsOf(groups)) } : { named: pictures };
  return { title, question, layers, key, grouping, ...more };
}
