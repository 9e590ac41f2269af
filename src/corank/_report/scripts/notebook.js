// The page's end of the widget. A selection travels as base64, with a bit for each row.

import { fromBase64, report } from "./data.js";
import { change, state } from "./state.js";

let port = null;
let agreed = null; // the selection that Python knows

export function listenToPython() {
  if (!report.isWidget) return;
  addEventListener("message", ({ source, ports }) => {
    if (source !== parent || !ports.length) return;
    [port] = ports;
    port.onmessage = ({ data: bits }) => {
      agreed = fromBase64(bits).some(Boolean) ? { kind: "python", bits } : null;
      change({ selection: agreed }, { reveal: agreed !== null });
    };
  });
}

// The rows are those of the picture that the selection was made in.
export function tellPython(selection) {
  if (!port || state.selection === agreed) return;
  agreed = state.selection;
  const bytes = new Uint8Array(Math.ceil(report.n / 8));
  for (const row of selection?.pictures[agreed.picture ?? state.picture].rows ?? []) {
    if (row < report.n) bytes[row >> 3] |= 128 >> (row & 7);
  }
  port.postMessage(btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")));
}
