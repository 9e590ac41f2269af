// Named groups of points, such as classes, islands or the parts of a finding, and how they are drawn.
// Groups have `names`, and `codes` that give each row the place of its name from 1, or else 0. Their `titles`
// are the names, with any words that say what a group is about.

import { loadAll, report, rowsWhere } from "./data.js";
import { grouped } from "./format.js";
import { distinctMarks, GRAY, markOfGroup } from "./marks.js";

const FEW = 40; // points, which are drawn large so that they can be found
const loading = new Map();

// What pictures have in common is one object.
export function loadGroups({ names, codes, titles = names }) {
  const key = `${names} ${codes} ${titles}`;
  const named = ([names, codes, titles]) => ({ names, codes, titles });
  if (!loading.has(key)) loading.set(key, loadAll([names, codes, titles]).then(named));
  return loading.get(key);
}

// Its `pictures` have groups, or null. `names` is there if they all have the same.
export async function loadGrouping(key) {
  const grouping = report.groupings[key];
  const pictures = await Promise.all(grouping.pictures.map((own) => own && loadGroups(own)));
  const all = new Set(pictures.filter(Boolean).map(({ names }) => names));
  return { ...grouping, key, pictures, names: all.size === 1 ? [...all][0] : null };
}

export function nameOfRow(groups, row) {
  return groups?.names[groups.codes[row] - 1] ?? "";
}

export function titleOfRow(groups, row) {
  return groups?.titles[groups.codes[row] - 1] ?? "";
}

export function sizesOf({ names, codes }) {
  const sizes = new Uint32Array(names.length + 1);
  for (let row = 0; row < codes.length; row++) sizes[codes[row]]++;
  return sizes;
}

// These rows in the marks of their groups. `places` gives groups other marks than those of their order.
export function groupsLayer(rows, { codes }, colors, { places, shape } = {}) {
  const marks = d3.range(distinctMarks(colors)).map((place) => markOfGroup(place, colors));
  const inks = new Uint16Array(rows.length);
  for (let i = 0; i < rows.length; i++) {
    const place = codes[rows[i]] - 1;
    inks[i] = place < 0 ? marks.length : (places?.[place] ?? place) % marks.length;
  }
  return { rows, marks: [...marks, GRAY].map((mark) => ({ ...mark, shape: shape ?? mark.shape })), inks };
}

// Shuffled, so that no group hides the others.
export function shuffled(rows) {
  return d3.shuffler(d3.randomLcg(0))(rows);
}

// The rows of large groups, and those of small ones.
export function byProminence(groups) {
  const sizes = sizesOf(groups);
  const { codes } = groups;
  return [false, true].map((isFew) => rowsWhere((row) => codes[row] > 0 && sizes[codes[row]] <= FEW === isFew));
}

// The first `most` entries, and a word on the rest.
export function keyOfGroups(names, most, entryOf) {
  const key = names.slice(0, most).map((text, place) => ({ text, ...entryOf(place) }));
  if (names.length > most) key.push({ text: `and ${grouped(names.length - most)} more, named on hovering` });
  return key;
}
