// The payload. Its arrays and long lists are numbered parts, which are unpacked when first asked for.

import { byId } from "./dom.js";

export const report = JSON.parse(byId("payload").textContent);

const ARRAYS = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array, f8: Float64Array };
const unpacked = new Map();

export function load(part) {
  if (!unpacked.has(part)) unpacked.set(part, unpack(byId(`part-${part}`)));
  return unpacked.get(part);
}

export function loadAll(parts) {
  return Promise.all(parts.map(load));
}

// For something that only some rows have: each row's place in it, or -1.
export async function loadPlaces({ steps }) {
  const places = new Int32Array(report.n).fill(-1);
  let row = 0;
  (await load(steps)).forEach((step, place) => {
    row += step;
    places[row] = place;
  });
  return places;
}

async function unpack({ textContent, dataset }) {
  const stream = new Response(fromBase64(textContent)).body.pipeThrough(new DecompressionStream("deflate"));
  if (dataset.type === "json") return new Response(stream).json();
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const width = ARRAYS[dataset.type].BYTES_PER_ELEMENT;
  const count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let byte = 0; byte < width; byte++) {
    for (let i = 0; i < count; i++) bytes[i * width + byte] = planes[byte * count + i];
  }
  return new ARRAYS[dataset.type](bytes.buffer);
}

export function fromBase64(text) {
  if (Uint8Array.fromBase64) return Uint8Array.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export function rowsWhere(holds) {
  const rows = new Uint32Array(report.n);
  let count = 0;
  for (let row = 0; row < report.n; row++) if (holds(row)) rows[count++] = row;
  return rows.subarray(0, count);
}
