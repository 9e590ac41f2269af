// What a finding shows: each of its sets of points in a color of its own, and its links.

import { report, rowsWhere } from "./data.js";
import { byProminence, groupsLayer, keyOfGroups, loadGroups, shuffled } from "./groupings.js";
import { GRAY, INK, markOfGroup } from "./marks.js";

const MOST_IN_KEY = 12;

// `places` are those of the groups' marks. Under a `kept` grouping, the points have its colors instead.
export function ofMarkedGroups(groups, places, picture, kept) {
  const colors = report.colors.groups;
  const [many, few] = byProminence(groups);
  const layerOf = (rows) =>
    kept ? groupsLayer(rows, kept.pictures[picture], kept.colors) : groupsLayer(rows, groups, colors, { places });
  const key = kept
    ? [{ text: "Its points are in full color." }]
    : keyOfGroups(groups.names, MOST_IN_KEY, (place) => markOfGroup(places[place], colors));
  const shown = {
    rows: rowsWhere((row) => groups.codes[row] > 0),
    layers: [layerOf(shuffled(many)), { ...layerOf(few), isProminent: true }],
    groups,
  };
  if (!kept && shown.rows.length < report.nDrawn) key.push({ ...GRAY, text: "other points" });
  const elsewhere = { ...shown, caption: "the same points" };
  const here = { ...shown, named: groups.names.length > 1 && groups };
  const pictures = report.pictures.map((_, place) => (place === picture ? here : elsewhere));
  return { key, pictures, hidesColors: !kept, showsGaps: true };
}

export async function ofFinding({ picture, number }, { kept }) {
  const { title, text, marks, links, ...parts } = report.pictures[picture].findings[number];
  const selection = ofMarkedGroups(await loadGroups(parts), marks, picture, kept);
  selection.pictures[picture].links = { color: INK, pairs: links };
  if (links.length) selection.key.push({ color: INK, dash: [], text: "neighbors in the data" });
  const where = report.pictures.length > 1 ? `In ${report.pictures[picture].name}: ` : "";
  return { ...selection, title, text: where + text };
}
