// The menus and buttons, which change the state and then show it.

import { report } from "./data.js";
import { byId } from "./dom.js";
import { armLasso, isLassoArmed } from "./lasso.js";
import { listenForSearch } from "./search.js";
import { sortBy } from "./sorting.js";
import { change, state } from "./state.js";

function selectionOf({ dataset: { select, picture, number } }) {
  return { kind: select, ...(picture && { picture: Number(picture) }), number: Number(number) };
}

function isChosen(button) {
  return JSON.stringify(selectionOf(button)) === JSON.stringify(state.selection);
}

// A finding hides the colors, so asking for other colors ends it.
function recolor(changes) {
  change({ ...changes, selection: state.selection?.kind === "finding" ? null : state.selection });
}

export function setUpControls() {
  const menus = {
    coloring: [...Object.keys(report.kinds), ...Object.keys(report.scales)],
    k: report.localK,
    curve: Object.keys(report.curves),
  };
  for (const [id, values] of Object.entries(menus)) byId(id).append(...values.map((value) => new Option(value, value)));
  byId("coloring").addEventListener("change", ({ target }) => recolor({ coloring: target.value }));
  byId("k").addEventListener("change", ({ target }) => recolor({ k: Number(target.value) }));
  byId("fitted").addEventListener("change", ({ target }) => recolor({ fitted: target.checked }));
  byId("curve").addEventListener("change", ({ target }) => change({ curve: target.value }));
  byId("lasso").addEventListener("click", () => armLasso(!isLassoArmed()));
  byId("clear").addEventListener("click", () => change({ selection: null }));
  listenForSearch();

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-select], .sort, a[href^='#']");
    if (!button) return;
    if (button.matches(".sort")) return sortBy(button.parentElement);
    if (button.matches("a")) {
      // In a notebook's frame, following the link would load the notebook there.
      event.preventDefault();
      return byId(button.hash.slice(1)).scrollIntoView();
    }
    const selection = isChosen(button) && button.dataset.select !== "point" ? null : selectionOf(button);
    change({ selection }, { reveal: selection !== null });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    armLasso(false);
    change({ selection: null });
  });
}

export function showControls() {
  for (const id of ["coloring", "k", "curve"]) byId(id).value = state[id];
  Object.assign(byId("fitted"), { checked: state.fitted, disabled: state.coloring in report.kinds });
  for (const button of document.querySelectorAll("[data-select]:not([data-select=point])")) {
    button.setAttribute("aria-pressed", isChosen(button));
  }
}
