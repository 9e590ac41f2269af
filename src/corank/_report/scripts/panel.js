// One picture on its canvas: where its points are, and drawing them.

import { element } from "./dom.js";
import { drawDots } from "./dots.js";
import { startsALasso } from "./lasso.js";
import { drawLinks, drawMarks, drawNames, drawOutline, placeNames } from "./overlay.js";
import { makeZoomable } from "./zooming.js";

const MARGIN = 14;
const CLOSEST = 1e10; // enough to get past a far outlier

export class Panel {
  #bounds;
  #zoom;
  #dots = null; // the canvas without its overlay
  #names = [];
  #outline = null;
  #isDue = false;
  scene = { layers: [] };

  constructor(figure, number, plane) {
    Object.assign(this, { figure, number, plane, canvas: figure.querySelector("canvas") });
    this.#bounds = plane.map((axis) => d3.extent(axis));
    this.#zoom = makeZoomable(this.canvas, figure, {
      onZoom: () => this.#drawSoon(),
      closest: () => CLOSEST,
      isBusy: startsALasso,
      focus: () => (this.#isInView(this.scene.center) ? this.at(this.scene.center) : undefined),
    });
    new ResizeObserver(() => this.#fitCanvas() && this.#zoom.showAll()).observe(this.canvas);
  }

  // A point at x, y is drawn at left + scale * x, top - scale * y.
  get view() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const [[left, right], [bottom, top]] = this.#bounds;
    const fitting = Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (top - bottom));
    const scale = Number.isFinite(fitting) ? fitting : 1;
    const zoom = d3.zoomTransform(this.canvas);
    return {
      scale: zoom.k * scale,
      left: zoom.applyX((width - scale * (left + right)) / 2),
      top: zoom.applyY((height + scale * (bottom + top)) / 2),
    };
  }

  at(row, { scale, left, top } = this.view) {
    return [left + scale * this.plane[0][row], top - scale * this.plane[1][row]];
  }

  inPlane([x, y]) {
    const { scale, left, top } = this.view;
    return [(x - left) / scale, (top - y) / scale];
  }

  // The nearest point of the topmost layer that is hit, or else the nearest within reach, or null.
  pointAt(place, reach) {
    const [x, y] = this.inPlane(place);
    const [xs, ys] = this.plane;
    const { scale } = this.view;
    const layers = this.scene.layers.map(({ rows }, number) => ({ rows, radius: this.#dots.radii[number] }));
    let nearest = { row: null, distance: reach };
    for (const { rows, radius } of [...layers, ...(this.scene.marks ?? [])].reverse()) {
      let [row, least] = [null, Infinity];
      for (let i = 0; i < rows.length; i++) {
        const squared = (xs[rows[i]] - x) ** 2 + (ys[rows[i]] - y) ** 2;
        if (squared <= least) [row, least] = [rows[i], squared];
      }
      const distance = Math.sqrt(least) * scale;
      if (distance <= radius + 0.5) return row;
      if (distance < nearest.distance) nearest = { row, distance };
    }
    return nearest.row;
  }

  show(scene, reveal) {
    if (scene.named !== this.scene.named) this.#names = scene.named ? placeNames(this.plane, scene.named) : [];
    this.scene = scene;
    if (reveal && scene.center === undefined) this.#zoom.showAll();
    else if (reveal && !this.#isInView(scene.center) && !Number.isNaN(this.plane[0][scene.center])) {
      this.#zoom.centerOn(d3.zoomTransform(this.canvas).invert(this.at(scene.center)));
    }
    this.#draw();
  }

  trace(outline) {
    this.#outline = outline;
    this.#drawOverlay();
  }

  // A new canvas with the same view, and `ratio` pixels to one of the page.
  copy(ratio) {
    const { clientWidth, clientHeight } = this.canvas;
    const canvas = element("canvas", { width: ratio * clientWidth, height: ratio * clientHeight });
    this.#drawOverlay(canvas, drawDots(canvas, this.plane, this.view, this.scene.layers, ratio), ratio);
    return canvas;
  }

  #isInView(row) {
    const [x, y] = this.at(row);
    const inset = MARGIN / 2;
    return x > inset && y > inset && x < this.canvas.clientWidth - inset && y < this.canvas.clientHeight - inset;
  }

  // Whether its size has changed.
  #fitCanvas() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((each) =>
      Math.round(each * devicePixelRatio),
    );
    if (canvas.width === width && canvas.height === height) return false;
    Object.assign(canvas, { width, height });
    return true;
  }

  #drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#isDue && this.#draw());
  }

  #draw() {
    this.#isDue = false;
    this.#fitCanvas();
    if (!this.canvas.width) return;
    this.#dots = drawDots(this.canvas, this.plane, this.view, this.scene.layers, devicePixelRatio);
    this.#drawOverlay();
  }

  #drawOverlay(canvas = this.canvas, dots = this.#dots, ratio = devicePixelRatio) {
    if (!dots) return;
    const context = canvas.getContext("2d");
    const { view, scene } = this;
    const at = (row) => this.at(row, view);
    context.putImageData(dots.image, -dots.margin, -dots.margin);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    if (scene.links) drawLinks(context, at, scene.links);
    for (const marks of scene.marks ?? []) drawMarks(context, at, marks);
    drawNames(context, at, this.#names, this.canvas.clientWidth);
    if (this.#outline) drawOutline(context, this.#outline);
  }
}
