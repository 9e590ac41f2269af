// From what was selected to what each picture shows of it.
//
// The result has `text`, a `key`, the selected `rows`, and for each picture any of: `layers` of dots, large `marks`,
// `links`, groups to be `named`, a `caption`, and its `neighbors` by kind.

import { kindsLayer, plainLayer } from "./coloring.js";
import { load, loadAll, report, rowsWhere } from "./data.js";
import { counted, grouped } from "./format.js";
import { INK, NEIGHBOR_MARKS } from "./marks.js";
import { loadNeighbors } from "./neighbors.js";
import { loadPoints } from "./points.js";

const MOST_LINKS = 120;
const STAR = { shape: "star", color: "#000000" };
const SELECTED = { shape: "circle", color: "#0b3d75" };
const OUTSIDE = { shape: "triangle", color: "#e0218a" };

export function loadSelection({ selection, k }) {
  if (!selection) return null;
  const kinds = { point: ofPoint, class: ofClass, lasso: ofLasso, finding: ofFinding };
  return kinds[selection.kind](selection, k);
}

function withinDepth(k) {
  const { depth } = report.neighbors;
  return k <= depth ? [k, ""] : [depth, ` Only the ${depth} nearest are kept, so this is for k = ${depth}, not ${k}.`];
}

async function ofPoint({ number: row }, chosenK) {
  const [points, neighbors, isScored] = await Promise.all([loadPoints(), loadNeighbors(), load(report.scored)]);
  const name = points.wordsOf(row).join(" · ");
  const star = { ...STAR, rows: [row], radius: 7 };
  const alone = { rows: [row], center: row, key: [{ ...STAR, text: "selected" }] };
  if (!neighbors.has(row)) {
    const why = isScored[row]
      ? `Its neighbors were left out of this page. In Python, neighbors(${row}) gives them.`
      : "It was not scored, so its neighbors are not known.";
    return { ...alone, text: `${name}. ${why}`, pictures: report.pictures.map(() => ({ marks: [star] })) };
  }
  const [k, caution] = withinDepth(chosenK);
  const kinds = Object.entries(NEIGHBOR_MARKS);
  const pictures = report.pictures.map((_, picture) => {
    const found = neighbors.ofPoint(picture, row, k);
    const rowsOf = (kind) => found[kind].map((each) => each.row);
    return {
      found,
      neighbors: Object.fromEntries(kinds.map(([kind]) => [kind, rowsOf(kind)])),
      marks: [...kinds.map(([kind, mark]) => ({ ...mark, rows: rowsOf(kind), radius: 4.5 })), star],
      links: { color: report.colors.missing, pairs: rowsOf("missing").map((other) => [row, other]) },
      caption: kinds.map(([kind]) => `${found[kind].length} ${kind}`).join(", "),
    };
  });
  const key = [...alone.key, ...kinds.map(([kind, mark]) => ({ ...mark, text: `${kind}: ${report.meanings[kind]}` }))];
  return { ...alone, key, pictures, text: `The ${k} nearest neighbors of ${name}.${caution}` };
}

async function ofClass({ number }, k) {
  const [names, codes] = await loadAll([report.kinds.class.names, report.kinds.class.codes[0]]);
  const rows = rowsWhere((row) => codes[row] === number);
  return ofGroup(rows, `Class ${names[number - 1]} has ${counted(rows.length, "point")}.`, k);
}

async function ofLasso({ picture, outline }, k) {
  const [xs, ys] = await loadAll(report.pictures[picture].plane);
  const [[left, right], [bottom, top]] = d3.transpose(outline).map((axis) => d3.extent(axis));
  const rows = rowsWhere((row) => {
    const [x, y] = [xs[row], ys[row]];
    return x >= left && x <= right && y >= bottom && y <= top && d3.polygonContains(outline, [x, y]);
  });
  return ofGroup(rows, `The lasso holds ${counted(rows.length, "point")}.`, k);
}

async function ofGroup(rows, opening, chosenK) {
  const [neighbors, isScored] = await Promise.all([loadNeighbors(), load(report.scored)]);
  const [k, caution] = withinDepth(chosenK);
  const byData = new Map();
  const found = report.neighbors.lists.map(({ real }, picture) => {
    if (!byData.has(real)) byData.set(real, neighbors.ofGroup(picture, rows, k));
    return byData.get(real);
  });
  const pictures = found.map(({ from, to }) => {
    const some = d3.range(0, to.length, Math.ceil(to.length / MOST_LINKS) || 1);
    return {
      layers: [plainLayer(rows, SELECTED), plainLayer(to, OUTSIDE)],
      links: { color: OUTSIDE.color, faint: true, pairs: some.map((link) => [from[link], to[link]]) },
      neighbors: { neighbor: to },
    };
  });

  const [{ listed, to }] = found;
  const having = listed < d3.sum(rows, (row) => isScored[row]) ? "have their neighbors in this page" : "were scored";
  let text = opening;
  if (listed < rows.length) text += ` Of those, ${listed ? grouped(listed) : "none"} ${having}.`;
  if (listed) {
    const outside = byData.size > 1 ? "the marked points" : to.length ? counted(to.length, "point") : "no point";
    text += ` Their ${k} nearest in the data include ${outside} outside the selection.${caution}`;
  }
  const key = [
    { ...SELECTED, text: "selected" },
    { ...OUTSIDE, text: "their neighbors in the data" },
    { color: OUTSIDE.color, dash: [], text: "some of the links" },
  ];
  return { rows, text, key, pictures };
}

async function ofFinding({ picture, number }) {
  const finding = report.pictures[picture].findings[number];
  const [isPart, codes] = await loadAll([finding.rows, finding.codes]);
  const isMisplaced = finding.kind === "misplaced";
  const layer = kindsLayer(codes, isMisplaced ? [report.colors.false] : report.colors.groups);
  if (isMisplaced) layer.marks = [NEIGHBOR_MARKS.false];
  const key = finding.names.map((text, place) => ({ ...layer.marks[place], text }));
  key.push({ shape: "circle", color: report.colors.background, text: "other points" });
  if (finding.links.length) key.push({ color: INK, dash: [], text: finding.linksMean });
  const shown = {
    layers: [layer],
    links: { color: INK, pairs: finding.links },
    named: finding.names.length > 1 && { names: finding.names, codes },
  };
  const where = report.pictures.length > 1 ? `In ${report.pictures[picture].name}: ` : "";
  return {
    rows: rowsWhere((row) => isPart[row]),
    text: where + finding.text,
    key,
    hidesColors: true,
    pictures: report.pictures.map(() => shown),
  };
}
