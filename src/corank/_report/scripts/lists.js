// The tables that follow the pictures: the worst points, and the neighbors of what is selected.

import { chosenColumn } from "./coloring.js";
import { loadAll, report } from "./data.js";
import { byId, element, table } from "./dom.js";
import { grouped, score } from "./format.js";
import { keyEntry } from "./key.js";
import { NEIGHBOR_MARKS } from "./marks.js";
import { loadPoints } from "./points.js";

const MOST_CLASSES = 10;

function titled(title, content) {
  return element("div", {}, element("h3", {}, title), content);
}

function inPicture(picture, text) {
  return report.pictures.length > 1
    ? `${report.pictures[picture].name}: ${text}`
    : text[0].toUpperCase() + text.slice(1);
}

export async function worstLists(state) {
  const { scale, title, column } = chosenColumn(state);
  if (!column) return [element("p", { className: "muted" }, `This page has no ${title}.`)];
  const [points, values] = await Promise.all([loadPoints(), loadAll(column.values)]);
  const isOneList = scale.ofData && new Set(column.values).size === 1;
  const which = { higher: "lowest", lower: "highest" }[scale.better] ?? "farthest from 0";
  return column.worst.slice(0, isOneList ? 1 : undefined).map((worst, picture) => {
    const rows = worst.map((row) => ({
      dataset: { row },
      cells: [...points.cellsOf(row), score(values[picture][row])],
    }));
    const heading = isOneList
      ? `The ${which} by ${title}, in the data`
      : inPicture(picture, `the ${which} by ${title}`);
    return titled(heading, table([...points.headings, "Score"], points.headings.length, rows));
  });
}

export async function neighborLists(selection) {
  const [first] = selection?.pictures ?? [];
  if (!first?.neighbors) return [];
  const points = await loadPoints();
  if (first.found) return selection.pictures.map((shown, picture) => pointList(points, shown, picture));
  if (!points.classOf || !selection.rows.length) return [];
  const isShared = selection.pictures.every(({ neighbors }) => neighbors.neighbor === first.neighbors.neighbor);
  const outside = selection.pictures.slice(0, isShared ? 1 : undefined).map(({ neighbors }, picture) => {
    const title = isShared ? "Their neighbors outside it" : inPicture(picture, "their neighbors outside it");
    return classList(points, title, neighbors.neighbor);
  });
  return [classList(points, "The selection", selection.rows), ...outside];
}

function pointList(points, { found, caption }, picture) {
  const rows = Object.entries(found).flatMap(([kind, neighbors]) =>
    neighbors.map(({ row, inData, inPicture }) => {
      const mark = keyEntry({ ...NEIGHBOR_MARKS[kind], text: kind });
      return { dataset: { row, kind }, cells: [mark, ...points.cellsOf(row), grouped(inData), grouped(inPicture)] };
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
