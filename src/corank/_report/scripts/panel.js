// One picture on its canvas: where its points are, and drawing them.

import { element } from "./dom.js";
import { drawDots } from "./dots.js";
import { drawGaps } from "./gaps.js";
import { startsALasso } from "./lasso.js";
import { drawMagnifier } from "./magnifier.js";
import { anchorNames, drawNames, overlaps } from "./names.js";
import { drawLinks, drawMarks, drawOutline } from "./overlay.js";
import { makeZoomable } from "./zooming.js";

const MARGIN = 14;
const CLOSEST = 1e10; // enough to get past a far outlier
const TRAVEL_TIME = 700; // milliseconds
const WORTH_A_STEP = 1.15; // the least zoom that a press of the button should bring

export class Panel {
  #bounds;
  #zoom;
  #isScored;
  #middle = null; // of the view, in the plane
  #dots = null; // the canvas without its overlay
  #drawn = { signs: [] }; // the boxes of the overlay that can be pointed at
  #names = [];
  #outline = null;
  #isDue = false;
  scene = { layers: [] };
  travel = null; // settles when the points are at rest

  constructor(figure, number, plane, isScored) {
    Object.assign(this, { figure, number, plane, canvas: figure.querySelector("canvas") });
    this.#isScored = isScored;
    this.#bounds = plane.map((axis) => d3.extent(axis));
    this.#zoom = makeZoomable(this.canvas, figure, {
      onZoom: () => this.#drawSoon(),
      closest: () => CLOSEST,
      isBusy: startsALasso,
      aim: () => this.#aim(),
    });
    new ResizeObserver(() => this.#fitCanvas() && this.#draw()).observe(this.canvas);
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

  at(row, view = this.view) {
    return this.#onCanvas([this.plane[0][row], this.plane[1][row]], view);
  }

  inPlane([x, y]) {
    const { scale, left, top } = this.view;
    return [(x - left) / scale, (top - y) / scale];
  }

  // The number of the gap whose sign is there, give or take `slack`.
  gapAt([x, y], slack) {
    const hit = this.#drawn.signs.filter((sign) => Math.hypot(sign.x - x, sign.y - y) <= sign.halfWidth + slack);
    return d3.least(hit, (sign) => Math.hypot(sign.x - x, sign.y - y))?.number;
  }

  // A large mark that is hit, or else a scored point within reach, or else any point within reach, or null.
  pointAt(place, reach) {
    const [x, y] = place;
    const { magnifier } = this.#drawn;
    if (magnifier && overlaps(magnifier, { x, y, halfWidth: 0, halfHeight: 0 })) {
      const { rows, at } = magnifier;
      return d3.least(rows, (row) => Math.hypot(at(row)[0] - x, at(row)[1] - y));
    }
    const layers = this.scene.layers.map(({ rows }, number) => ({ rows, radius: this.#dots.radii[number] }));
    const marks = this.scene.marks ?? [];
    return (
      this.#nearest(marks, place, 0) ??
      this.#nearest([...layers, ...marks], place, reach, this.#isScored) ??
      this.#nearest([...layers, ...marks], place, reach)
    );
  }

  show(scene, reveal) {
    if (scene.named !== this.scene.named) this.#names = scene.named ? anchorNames(this.plane, scene.named) : [];
    this.scene = scene;
    if (reveal && scene.center === undefined) this.#zoom.showAll();
    else if (reveal && !this.#isInView(scene.center) && !Number.isNaN(this.plane[0][scene.center])) {
      this.#zoom.centerOn(this.at(scene.center));
    }
    this.#draw();
  }

  // Move the points here from where they were in another plane and view.
  travelFrom({ plane, view: before }) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const [start, { view }] = [performance.now(), this];
    const inPixels = ([xs, ys], { scale, left, top }) => [
      xs.map((x) => left + scale * x),
      ys.map((y) => scale * y - top),
    ];
    const [from, to] = [inPixels(plane, before), inPixels(this.plane, view)];
    const drawAt = (share) => {
      const between = from.map((axis, which) => axis.map((at, row) => at + share * (to[which][row] - at)));
      const dots = drawDots(this.canvas, between, { scale: 1, left: 0, top: 0 }, this.scene.layers, devicePixelRatio);
      this.canvas.getContext("2d").putImageData(dots.image, -dots.margin, -dots.margin);
    };
    const travel = new Promise((resolve) => {
      const step = () => {
        const share = (performance.now() - start) / TRAVEL_TIME;
        if (this.travel !== travel) return resolve();
        if (share < 1 && this.canvas.clientWidth) {
          drawAt(d3.easeCubicInOut(share));
          return requestAnimationFrame(step);
        }
        this.#draw();
        resolve();
      };
      drawAt(0);
      requestAnimationFrame(step);
    });
    this.travel = travel;
  }

  trace(outline) {
    this.#outline = outline;
    this.#drawOverlay();
  }

  // A new canvas of this size that holds the same view, with `ratio` pixels to each of those.
  copy([width, height], ratio) {
    const { clientWidth, clientHeight } = this.canvas;
    const factor = Math.min(width / clientWidth, height / clientHeight);
    const canvas = element("canvas", { width: ratio * width, height: ratio * height });
    const view = {
      scale: factor * this.view.scale,
      left: width / 2 + factor * (this.view.left - clientWidth / 2),
      top: height / 2 + factor * (this.view.top - clientHeight / 2),
    };
    this.#paint(canvas, view, drawDots(canvas, this.plane, view, this.scene.layers, ratio), ratio);
    return canvas;
  }

  #onCanvas([x, y], { scale, left, top } = this.view) {
    return [left + scale * x, top - scale * y];
  }

  // The nearest point of the topmost layer that is hit, or else the nearest within reach.
  #nearest(layers, place, reach, isAllowed = null) {
    const [x, y] = this.inPlane(place);
    const [xs, ys] = this.plane;
    const { scale } = this.view;
    let nearest = { row: null, distance: reach };
    for (const { rows, radius } of layers.toReversed()) {
      let [row, least] = [null, Infinity];
      for (let i = 0; i < rows.length; i++) {
        if (isAllowed && !isAllowed[rows[i]]) continue;
        const squared = (xs[rows[i]] - x) ** 2 + (ys[rows[i]] - y) ** 2;
        if (squared <= least) [row, least] = [rows[i], squared];
      }
      const distance = Math.sqrt(least) * scale;
      if (distance <= radius + 0.5) return row;
      if (distance < nearest.distance) nearest = { row, distance };
    }
    return nearest.row;
  }

  // Zooming in goes to the selection, and stops once where that fills the view.
  #aim() {
    const rows = this.scene.rows ?? [];
    const ends = this.plane.map((axis) => d3.extent(rows, (row) => axis[row]));
    if (ends[0][0] === undefined) return null;
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    const most = d3.min(ends, ([low, high], axis) => (room[axis] - 2 * MARGIN) / ((high - low) * this.view.scale));
    if (most > WORTH_A_STEP) return { place: this.#onCanvas(ends.map((own) => d3.mean(own))), most };
    const [x, y] = this.#middle;
    return { place: this.at(d3.least(rows, (row) => Math.hypot(this.plane[0][row] - x, this.plane[1][row] - y))) };
  }

  #isInView(row) {
    const [x, y] = this.at(row);
    const inset = MARGIN / 2;
    return x > inset && y > inset && x < this.canvas.clientWidth - inset && y < this.canvas.clientHeight - inset;
  }

  // Whether its size has changed. The same place stays in the middle.
  #fitCanvas() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((each) =>
      Math.round(each * devicePixelRatio),
    );
    if (canvas.width === width && canvas.height === height) return false;
    Object.assign(canvas, { width, height });
    if (width && this.#middle) this.#zoom.centerOn(this.#onCanvas(this.#middle));
    return true;
  }

  #drawSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => this.#isDue && this.#draw());
  }

  #draw() {
    this.#fitCanvas();
    this.#isDue = false;
    if (!this.canvas.width) return;
    this.#middle = this.inPlane([this.canvas.clientWidth / 2, this.canvas.clientHeight / 2]);
    this.#dots = drawDots(this.canvas, this.plane, this.view, this.scene.layers, devicePixelRatio);
    this.#drawOverlay();
  }

  #drawOverlay() {
    if (!this.#dots) return;
    this.#drawn = this.#paint(this.canvas, this.view, this.#dots, devicePixelRatio);
    if (this.#outline) drawOutline(this.canvas.getContext("2d"), this.#outline);
  }

  #paint(canvas, view, dots, ratio) {
    const context = canvas.getContext("2d");
    const { scene } = this;
    const at = (row) => this.at(row, view);
    const surface = { at, width: canvas.width / ratio, height: canvas.height / ratio, dots, ratio };
    context.putImageData(dots.image, -dots.margin, -dots.margin);
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    if (scene.links) drawLinks(context, at, scene.links);
    for (const marks of scene.marks ?? []) drawMarks(context, at, marks);
    const signs = scene.gaps ? drawGaps(context, scene.gaps, surface) : [];
    drawNames(context, this.#names, surface, signs, scene.links?.pairs ?? []);
    return { signs, magnifier: scene.magnified && drawMagnifier(context, scene, surface) };
  }
}
