// What a point is called, and what else is known of it.

import { load, loadPlaces, report } from "./data.js";
import { element } from "./dom.js";

async function loadTexts(source) {
  if (!source) return null;
  const [texts, places] = await Promise.all([load(source.texts), loadPlaces(source)]);
  return (row) => texts[places[row]] ?? "";
}

async function loadClasses(classes) {
  if (!classes) return null;
  const [names, codes] = await Promise.all([load(classes.names), load(classes.codes[0])]);
  return (row) => names[codes[row] - 1] ?? "";
}

async function loadOnce() {
  const [idOf, classOf, hoverOf] = await Promise.all([
    loadTexts(report.ids),
    loadClasses(report.kinds.class),
    loadTexts(report.hover),
  ]);
  const facts = Object.entries({ Class: classOf, Text: hoverOf }).filter(([, of]) => of);
  const nameOf = (row) => (row < report.n ? idOf?.(row) || `row ${row}` : `reference row ${row - report.n}`);
  const buttonOf = (row) =>
    element("button", { className: "link", dataset: { select: "point", number: row } }, nameOf(row));
  return {
    idOf,
    classOf,
    hoverOf,
    headings: ["Point", ...facts.map(([heading]) => heading)],
    cellsOf: (row) => [buttonOf(row), ...facts.map(([, of]) => of(row))],
    wordsOf: (row) => [nameOf(row), classOf?.(row) && `class ${classOf(row)}`, hoverOf?.(row)].filter(Boolean),
  };
}

let loading;

export function loadPoints() {
  loading ??= loadOnce();
  return loading;
}
