// All that the reader has chosen. Controls and plots both follow it, and it outlasts leaving the page.

import { report } from "./data.js";

// In a widget, the selection is the reader's answer to Python, so it starts empty.
const opensOnAFinding = !report.isWidget && report.pictures.length === 1 && report.pictures[0].findings.length > 0;
const opening = {
  coloring: report.opening.coloring,
  k: report.opening.k,
  fitted: false,
  curve: report.opening.curve,
  gaps: true,
  picture: report.opening.picture, // the one that was last asked for. Of a mended pair, only it is shown
  // null, or a `kind` that selection.js knows, with what that needs. `picture` is where it was chosen, if anywhere.
  selection: opensOnAFinding ? { kind: "finding", picture: 0, number: 0 } : null,
};
const listeners = [];

// A file that was written anew under the same name may have other measures and rows.
export const state = !report.isWidget && history.state?.of === report.digest ? history.state.chosen : opening;

export function onChange(listener) {
  listeners.push(listener);
}

// `reveal` also brings the selection into view.
export function change(changes, { reveal = false } = {}) {
  Object.assign(state, { picture: changes.selection?.picture ?? state.picture }, changes);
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
