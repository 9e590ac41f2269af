// Finding a point by its identifier, its hover text or its row.

import { report } from "./data.js";
import { byId } from "./dom.js";
import { loadPoints } from "./points.js";
import { change } from "./state.js";

const MOST_SUGGESTIONS = 12;

function* rowsWith(textOf, matches) {
  if (textOf) for (let row = 0; row < report.n; row++) if (matches(textOf(row))) yield row;
}

// An exact identifier comes first, then a row's number, then any part of an identifier or a text.
function* matchesOf(typed, { idOf, hoverOf }) {
  yield* rowsWith(idOf, (id) => id === typed);
  // Where points have identifiers, a bare number is one of those.
  const [, number] = typed.match(idOf ? /^row (\d+)$/i : /^(?:row )?(\d+)$/i) ?? [];
  if (Number(number) < report.n) yield Number(number);
  yield* rowsWith(hoverOf, (text) => text === typed);
  const part = typed.toLowerCase();
  for (const textOf of [idOf, hoverOf]) yield* rowsWith(textOf, (text) => text.toLowerCase().includes(part));
}

export function listenForSearch() {
  const input = byId("search");
  input.addEventListener("input", async () => {
    input.setCustomValidity("");
    const points = await loadPoints();
    const rows = new Set();
    for (const row of input.value.trim() ? matchesOf(input.value.trim(), points) : []) {
      if (rows.add(row).size === MOST_SUGGESTIONS) break;
    }
    const options = [...rows].map(points.wordsOf).map(([name, ...facts]) => new Option(facts.join(" · "), name));
    byId("matches").replaceChildren(...options);
  });

  async function find() {
    const typed = input.value.trim();
    if (!typed) return;
    const [number] = matchesOf(typed, await loadPoints());
    if (number !== undefined) return change({ selection: { kind: "point", number } }, { reveal: true });
    const hasAll = report.ids?.isWhole ?? true;
    input.setCustomValidity(hasAll ? "No point matches." : "No match among the identifiers that this page holds.");
    input.reportValidity();
  }
  input.addEventListener("keydown", (event) => event.key === "Enter" && find());
  // Choosing a suggestion is an input without typing.
  input.addEventListener(
    "input",
    ({ inputType }) => [undefined, "insertReplacementText"].includes(inputType) && find(),
  );
}
