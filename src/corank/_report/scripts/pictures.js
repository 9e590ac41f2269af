// All pictures together, with their keys and the words under them.

import { faded, referenceLayers } from "./coloring.js";
import { load, loadAll, report } from "./data.js";
import { byId, element } from "./dom.js";
import { showEvidence } from "./evidence.js";
import { gapKey } from "./gaps.js";
import { SHARPNESS, saveImage } from "./image.js";
import { keyEntry } from "./key.js";
import { Panel } from "./panel.js";
import { listenForPointing } from "./pointing.js";

const SAVED_SIZE = [900, 480]; // wide, as a slide is
const figures = [...byId("panels").querySelectorAll(".panel")];
const panels = [];
let shown = { picture: 0 };

export async function setUpPictures() {
  const [isScored, ...planes] = await Promise.all([
    load(report.scored),
    ...report.pictures.map(({ plane }) => plane && loadAll(plane)),
  ]);
  planes.forEach((plane, number) => {
    if (!plane) return;
    const panel = new Panel(figures[number], number, plane, isScored);
    listenForPointing(panel);
    figures[number].querySelector("[data-tool=png]").addEventListener("click", () => save(panel));
    panels.push(panel);
  });
  addEventListener("resize", placeWords);
  placeWords();
}

// The words about a selection stand under the row of pictures that it was made in.
function placeWords() {
  const figure = figures[shown.picture];
  const { top } = figure.getBoundingClientRect();
  const across = getComputedStyle(byId("panels")).gridTemplateColumns.split(" ").length;
  const last = (Math.floor(shown.picture / across) + 1) * across - 1;
  byId("about").style.order = 2 * last + 1;
  scrollBy(0, figure.getBoundingClientRect().top - top);
}

// Of a mended pair, the points of the picture that leaves move to their places in the one that comes.
function takeTurns(picture) {
  const leaving = panels.find(({ figure }) => !figure.hidden);
  if (leaving.number === picture) return null;
  const { plane, view } = leaving;
  for (const { figure, number } of panels) figure.hidden = number !== picture;
  return { plane, view };
}

export function atRest() {
  return Promise.all(panels.map(({ travel }) => travel));
}

export function showPictures({ coloring, selection, gaps, picture }, reveal) {
  const origin = report.isMended && takeTurns(picture);
  if (coloring !== shown.coloring) {
    const question = element("span", {}, coloring.question);
    byId("color-key").replaceChildren(question, ...coloring.key.map(keyEntry));
  }
  const showsGaps = gaps && (!selection || selection.showsGaps);
  shown = {
    coloring,
    selection,
    picture,
    gapKey:
      showsGaps && !selection?.evidence ? gapKey(report.isMended ? [report.pictures[picture]] : report.pictures) : [],
  };
  for (const panel of panels) {
    const { number } = panel;
    const own = selection?.pictures[number] ?? { named: coloring.named?.[number] };
    const behind = coloring.layers[number].map((layer) => (selection ? faded(layer, selection.hidesColors) : layer));
    const layers = [...referenceLayers, ...behind, ...(own.layers ?? [])];
    const marked = (showsGaps || own.gap !== undefined) && { all: report.pictures[number].gaps, chosen: own.gap };
    panel.show({ ...own, layers, gaps: marked, coloring, center: selection?.center }, reveal);
  }
  if (origin) panels[picture].travelFrom(origin);
  figures.forEach((figure, number) => {
    figure.querySelector(".caption").textContent = captionOf(number);
  });
  // Hidden in place, so that the picture does not move under the pointer.
  byId("color-key").style.visibility = selection?.hidesColors ? "hidden" : "";
  byId("selection-key").replaceChildren(...(selection?.key ?? []).map(keyEntry));
  byId("gap-key").replaceChildren(...shown.gapKey.map(keyEntry));
  const hint = `Click a point, or lasso some, to see their neighbors in the data.${shown.gapKey.length ? " Click a gap's sign to see its evidence." : ""}`;
  const title = selection?.title ? element("b", {}, `${selection.title}. `) : "";
  byId("status-text").replaceChildren(title, selection?.text ?? hint);
  showEvidence(selection?.evidence);
  byId("status-tools").hidden = !selection;
  byId("download").hidden = !selection?.pictures.some(({ rows }) => rows.length);
  placeWords();
}

function captionOf(number) {
  return shown.selection?.pictures[number].caption ?? shown.coloring.captions?.[number] ?? "";
}

// As little as brings the picture into view, and as much of the words under it as there is room for.
export function scrollToPicture() {
  const { top } = figures[shown.picture].getBoundingClientRect();
  const { bottom } = byId("about").getBoundingClientRect();
  scrollBy(0, Math.min(Math.floor(top), Math.max(0, Math.ceil(bottom) - innerHeight)));
}

function save(panel) {
  const { coloring, selection } = shown;
  const { name } = report.pictures[panel.number];
  const source = panel.copy(SAVED_SIZE, SHARPNESS);
  const where = report.pictures.length > 1 ? `${name}: ` : "";
  const title = selection?.title ? `${selection.title}. ${selection.text}` : where + coloring.title;
  const note = selection?.title ? where && `Shown in ${name}.` : (selection?.text ?? coloring.question);
  const plot = {
    source,
    width: source.width / SHARPNESS,
    height: source.height / SHARPNESS,
    title,
    notes: [note, captionOf(panel.number)],
    key: [...(selection?.hidesColors ? [] : coloring.key), ...(selection?.key ?? []), ...shown.gapKey],
  };
  saveImage(plot, selection?.title ? `${where}${selection.title} ${selection.text}` : title);
}
