// The menus and buttons, which change the state and then show it.

import { report } from "./data.js";
import { byId, element } from "./dom.js";
import { armLasso, isLassoArmed } from "./lasso.js";
import { fillMenu, showChoice } from "./menus.js";
import { listenForSearch } from "./search.js";
import { sortBy } from "./sorting.js";
import { change, state } from "./state.js";

// It stands in the menu of colorings while a selection has colors of its own.
const OF_THE_SELECTION = element("option", { value: "", hidden: true }, "What is chosen");
let isByTheSelection = false;

function selectionOf({ dataset: { select, of, picture, number } }) {
  return { kind: select, ...(of && { of }), ...(picture && { picture: Number(picture) }), number: Number(number) };
}

function isChosen(button) {
  return JSON.stringify(selectionOf(button)) === JSON.stringify(state.selection);
}

// Asking for other colors ends a selection that hides them.
function recolor(changes) {
  change({ ...changes, selection: isByTheSelection ? null : state.selection });
}

// A choice may scroll the page, so the second click of a double click can land on anything.
function ignoreStraySecondClicks() {
  let first = null;
  for (const type of ["mousedown", "click", "dblclick"]) {
    const listener = (event) => {
      if (event.detail < 2) first = event.target.closest("[data-select]");
      else if (first) {
        event.stopPropagation();
        event.preventDefault();
      }
    };
    document.addEventListener(type, listener, true);
  }
}

// The newer clipboard API is closed to a notebook's frame.
function copyCaption({ target }) {
  getSelection().selectAllChildren(byId("caption"));
  target.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
}

export function setUpControls() {
  const curves = { ...report.curves, [report.opening.curve]: { ...report.curves[report.opening.curve], isMain: true } };
  byId("coloring").append(OF_THE_SELECTION);
  fillMenu("coloring", { ...report.groupings, ...report.scales }, (coloring) => recolor({ coloring }));
  fillMenu("curve", curves, (curve) => change({ curve }));
  byId("k").append(...report.localK.map((k) => new Option(k, k)));
  byId("k").addEventListener("change", ({ target }) => recolor({ k: Number(target.value) }));
  byId("fitted").addEventListener("change", ({ target }) => recolor({ fitted: target.checked }));
  byId("gaps").addEventListener("change", ({ target }) => change({ gaps: target.checked }));
  byId("gaps-choice").hidden = !report.pictures.some(({ gaps }) => gaps.length);
  byId("copy")?.addEventListener("click", copyCaption);
  byId("switch")?.addEventListener("click", ({ target }) => target.value && change({ picture: Number(target.value) }));
  byId("lasso").addEventListener("click", () => armLasso(!isLassoArmed()));
  byId("clear").addEventListener("click", () => change({ selection: null }));
  listenForSearch();
  ignoreStraySecondClicks();

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-select], .sort, a[href^='#']");
    if (!button) return;
    if (button.matches(".sort")) return sortBy(button.parentElement);
    if (button.matches("a")) {
      // In a notebook's frame, following the link would load the notebook there.
      event.preventDefault();
      return byId(button.hash.slice(1)).scrollIntoView();
    }
    // Only a button beside the picture turns its selection off, since the effect of another may be out of sight.
    const selection = isChosen(button) && button.closest("#color-key") ? null : selectionOf(button);
    change({ selection }, { reveal: selection !== null });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    armLasso(false);
    change({ selection: null });
  });
}

export function showControls(hidesColors = isByTheSelection) {
  isByTheSelection = hidesColors;
  showChoice("coloring", hidesColors ? "" : state.coloring);
  showChoice("curve", state.curve);
  byId("k").value = state.k;
  byId("k-choice").hidden = report.localK.length === 1;
  byId("gaps").checked = state.gaps;
  for (const button of byId("switch")?.children ?? []) button.ariaPressed = Number(button.value) === state.picture;
  byId("fitted").checked = state.fitted;
  byId("fitted-choice").hidden = hidesColors || state.coloring in report.groupings;
  for (const button of document.querySelectorAll("[data-select]:not([data-select=point])")) {
    button.setAttribute("aria-pressed", isChosen(button));
  }
}
