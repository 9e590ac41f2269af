// All pictures together, with their keys and the words under them.

import { faded, referenceLayers } from "./coloring.js";
import { loadAll, report } from "./data.js";
import { byId, element } from "./dom.js";
import { SHARPNESS, saveImage } from "./image.js";
import { keyEntry } from "./key.js";
import { Panel } from "./panel.js";
import { listenForPointing } from "./pointing.js";

const figures = [...byId("panels").children];
const panels = [];
let shown = {};

export async function setUpPictures() {
  const planes = await Promise.all(report.pictures.map(({ plane }) => plane && loadAll(plane)));
  planes.forEach((plane, number) => {
    if (!plane) return;
    const panel = new Panel(figures[number], number, plane);
    listenForPointing(panel);
    figures[number].querySelector("[data-tool=png]").addEventListener("click", () => save(panel));
    panels.push(panel);
  });
}

export function showPictures(coloring, selection, reveal) {
  if (coloring !== shown.coloring) {
    const question = element("span", {}, coloring.question);
    byId("color-key").replaceChildren(question, ...coloring.key.map(keyEntry));
  }
  shown = { coloring, selection };
  for (const panel of panels) {
    const own = selection?.pictures[panel.number] ?? { named: coloring.named };
    const behind = coloring.layers[panel.number].map((layer) =>
      selection ? faded(layer, selection.hidesColors) : layer,
    );
    const layers = [...referenceLayers, ...behind, ...(own.layers ?? [])];
    const values = coloring.values?.[panel.number];
    panel.show({ ...own, layers, values, title: coloring.title, center: selection?.center }, reveal);
  }
  figures.forEach((figure, number) => {
    figure.querySelector(".caption").textContent = selection?.pictures[number].caption ?? "";
  });
  byId("color-key").classList.toggle("unused", Boolean(selection?.hidesColors));
  byId("selection-key").replaceChildren(...(selection?.key ?? []).map(keyEntry));
  byId("status-text").textContent =
    selection?.text ?? "Click a point, or lasso some, to see their neighbors in the data.";
  byId("status-tools").hidden = !selection;
}

export function scrollToPicture(number) {
  const { top, bottom } = figures[number].getBoundingClientRect();
  if (top >= 0 && bottom <= innerHeight) return;
  const fitsWhole = byId("pictures").offsetHeight <= innerHeight;
  (fitsWhole ? byId("pictures") : figures[number]).scrollIntoView({ block: fitsWhole ? "nearest" : "center" });
}

function save(panel) {
  const { canvas, number } = panel;
  const { coloring, selection } = shown;
  const { name } = report.pictures[number];
  const showsColors = !selection?.hidesColors;
  const what = showsColors ? `colored by ${coloring.title}` : "a finding";
  const plot = {
    source: panel.copy(SHARPNESS),
    width: canvas.clientWidth,
    height: canvas.clientHeight,
    title: `${name}: ${what}`,
    notes: [selection?.text ?? (coloring.values && coloring.question), selection?.pictures[number].caption],
    key: [...(showsColors ? coloring.key : []), ...(selection?.key ?? [])],
  };
  saveImage(plot, `${name}.png`);
}
