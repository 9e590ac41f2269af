// The linked scatterplots, a selected point's neighbors, and the worst points.
"use strict";

const BY_CLASS = "class";
const WORST_LISTED = 10;
const MOST_POINTS_IN_SVG = 4000;
const MOST_WEBGL_PANELS = 5; // browsers allow few WebGL contexts
const MOST_CLASSES_IN_LEGEND = 30;
const PALETTES = {
  own: ["#440154", "#433c84", "#306a8e", "#218f8d", "#2db27d", "#74d055", "#bddf26"],
  signed: ["#3b4cc0", "#8db0fe", "#d0d0d0", "#f4987a", "#b40426"],
  fitted: ["#000004", "#320a5e", "#781c6d", "#bc3754", "#ed6925", "#fbb61a"],
};
const SYMBOLS = { kept: "circle", false: "x", missing: "triangle-up" };
const CLASS_SYMBOLS = [["circle", "●"], ["triangle-up", "▲"], ["square", "■"]];

const useWebGl = report.nDrawn > MOST_POINTS_IN_SVG && report.embeddings.length <= MOST_WEBGL_PANELS
  && Boolean(document.createElement("canvas").getContext("webgl"));
const range = (start, stop) => Array.from({ length: stop - start }, (_, i) => start + i);
let selected = null;

const labelOf = (point) => report.classes?.[report.codes[point]] ?? "";
const nameOf = (point) => report.ids?.[point] ?? `row ${report.rows[point]}`;
const factsOf = (point) => [labelOf(point), report.hover?.[point]].filter(Boolean);
const classTurn = (code) => CLASS_SYMBOLS[Math.floor(code / report.colors.series.length) % CLASS_SYMBOLS.length];

// The chosen measure and k. Coloring by class lists the worst points by the first measure.
function choice() {
  const byClass = byId("measure").value === BY_CLASS;
  const name = byClass ? Object.keys(report.measures)[0] : byId("measure").value;
  const measure = report.measures[name];
  const k = Number(byId("k").value);
  const column = measure.takesK ? `${name}_k${k}` : name;
  const scores = report.embeddings.map((each) => each.scores[column] ?? new Float32Array(report.nScored).fill(NaN));
  const title = measure.takesK ? `${name} at k = ${k}` : name;
  return { byClass, measure, k, scores, title, defined: column in report.embeddings[0].scores };
}

function worstLast(values, measure) {
  const badness = (point) => (measure.signed ? Math.abs(values[point]) : measure.worse * values[point]);
  return range(0, report.nScored).filter((point) => !Number.isNaN(values[point]))
    .sort((a, b) => badness(a) - badness(b) || b - a);
}

function colorScale({ measure, scores }) {
  if (!byId("fitted").checked) return { palette: PALETTES[measure.signed ? "signed" : "own"], limits: measure.range };
  const limits = [Infinity, -Infinity];
  for (const values of scores) {
    for (const value of values) {
      if (value < limits[0]) limits[0] = value;
      if (value > limits[1]) limits[1] = value;
    }
  }
  return { palette: PALETTES.fitted, limits, fitted: true };
}

function neighborsOf(embedding, point, k) {
  const found = { kept: [], false: [], missing: [] };
  for (let rank = 1; rank <= k; rank++) {
    const at = point * report.nNeighbors + rank - 1;
    const drawnRank = embedding.ranksInEmbedding[at];
    const realRank = embedding.ranksInData[at];
    found[drawnRank <= k ? "kept" : "missing"].push({ point: report.realNeighbors[at], realRank: rank, drawnRank });
    if (realRank > k) found.false.push({ point: embedding.neighbors[at], realRank, drawnRank: rank });
  }
  return found;
}

function trace(embedding, points, marker, values) {
  const [x, y] = embedding.plane.map((axis) => points.map((point) => axis[point]));
  const text = points.map((point) => {
    const score = Number.isFinite(values[point]) ? [values[point].toFixed(3)] : [];
    return [nameOf(point), ...factsOf(point), ...score].map(plotlyText).join("<br>");
  });
  return { type: useWebGl ? "scattergl" : "scatter", mode: "markers", x, y, marker, text, customdata: points, hoverinfo: "text" };
}

function cloudTraces(embedding, values, view, scale) {
  const size = Math.max(3, Math.min(9, 230 / Math.sqrt(report.nScored)));
  const opacity = selected === null ? 1 : 0.25;
  if (view.byClass) {
    const points = range(0, report.nDrawn).reverse();
    const codes = points.map((point) => report.codes[point]);
    const color = codes.map((code) => (code < 0 ? report.colors.background : seriesColor(code)));
    const symbol = codes.map((code) => classTurn(Math.max(code, 0))[0]);
    return [trace(embedding, points, { size, opacity, color, symbol }, [])];
  }
  const scored = worstLast(values, view.measure);
  const unscored = range(0, report.nDrawn).filter((point) => !Number.isFinite(values[point]));
  const colorscale = scale.palette.map((color, i) => [i / (scale.palette.length - 1), color]);
  const [cmin, cmax] = scale.limits;
  return [
    { ...trace(embedding, unscored, { size: 3, opacity, color: report.colors.background }, []), hoverinfo: "skip" },
    trace(embedding, scored, { size, opacity, color: scored.map((point) => values[point]), colorscale, cmin, cmax }, values),
  ];
}

function selectionTraces(embedding, values, k) {
  if (selected === null) return [];
  const found = neighborsOf(embedding, selected, k);
  const line = { color: "white", width: 1 };
  const [x, y] = embedding.plane.map((axis) => found.missing.flatMap(({ point }) => [axis[selected], axis[point], null]));
  const star = trace(embedding, [selected], { size: 16, symbol: "star", color: "black", line }, values);
  return [
    { type: star.type, mode: "lines", x, y, line: { color: report.colors.missing, width: 1 }, hoverinfo: "skip" },
    ...Object.entries(found).map(([kind, neighbors]) =>
      trace(embedding, neighbors.map(({ point }) => point), { size: 10, symbol: SYMBOLS[kind], color: report.colors[kind], line }, values)),
    star,
  ];
}

function pointCells(point) {
  const name = point < report.nScored
    ? element("button", { onclick: () => select(point, true) }, nameOf(point))
    : nameOf(point);
  const texts = [name, ...(report.classes ? [labelOf(point)] : []), ...(report.hover ? [report.hover[point]] : [])];
  return texts.map((text) => element("td", { className: "text" }, text));
}

// Each row is a point, the cells before it, and the numbers after it.
function pointTable(before, after, rows) {
  const texts = [...before, "Point", ...(report.classes ? ["Class"] : []), ...(report.hover ? ["Text"] : [])];
  const head = element("tr", {}, ...texts.map((text) => element("th", { className: "text" }, text)),
    ...after.map((text) => element("th", {}, text)));
  const body = rows.map(({ point, kind, numbers }) => {
    const lead = kind ? [element("td", { style: "text-align: left" }, keyed(report.colors[kind], kind))] : [];
    const row = element("tr", {}, ...lead, ...pointCells(point), ...numbers.map((number) => element("td", {}, number)));
    Object.assign(row.dataset, { row: report.rows[point] }, kind && { kind });
    return row;
  });
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

function listNeighbors(k) {
  byId("clear").disabled = selected === null;
  if (selected === null) {
    byId("selection").replaceChildren(element("p", { className: "muted" }, "Click a point, here or in the list below, to see its neighbors."));
    return;
  }
  const columns = report.embeddings.map((embedding) => {
    const found = Object.entries(neighborsOf(embedding, selected, k));
    const rows = found.flatMap(([kind, neighbors]) =>
      neighbors.map(({ point, realRank, drawnRank }) => ({ point, kind, numbers: [realRank, drawnRank] })));
    const counts = found.map(([kind, neighbors]) => `${neighbors.length} ${kind}`).join(", ");
    return element("div", { className: "neighbors" }, element("h4", {}, `${embedding.name}: ${counts}`),
      pointTable([""], ["Rank in data", "Rank in picture"], rows));
  });
  const heading = element("h3", {}, `The ${k} nearest neighbors of ${[nameOf(selected), ...factsOf(selected)].join(" · ")}`);
  heading.dataset.row = report.rows[selected];
  byId("selection").replaceChildren(
    heading,
    element("div", { className: "legend" }, ...Object.keys(SYMBOLS).map((kind) => keyed(report.colors[kind], `${kind}: ${report.meanings[kind]}`))),
    element("div", { className: "columns" }, ...columns),
  );
}

function listWorst(view) {
  byId("worst").replaceChildren(...report.embeddings.map((embedding, number) => {
    const values = view.scores[number];
    const rows = worstLast(values, view.measure).slice(-WORST_LISTED).reverse()
      .map((point) => ({ point, numbers: [values[point].toFixed(3)] }));
    return element("div", {}, element("h4", {}, `${embedding.name}, by ${view.title}`), pointTable([], ["Score"], rows));
  }));
}

function legendFor(view, { palette, limits, fitted }) {
  if (view.byClass) {
    const keys = report.classes.slice(0, MOST_CLASSES_IN_LEGEND).map((label, code) =>
      element("span", {}, element("span", { style: `color: ${seriesColor(code)}` }, `${classTurn(code)[1]} `), label));
    return report.classes.length > keys.length ? [...keys, "Further classes repeat these marks: hover to tell them apart."] : keys;
  }
  if (!view.defined) return [`There is no ${view.title}: k is past its limit.`];
  const ramp = element("span", { className: "ramp", style: `background: linear-gradient(to right, ${palette})` });
  const [low, high] = limits.map((limit) => String(Number(limit.toFixed(3))));
  const caution = fitted ? [element("span", { className: "muted" }, "Fitted scale: colors compare only within these plots.")] : [];
  return [element("b", {}, view.title), element("span", {}, low, ramp, high), ...caution];
}

function drawPoints() {
  const view = choice();
  const scale = colorScale(view);
  const k = Math.min(view.k, report.nNeighbors);
  byId("point-question").textContent = view.byClass ? "" : view.measure.question;
  byId("point-legend").replaceChildren(...legendFor(view, scale));
  report.embeddings.forEach((embedding, number) => {
    if (!embedding.plane) return;
    const values = view.scores[number];
    const layout = {
      font: PLOT_FONT, showlegend: false, hovermode: "closest", uirevision: "keep the zoom",
      hoverlabel: { bgcolor: "white", align: "left" }, margin: { l: 4, r: 4, t: 4, b: 4 },
      xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: embedding.dimensions > 1 && "x" },
    };
    const traces = [...cloudTraces(embedding, values, view, scale), ...selectionTraces(embedding, values, k)];
    Plotly.react(embedding.panel, traces, layout, PLOT_CONFIG);
  });
  listNeighbors(k);
  listWorst(view);
}

function select(point, reveal = false) {
  if (point !== null && !(point < report.nScored)) return;
  selected = point;
  drawPoints();
  if (reveal) byId("panels").scrollIntoView({ block: "nearest" });
}

function dimensionsNote({ dimensions }) {
  if (dimensions === 0) return "This embedding was precomputed or sparse, so there are no coordinates to draw.";
  if (dimensions === 1) return "Its one dimension is drawn across, against the row number.";
  return dimensions > 2 ? `Dimensions 1 and 2 of ${dimensions} are drawn. The scores use all ${dimensions}.` : "";
}

fillSelect(byId("measure"), [...Object.keys(report.measures), ...(report.classes ? [BY_CLASS] : [])]);
fillSelect(byId("k"), report.localK);
for (const embedding of report.embeddings) {
  embedding.panel = element("div", { className: "map" }, ...(embedding.plane ? [" "] : []));
  const note = element("small", {}, dimensionsNote(embedding));
  byId("panels").append(element("div", {}, element("h3", {}, embedding.name), embedding.panel, note));
}
drawPoints();
for (const { panel, plane } of report.embeddings) {
  if (plane) panel.on("plotly_click", ({ points }) => select(points[0].customdata));
}
for (const id of ["measure", "k", "fitted"]) byId(id).addEventListener("change", drawPoints);
byId("clear").addEventListener("click", () => select(null));
