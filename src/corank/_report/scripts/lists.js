// The tables that follow the pictures: the worst points, and the neighbors of what is selected.

import { chosenColumn } from "./coloring.js";
import { loadAll, report, rowsWhere } from "./data.js";
import { byId, element, table } from "./dom.js";
import { counted, grouped, score } from "./format.js";
import { loadGrouping } from "./groupings.js";
import { keyEntry } from "./key.js";
import { NEIGHBOR_MARKS } from "./marks.js";
import { loadPoints } from "./points.js";

const MOST_CLASSES = 10;
const MOST_OF_A_GROUP = 10;

function titled(title, ...content) {
  return element("div", {}, element("h3", {}, title), ...content);
}

function inPicture(picture, text) {
  return report.pictures.length > 1
    ? `${report.pictures[picture].name}: ${text}`
    : text[0].toUpperCase() + text.slice(1);
}

function pointTable(points, rows, picture, { title, values, decimals }) {
  const listed = rows.map((row) => ({
    dataset: { row },
    cells: [...points.cellsOf(row, picture), score(values[picture][row], decimals)],
  }));
  return table([...points.headings, title], points.headings.length, listed);
}

function note(text) {
  return text ? element("p", { className: "muted" }, text) : "";
}

export async function worstLists(state) {
  if (report.groupings[state.coloring]?.rankedBy) return worstGroupLists(state);
  const { scale, title, column } = chosenColumn(state);
  if (!column) return [note("This page has no such scores.")];
  const [points, values] = await Promise.all([loadPoints(), loadAll(column.values)]);
  const isOneList = scale.ofData && new Set(column.values).size === 1;
  const which = { higher: "lowest", lower: "highest" }[scale.better] ?? "farthest from 0";
  return column.worst.slice(0, isOneList ? 1 : undefined).map((worst, picture) => {
    const heading = isOneList ? `The ${which} by “${title}”` : inPicture(picture, `the ${which} by “${title}”`);
    const scores = { title: "Score", values, decimals: column.decimals };
    return titled(heading, note(worst.note), pointTable(points, worst.rows, picture, scores));
  });
}

// The points of the first group, which is the worst.
async function worstGroupLists({ coloring: of, k }) {
  const [points, { pictures, rankedBy }] = await Promise.all([loadPoints(), loadGrouping(of)]);
  const { title, column } = chosenColumn({ coloring: rankedBy, k });
  const values = await loadAll(column.values);
  return pictures.flatMap((groups, picture) => {
    if (!groups) return [];
    const rows = rowsWhere((row) => groups.codes[row] === 1);
    const heading = inPicture(picture, counted(rows.length, `${groups.names[0]} point`));
    if (!rows.length) return titled(heading);
    const worst = d3.sort(rows, (row) => values[picture][row]).slice(0, MOST_OF_A_GROUP);
    const dataset = { select: "group", of, picture, number: 1 };
    const all = element("button", { className: "link", dataset }, "Choose them all, to see or download them");
    const listed = pointTable(points, worst, picture, { title, values, decimals: column.decimals });
    return titled(heading, all, note(worst.length < rows.length && `These are the worst ${worst.length}.`), listed);
  });
}

export async function neighborLists(selection) {
  const [first] = selection?.pictures ?? [];
  if (!first?.neighbors) return [];
  const points = await loadPoints();
  if (first.found) return selection.pictures.map((shown, picture) => pointList(points, shown, picture));
  if (!points.classOf || !first.rows.length) return [];
  const isShared = selection.pictures.every(({ neighbors }) => neighbors.neighbor === first.neighbors.neighbor);
  const outside = selection.pictures.slice(0, isShared ? 1 : undefined).map(({ neighbors }, picture) => {
    const title = isShared ? "Their neighbors outside it" : inPicture(picture, "their neighbors outside it");
    return classList(points, title, neighbors.neighbor);
  });
  const isOne = selection.pictures.every(({ rows }) => rows === first.rows);
  const inside = selection.pictures.slice(0, isOne ? 1 : undefined).map(({ rows }, picture) => {
    return classList(points, isOne ? "The selection" : inPicture(picture, "the selection"), rows);
  });
  return [...inside, ...outside];
}

function pointList(points, { found, caption }, picture) {
  const rows = Object.entries(found).flatMap(([kind, neighbors]) =>
    neighbors.map(({ row, inData, inPicture }) => {
      const mark = keyEntry({ ...NEIGHBOR_MARKS[kind], text: kind });
      return {
        dataset: { row, kind },
        cells: [mark, ...points.cellsOf(row, picture), grouped(inData), grouped(inPicture)],
      };
    }),
  );
  const headings = ["", ...points.headings, "Rank in data", "Rank in picture"];
  return titled(inPicture(picture, caption), table(headings, headings.length - 2, rows));
}

function classList(points, title, rows) {
  const counts = d3.sort(
    d3.rollups(rows, (own) => own.length, points.classOf),
    ([, count]) => -count,
  );
  const shown = counts.slice(0, MOST_CLASSES).map(([name, count]) => [name || "unlabeled", count]);
  if (counts.length > MOST_CLASSES)
    shown.push(["all others", d3.sum(counts.slice(MOST_CLASSES), ([, count]) => count)]);
  const cells = shown.map(([name, count]) => ({ cells: [name, grouped(count)] }));
  return titled(title, shown.length ? table(["Class", "Points"], 1, cells) : "None.");
}

export function showNeighborLists(lists) {
  byId("neighbor-lists").replaceChildren(...lists);
  byId("neighbors").hidden = lists.length === 0;
}
