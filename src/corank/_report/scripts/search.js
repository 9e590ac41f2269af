// Finding a point by its identifier, its hover text or its row, and a group by its name.

import { report } from "./data.js";
import { byId } from "./dom.js";
import { loadGrouping } from "./groupings.js";
import { loadPoints } from "./points.js";
import { change } from "./state.js";

const MOST_SUGGESTIONS = 12;

// The user's own groups come before those that are named after them.
async function loadSearched() {
  const keys = d3.sort(Object.keys(report.groupings), (key) => !report.groupings[key].isGiven);
  const [points, ...groupings] = await Promise.all([loadPoints(), ...keys.map(loadGrouping)]);
  return { points, groupings };
}

// A match has the `selection`, the `words` that find just it, and `facts` about it.
function pointMatch(number, points) {
  const [words, ...facts] = points.wordsOf(number);
  return { selection: { kind: "point", number }, words, facts };
}

function* pointsWith(points, textOf, matches) {
  if (textOf) for (let row = 0; row < report.n; row++) if (matches(textOf(row))) yield pointMatch(row, points);
}

function* groupsWith(groupings, matches) {
  for (const { key: of, title, names } of groupings) {
    for (const [place, name] of (names ?? []).entries()) {
      const words = `${title} ${name}`;
      if (matches(name, words)) yield { selection: { kind: "group", of, number: place + 1 }, words, facts: [] };
    }
  }
}

// An exact identifier comes first, then a group's name, a row's number, and any part of a name or a text.
function* matchesOf(typed, { points, groupings }) {
  const { idOf, hoverOf } = points;
  const part = typed.toLowerCase();
  const holdsPart = (text) => text.toLowerCase().includes(part);
  yield* pointsWith(points, idOf, (id) => id === typed);
  yield* groupsWith(groupings, (...names) => names.includes(typed));
  yield* groupsWith(groupings, (...names) => names.some((name) => name.toLowerCase() === part));
  // Where points have identifiers, a bare number is one of those.
  const [, number] = typed.match(idOf ? /^row (\d+)$/i : /^(?:row )?(\d+)$/i) ?? [];
  if (Number(number) < report.n) yield pointMatch(Number(number), points);
  yield* pointsWith(points, hoverOf, (text) => text === typed);
  yield* groupsWith(groupings, holdsPart);
  for (const textOf of [idOf, hoverOf]) yield* pointsWith(points, textOf, holdsPart);
}

export function listenForSearch() {
  const input = byId("search");
  input.addEventListener("input", async () => {
    input.setCustomValidity("");
    const searched = await loadSearched();
    const options = new Map();
    for (const { words, facts } of input.value.trim() ? matchesOf(input.value.trim(), searched) : []) {
      if (options.set(words, new Option(facts.join(" · "), words)).size === MOST_SUGGESTIONS) break;
    }
    byId("matches").replaceChildren(...options.values());
  });

  async function find() {
    const typed = input.value.trim();
    if (!typed) return;
    const [match] = matchesOf(typed, await loadSearched());
    if (match) return change({ selection: match.selection }, { reveal: true });
    const hasAll = report.ids?.isWhole ?? true;
    input.setCustomValidity(hasAll ? "Nothing matches." : "No match among the identifiers that this page holds.");
    input.reportValidity();
  }
  input.addEventListener("keydown", (event) => event.key === "Enter" && find());
  // Choosing a suggestion is an input without typing.
  input.addEventListener(
    "input",
    ({ inputType }) => [undefined, "insertReplacementText"].includes(inputType) && find(),
  );
}
