// What a finding or a gap shows: each of its sets of points in a color of its own.

import { load, report, rowsWhere } from "./data.js";
import { byProminence, groupsLayer, keyOfGroups, loadGrouping, loadGroups, shuffled } from "./groupings.js";
import { GRAY, INK, markOfGroup } from "./marks.js";

const MOST_IN_KEY = 12;

// `places` are those of the groups' marks. Under a `kept` grouping, the points have its colors instead.
function ofMarkedGroups(groups, places, picture, kept) {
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

function inPicture(picture, text) {
  return report.pictures.length > 1 ? `${report.pictures[picture].name}: ${text}` : text;
}

export async function ofFinding({ picture, number }, { kept }) {
  const { title, text, marks, links, linksMean, ...parts } = report.pictures[picture].findings[number];
  const selection = ofMarkedGroups(await loadGroups(parts), marks, picture, kept);
  selection.pictures[picture].links = { color: INK, pairs: links };
  if (links.length) selection.key.push({ color: INK, dash: [], text: linksMean });
  return { ...selection, title, text: inPicture(picture, text) };
}

export async function ofGap({ picture, number }, { kept }) {
  const { gaps, evidence: part } = report.pictures[picture];
  const { word, islands: pair, text } = gaps[number];
  const [{ pictures }, evidence] = await Promise.all([loadGrouping("island"), load(part)]);
  const islands = pictures[picture];
  const [names, titles] = [islands.names, islands.titles].map((all) => pair.map((code) => all[code - 1]));
  const codes = islands.codes.map((code) => pair.indexOf(code) + 1);
  const { marks, ...shown } = evidence[number];
  const selection = ofMarkedGroups({ names, titles, codes }, marks, picture, kept);
  selection.pictures[picture].gap = number;
  // Sides that do not have the islands' colors on the picture get shades of gray.
  const colorOf = (side) =>
    kept || !shown.isDirect ? [INK, GRAY.color][side] : markOfGroup(marks[side], report.colors.groups).color;
  const called = shown.isDirect ? names : ["one side of a border on the way between them", "its other side"];
  const sides = called.map((text, side) => ({ shape: "square", color: colorOf(side), text }));
  const title = `${word === "unknown" ? "Whether this gap is real is" : "This gap is"} ${word}`;
  return { ...selection, title, text: inPicture(picture, text), evidence: { ...shown, sides } };
}
