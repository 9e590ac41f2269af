// A measure against k.

import { load, report } from "./data.js";
import { byId } from "./dom.js";
import { grouped, score, UNITS } from "./format.js";
import { saveImage } from "./image.js";
import { keyEntry } from "./key.js";
import { FONT, INK, lineOfSeries, MUTED } from "./marks.js";
import { makeZoomable } from "./zooming.js";

const MARGIN = { left: 52, right: 24, top: 10, bottom: 42 };
const TICK_SPACING = 60;
const LEAST_STEP = 8; // pixels
const CHANCE = { color: MUTED, dash: [1.5, 3], text: "chance" };

const node = byId("curve-plot");
const svg = d3.select(node).attr("font-family", FONT).attr("font-size", 13);
let shown = null;
let zoom = null;
let middle = null; // the k in the middle of the view

function keyOf() {
  const names = report.pictures.length > 1 ? report.pictures.map(({ name }) => name) : ["this picture"];
  return [...names.map((text, place) => ({ ...lineOfSeries(place), text })), CHANCE];
}

function scales() {
  const { width, height } = node.getBoundingClientRect();
  const [low, high] = shown.range;
  const whole = d3.scaleLog([1, Math.max(2, shown.k.at(-1))], [MARGIN.left, width - MARGIN.right]);
  const x = d3.zoomTransform(node).rescaleX(whole);
  const y = d3.scaleLinear([low, high], [height - MARGIN.bottom - 6, MARGIN.top]);
  return { width, height, x, y };
}

// Whole numbers in view, the roundest first, as long as there is room. So no zoom is without ticks.
function ticksOf(x) {
  const [low, high] = x.domain();
  const powers = d3.range(10).map((power) => 10 ** power);
  const steps = high / low > 5 ? d3.cross([1, 5, 2], powers, (step, power) => step * power) : d3.ticks(low, high, 8);
  const ticks = [];
  for (const k of steps.filter((k) => Number.isInteger(k) && k > low - 1e-6 && k < high + 1e-6)) {
    if (ticks.every((other) => Math.abs(x(k) - x(other)) >= TICK_SPACING)) ticks.push(k);
  }
  return ticks;
}

function drawAxes({ width, height, x, y }) {
  const bottom = height - MARGIN.bottom;
  const across = d3
    .axisBottom(x)
    .tickValues(ticksOf(x))
    .tickFormat(grouped)
    .tickSize(MARGIN.top - bottom);
  const inScores = y.copy().domain(shown.range.map((units) => units / UNITS));
  const up = d3
    .axisLeft(inScores)
    .ticks(6)
    .tickSize(MARGIN.left + MARGIN.right - width);
  svg.append("g").attr("class", "k-axis").attr("transform", `translate(0,${bottom})`).call(across.tickPadding(6));
  svg.append("g").attr("transform", `translate(${MARGIN.left},0)`).call(up.tickPadding(6));
  svg.selectChildren("g").attr("font-family", null).attr("font-size", 12).select(".domain").remove();
  svg.selectAll(".tick line").attr("stroke", "#e4e7ea");
  const title = (text, place) => svg.append("text").text(text).attr("text-anchor", "middle").attr("transform", place);
  title("neighborhood size k", `translate(${d3.mean(x.range())},${height - 6})`);
  title(shown.title, `translate(12,${d3.mean(y.range())}) rotate(-90)`);
}

function draw() {
  if (!shown) return;
  const { width, height, x, y } = scales();
  if (width <= MARGIN.left + MARGIN.right) return; // hidden, as in a notebook's closed tab
  svg.attr("width", width).attr("height", height).attr("color", INK).selectChildren().remove();
  middle = x.invert(width / 2);
  drawAxes({ width, height, x, y });
  const inner = width - MARGIN.left - MARGIN.right;
  const clipped = svg.append("svg").attr("x", MARGIN.left).attr("width", inner).attr("height", height);
  const plot = clipped.append("g").attr("transform", `translate(${-MARGIN.left},0)`);
  const line = d3.line((_, place) => x(shown.k[place]), y).defined((value) => value !== null);
  const band = d3.area().defined((ends) => !ends.includes(null));
  band
    .x(([k]) => x(k))
    .y0(([, low]) => y(low))
    .y1(([, , high]) => y(high));
  keyOf().forEach(({ color, dash }, place) => {
    const [values, ends] = [shown.values[place] ?? shown.chance, shown.bands[place]];
    if (ends) plot.append("path").attr("d", band(ends)).attr("fill", color).attr("opacity", 0.22);
    const path = plot.append("path").attr("d", line(values)).attr("fill", "none").attr("stroke", color);
    if (values.length > 1) path.attr("stroke-width", 2.2).attr("stroke-dasharray", dash);
    else path.attr("stroke-width", 10).attr("stroke-linecap", "round");
  });
  plot
    .append("line")
    .attr("class", "cursor")
    .attr("stroke", MUTED)
    .attr("y1", MARGIN.top)
    .attr("y2", height - MARGIN.bottom);
  readAt(shown.place);
}

function readAt(place) {
  shown.place = place;
  const k = shown.k[place];
  svg.select(".cursor").attr("transform", `translate(${scales().x(k)},0)`);
  const values = keyOf().map(({ text }, series) => {
    const value = shown.estimates[series]?.[place] ?? score((shown.values[series] ?? shown.chance)[place]);
    return `${text} ${value}`;
  });
  byId("curve-values").textContent = `At k = ${grouped(k)}: ${values.join(", ")}`;
}

// To the next k that is a visible step away, which is then kept in view.
function step(direction) {
  const { x } = scales();
  let place = shown.place;
  const isNear = () => Math.abs(x(shown.k[place]) - x(shown.k[shown.place])) < LEAST_STEP;
  while (shown.k[place + direction] && isNear()) place += direction;
  readAt(place);
  const [[left, right], at] = [x.range(), x(shown.k[place])];
  if (at < left || at > right) zoom.centerOn([at, 0]);
}

function resize() {
  const { width } = node.getBoundingClientRect();
  if (middle && width > MARGIN.left + MARGIN.right) zoom.centerOn([scales().x(middle), 0]);
  else draw();
}

async function save() {
  const source = new Image();
  source.src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(node))}`;
  await source.decode();
  const { width, height } = scales();
  const notes = ["curve-question", "curve-values"].map((id) => byId(id).textContent);
  saveImage(
    { source, width, height, title: `${shown.title}, by the size of the neighborhood`, notes, key: keyOf() },
    shown.title,
  );
}

export function setUpCurves() {
  // At the closest, two whole k are still in view.
  const closest = () => Math.max(1, Math.log(shown.k.at(-1)) / Math.log(2.5));
  const keys = { ArrowLeft: () => step(-1), ArrowRight: () => step(1) };
  const aim = () => ({ place: [scales().x(shown.k[shown.place]), 0] });
  zoom = makeZoomable(node, byId("curves"), { onZoom: draw, closest, aim, keys });
  new ResizeObserver(resize).observe(node);
  // A finger does not hover, so a tap reads the curve too.
  d3.select(node).on("pointermove pointerdown", (event) => {
    if (shown) readAt(d3.bisectCenter(shown.k, scales().x.invert(d3.pointer(event, node)[0])));
  });
  byId("curves").querySelector("[data-tool=png]").addEventListener("click", save);
  byId("curve-key").append(...keyOf().map(keyEntry));
}

export async function loadCurve({ curve: name, k }) {
  const { title, part } = report.curves[name];
  const curve = await load(part);
  return { ...curve, name, title, place: d3.bisectCenter(curve.k, k) };
}

export function showCurve(curve) {
  shown = curve;
  const direction = curve.better ? ` ${curve.better === "higher" ? "Higher" : "Lower"} is better.` : "";
  // The question of rnx leans on that of qnx, which is not beside it here.
  const question =
    curve.name === "rnx" ? "What share of the k nearest is kept, from 0 for chance to 1 for perfect?" : curve.question;
  byId("curve-question").textContent = question + direction;
  draw();
}
