// From what was selected to what each picture shows of it.
//
// The result has `text`, a `key`, and perhaps a `title`. For each picture it has the selected `rows`, and any of:
// `layers` of dots, large `marks`, `links`, groups to be `named`, a `caption`, and its `neighbors` by role.

import { plainLayer } from "./coloring.js";
import { fromBase64, load, loadAll, report, rowsWhere } from "./data.js";
import { ofFinding, ofGap } from "./findings.js";
import { counted, grouped } from "./format.js";
import { groupsLayer, loadGrouping } from "./groupings.js";
import { INK, NEIGHBOR_MARKS } from "./marks.js";
import { loadNeighbors } from "./neighbors.js";
import { loadPoints } from "./points.js";

const MOST_LINKS = 120;
const STAR = { shape: "star", color: "#000000" };
const SELECTED = { shape: "circle", color: "#0b3d75" };
const OUTSIDE = { shape: "triangle", color: "#e0218a" };

export async function loadSelection({ selection, k, coloring }) {
  if (!selection) return null;
  const kinds = { point: ofPoint, group: ofGroup, lasso: ofLasso, python: ofPython, finding: ofFinding, gap: ofGap };
  // The user's own groups keep their colors under any selection, and so does a group that is chosen in its key.
  const keepsColors = report.groupings[coloring]?.isGiven || selection.of === coloring;
  return kinds[selection.kind](selection, { k, kept: keepsColors ? await loadGrouping(coloring) : null });
}

function withinDepth(k) {
  const { depth } = report.neighbors;
  return k <= depth ? [k, ""] : [depth, ` Only the ${depth} nearest are kept, so this is for k = ${depth}, not ${k}.`];
}

async function ofPoint({ number: row, picture: where = report.opening.picture }, { k: chosenK }) {
  const [points, neighbors, isScored] = await Promise.all([loadPoints(), loadNeighbors(), load(report.scored)]);
  const name = points.wordsOf(row).join(" · ");
  const star = { ...STAR, rows: [row], radius: 7 };
  const alone = { center: row, key: [{ ...STAR, text: "selected" }] };
  if (!neighbors.has(row)) {
    const why = isScored[row]
      ? `Its neighbors were left out of this page. In Python, ${report.pictures[where].lookup}.neighbors(${row}) gives them.`
      : "It was not scored, so its neighbors are not known.";
    return { ...alone, text: `${name}. ${why}`, pictures: report.pictures.map(() => ({ rows: [row], marks: [star] })) };
  }
  const [k, caution] = withinDepth(chosenK);
  const kinds = Object.entries(NEIGHBOR_MARKS);
  const pictures = report.pictures.map((_, picture) => {
    const found = neighbors.ofPoint(picture, row, k);
    const rowsOf = (kind) => found[kind].map((each) => each.row);
    return {
      rows: [row],
      found,
      magnified: [...rowsOf("kept"), ...rowsOf("false")],
      neighbors: Object.fromEntries(kinds.map(([kind]) => [kind, rowsOf(kind)])),
      marks: [...kinds.map(([kind, mark]) => ({ ...mark, rows: rowsOf(kind), radius: 4.5 })), star],
      links: { color: report.colors.missing, pairs: rowsOf("missing").map((other) => [row, other]) },
      caption: kinds.map(([kind]) => `${found[kind].length} ${kind}`).join(", "),
    };
  });
  const key = [...alone.key, ...kinds.map(([kind, mark]) => ({ ...mark, text: `${kind}: ${report.meanings[kind]}` }))];
  return { ...alone, key, pictures, text: `The ${k} nearest neighbors of ${name}.${caution}` };
}

async function ofGroup({ of, number, picture }, options) {
  const { title, pictures, rankedBy } = await loadGrouping(of);
  const sources = pictures.map((own) => (picture === undefined ? own : pictures[picture]));
  const rowsIn = (groups) => rowsWhere((row) => groups?.codes[row] === number);
  const found = new Map([...new Set(sources)].map((groups) => [groups, rowsIn(groups)]));
  const rows = sources.map((groups) => found.get(groups));
  const name = sources.find(Boolean).names[number - 1];
  const counts = rows.map((own, place) => `${counted(own.length, "point")} in ${report.pictures[place].name}`);
  const size = found.size > 1 ? counts.join(", ") : counted(rows[0].length, "point");
  const called = rankedBy || name.toLowerCase().startsWith(`${title.toLowerCase()} `) ? name : `${title} ${name}`;
  const opening = `${called[0].toUpperCase()}${called.slice(1)}${rankedBy ? ":" : " has"} ${size}.`;
  // Only the colors of the picture that it was chosen in are that group's.
  const kept = options.kept?.key === of ? { ...options.kept, pictures: sources } : options.kept;
  return { ...(await withNeighbors(rows, opening, { ...options, kept })), showsGaps: of === "island" };
}

function ofPython({ bits }, options) {
  const bytes = fromBase64(bits);
  const rows = rowsWhere((row) => bytes[row >> 3] & (128 >> (row & 7)));
  return ofRows(rows, `Python selected ${counted(rows.length, "point")}.`, options);
}

async function ofLasso({ picture, outline }, options) {
  const [xs, ys] = await loadAll(report.pictures[picture].plane);
  const [[left, right], [bottom, top]] = d3.transpose(outline).map((axis) => d3.extent(axis));
  const rows = rowsWhere((row) => {
    const [x, y] = [xs[row], ys[row]];
    return x >= left && x <= right && y >= bottom && y <= top && d3.polygonContains(outline, [x, y]);
  });
  return ofRows(rows, `The lasso holds ${rows.length ? counted(rows.length, "point") : "no point"}.`, options);
}

function ofRows(rows, opening, options) {
  const inEach = report.pictures.map(() => rows);
  return withNeighbors(inEach, opening, options);
}

async function withNeighbors(rowsOfPictures, opening, { k: chosenK, kept }) {
  const [neighbors, isScored] = await Promise.all([loadNeighbors(), load(report.scored)]);
  const [k, caution] = withinDepth(chosenK);
  const known = [];
  const found = rowsOfPictures.map((rows, picture) => {
    const { real } = report.neighbors.lists[picture];
    const same = known.find((other) => other.rows === rows && other.real === real);
    if (!same) known.push({ rows, real, ...neighbors.ofGroup(picture, rows, k) });
    return same ?? known.at(-1);
  });
  const [selected, outside] = kept ? [{ color: INK }, { color: INK, shape: "diamond" }] : [SELECTED, OUTSIDE];
  const pictures = found.map(({ rows, from, to }, picture) => {
    const some = d3.range(0, to.length, Math.ceil(to.length / MOST_LINKS) || 1);
    const groups = kept?.pictures[picture];
    const layer = (own, mark) => (groups ? groupsLayer(own, groups, kept.colors, mark) : plainLayer(own, mark));
    return {
      rows,
      layers: [layer(rows, groups ? selected : SELECTED), layer(to, outside)],
      links: { color: outside.color, faint: true, pairs: some.map((link) => [from[link], to[link]]) },
      neighbors: { neighbor: to },
    };
  });

  const [{ rows, listed, to }] = found;
  const having = listed < d3.sum(rows, (row) => isScored[row]) ? "have their neighbors in this page" : "were scored";
  let text = opening;
  if (listed < rows.length) text += ` Of those, ${listed ? grouped(listed) : "none"} ${having}.`;
  if (listed) {
    const others = known.length > 1 ? "the marked points" : to.length ? counted(to.length, "point") : "no point";
    text += ` Their ${k} nearest in the data include ${others} outside the selection.${caution}`;
  }
  const key = [
    kept ? { text: "The selection is in full color." } : { ...SELECTED, text: "selected" },
    { ...outside, text: "their neighbors in the data" },
    { color: outside.color, dash: [], text: "some of the links" },
  ];
  return { text, key: found.some((own) => own.rows.length) ? key : [], pictures };
}
