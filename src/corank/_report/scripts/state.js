// All that the reader has chosen. Controls and plots both follow it, and it outlasts leaving the page.

import { report } from "./data.js";

const opensOnAFinding = report.pictures.length === 1 && report.pictures[0].findings.length > 0;
const opening = {
  coloring: report.opening.coloring,
  k: report.opening.k,
  fitted: false,
  curve: report.opening.curve,
  // null, or { kind: "point" | "class", number }, { kind: "finding", picture, number }, { kind: "lasso", picture, outline }
  selection: opensOnAFinding ? { kind: "finding", picture: 0, number: 0 } : null,
};
const listeners = [];

// A file that was written anew under the same name may have other measures and rows.
export const state = history.state?.of === report.digest ? history.state.chosen : opening;

export function onChange(listener) {
  listeners.push(listener);
}

// `reveal` also brings the selection into view.
export function change(changes, { reveal = false } = {}) {
  Object.assign(state, changes);
  remember();
  for (const listener of listeners) listener({ reveal });
}

function remember() {
  try {
    history.replaceState({ of: report.digest, chosen: state }, "");
  } catch {
    // A notebook's frame may have no history.
  }
}
