// Stamp dots straight into pixels. That is quick enough for a million, and needs no WebGL.

import { SHAPES } from "./marks.js";

const [SMALLEST, LARGEST] = [0.5, 4]; // radii
const PROMINENT = 5;
const MOST_ABOVE_THE_CROWD = 1.5; // that a sparse layer's radius may be
const COVERAGE = 0.2; // a radius, over the spacing that the dots would have if spread evenly
const SAMPLES = 4; // across a pixel, for smooth edges
const stamps = new Map();

// The pixels that a shape covers, as x, y and opacity out of 256.
function stampOf(shape, radius) {
  const name = `${shape} ${radius}`;
  if (radius < 1) return [[0, 0, 256]];
  if (!stamps.has(name)) {
    const reach = Math.ceil(1.5 * radius);
    const within = d3.range(SAMPLES).map((sample) => (sample + 0.5) / SAMPLES - 0.5);
    const pixels = d3.cross(d3.range(-reach, reach + 1), d3.range(-reach, reach + 1), (x, y) => {
      const hits = d3.cross(within, within, (dx, dy) => [(x + dx) / radius, (y + dy) / radius]);
      return [x, y, (256 * hits.filter((hit) => d3.polygonContains(SHAPES[shape], hit)).length) / SAMPLES ** 2];
    });
    stamps.set(
      name,
      pixels.filter(([, , opacity]) => opacity > 0),
    );
  }
  return stamps.get(name);
}

function asPixel(color) {
  const { r, g, b } = d3.rgb(color).clamp();
  return (b << 16) | (g << 8) | r;
}

// Each point's place in a buffer with a margin on all sides, or -1 if it is out of view.
function project([xs, ys], { scale, left, top }, ratio, width, height, margin) {
  const places = new Int32Array(xs.length);
  for (let row = 0; row < xs.length; row++) {
    const x = (left + scale * xs[row]) * ratio;
    const y = (top - scale * ys[row]) * ratio;
    const isInView = x >= 0 && x < width && y >= 0 && y < height;
    places[row] = isInView ? ((y | 0) + margin) * (width + 2 * margin) + (x | 0) + margin : -1;
  }
  return places;
}

function stampAll(pixels, places, inks, colors, shapes) {
  for (let i = 0; i < places.length; i++) {
    if (places[i] < 0) continue;
    const color = colors[inks[i]];
    const stamp = shapes[inks[i]];
    for (let step = 0; step < stamp.length; step += 2) {
      const at = places[i] + stamp[step];
      const opacity = stamp[step + 1];
      const under = pixels[at];
      const redAndBlue = Math.imul(color & 0xff00ff, opacity) + Math.imul(under & 0xff00ff, 256 - opacity);
      const green = (color & 0xff00) * opacity + (under & 0xff00) * (256 - opacity);
      pixels[at] = 0xff000000 | ((redAndBlue >>> 8) & 0xff00ff) | ((green >>> 8) & 0xff00);
    }
  }
}

// An image for the canvas, with a margin around it, and each layer's radius. `ratio` is its pixels to one of the page.
export function drawDots({ width, height }, plane, view, layers, ratio) {
  const margin = Math.ceil(1.5 * PROMINENT * ratio) + 2;
  const image = new ImageData(width + 2 * margin, height + 2 * margin);
  const pixels = new Int32Array(image.data.buffer).fill(-1);
  const everyPlace = project(plane, view, ratio, width, height, margin);

  const radiusFor = (places) => {
    let count = 1;
    for (let i = 0; i < places.length; i++) if (places[i] >= 0) count++;
    return Math.max(SMALLEST, Math.min(LARGEST, (COVERAGE * Math.sqrt((width * height) / count)) / ratio));
  };
  const largest = radiusFor(everyPlace) + MOST_ABOVE_THE_CROWD;

  const radii = layers.map(({ rows, marks, inks, isCrowd, isProminent }) => {
    const places = new Int32Array(rows.length);
    for (let i = 0; i < rows.length; i++) places[i] = everyPlace[rows[i]];
    const usual = isCrowd ? largest - MOST_ABOVE_THE_CROWD : Math.min(largest, radiusFor(places));
    const radius = isProminent ? Math.min(PROMINENT, largest + MOST_ABOVE_THE_CROWD) : usual;
    const flat = d3.rollup(
      marks,
      ([{ shape }]) => {
        const stamp = stampOf(shape, Math.round(4 * radius * ratio) / 4);
        return Int32Array.from(stamp.flatMap(([x, y, opacity]) => [y * image.width + x, opacity]));
      },
      ({ shape }) => shape,
    );
    const colors = Int32Array.from(marks, ({ color }) => asPixel(color));
    const shapes = marks.map(({ shape }) => flat.get(shape));
    stampAll(pixels, places, inks, colors, shapes);
    return radius;
  });
  return { image, margin, radii };
}
