// What a point is called, and what else is known of it.

import { load, loadPlaces, report } from "./data.js";
import { element } from "./dom.js";
import { loadGrouping, nameOfRow } from "./groupings.js";

async function loadTexts(source) {
  if (!source) return null;
  const [texts, places] = await Promise.all([load(source.texts), loadPlaces(source)]);
  return (row) => texts[places[row]] ?? "";
}

async function loadClasses() {
  if (!report.groupings.class) return null;
  const { pictures } = await loadGrouping("class");
  return (row) => nameOfRow(pictures[0], row);
}

async function loadOnce() {
  const [idOf, classOf, hoverOf] = await Promise.all([loadTexts(report.ids), loadClasses(), loadTexts(report.hover)]);
  const facts = Object.entries({ Class: classOf, Text: hoverOf }).filter(([, of]) => of);
  const nameOf = (row) => (row < report.n ? idOf?.(row) || `row ${row}` : `reference row ${row - report.n}`);
  const buttonOf = (row, picture) =>
    element("button", { className: "link", dataset: { select: "point", picture, number: row } }, nameOf(row));
  return {
    idOf,
    classOf,
    hoverOf,
    headings: ["Point", ...facts.map(([heading]) => heading)],
    cellsOf: (row, picture) => [buttonOf(row, picture), ...facts.map(([, of]) => of(row))],
    wordsOf: (row) => [nameOf(row), classOf?.(row) && `class ${classOf(row)}`, hoverOf?.(row)].filter(Boolean),
  };
}

let loading;

export function loadPoints() {
  loading ??= loadOnce();
  return loading;
}
