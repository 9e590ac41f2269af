// The keyboard's place follows a choice to the picture, and goes back when the choice is cleared.

import { byId, isOnScreen } from "./dom.js";

let chooser = null;

// Focus that was on something that has now gone moves to the words about the selection.
export function keepingFocus(update) {
  const before = document.activeElement;
  update();
  if (before !== document.body && !before.getClientRects().length) byId("status").focus({ preventScroll: true });
}

// From a control that is still in sight above the picture, Tab soon reaches the selection's own buttons.
export function followChoice() {
  if (!document.hasFocus()) return; // Python chose, and the reader is typing in the notebook.
  const focused = document.activeElement;
  const isBefore = focused.compareDocumentPosition(byId("status")) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (focused === byId("status") || (isBefore && isOnScreen(focused))) return;
  // A reader with a pointer would not expect Clear to scroll the page.
  chooser = focused.matches(":focus-visible") ? focused : null;
  byId("status").focus({ preventScroll: true });
}

export function returnToChooser() {
  if (chooser?.isConnected && byId("status").contains(document.activeElement)) chooser.focus();
  chooser = null;
}
