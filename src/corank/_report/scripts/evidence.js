// What is known of the chosen gap: how its two sides lie in the data, its figures, and what tells them apart.

import { byId, element, table } from "./dom.js";
import { keyEntry } from "./key.js";
import { MUTED } from "./marks.js";

const [WIDTH, HEIGHT] = [300, 84];

// The two sides' bars are stacked, so that a thinning between them shows as a valley.
function histogram(counts, sides) {
  const series = d3.stack().keys([0, 1])(d3.transpose(counts));
  const x = d3.scaleBand(d3.range(counts[0].length), [0, WIDTH]).paddingInner(0.08);
  const y = d3.scaleLinear([0, d3.max(series[1], ([, top]) => top)], [HEIGHT - 1, 0]);
  const svg = d3.create("svg").attr("viewBox", [0, 0, WIDTH, HEIGHT]).attr("role", "img");
  svg.attr("aria-label", "How many points of each side lie along the way from one to the other");
  svg
    .selectAll("g")
    .data(series)
    .join("g")
    .attr("fill", (_, side) => sides[side].color)
    .selectAll("rect")
    .data((bars) => bars)
    .join("rect")
    .attr("x", (_, bin) => x(bin))
    .attr("width", x.bandwidth())
    .attr("y", ([, top]) => y(top))
    .attr("height", ([bottom, top]) => y(bottom) - y(top));
  svg
    .append("path")
    .attr("d", `M0,${y(0)}H${WIDTH}`)
    .attr("stroke", MUTED);
  const reading =
    "The points at their border, in the data. A real gap is a clear valley, but chance leaves thin places in one group too.";
  const key = element("div", { className: "key" }, ...sides.map(keyEntry));
  return element("figure", {}, svg.node(), key, element("small", {}, reading));
}

function figureOf([name, value, interval, meaning]) {
  return element("p", {}, element("b", {}, `${name} ${value}`), ` (${interval})`, element("small", {}, meaning));
}

function tableOf({ title, headings, texts, rows }) {
  const cells = rows.map((cells) => ({ cells }));
  return element("div", {}, element("h3", {}, title), table(headings, texts, cells));
}

export function showEvidence(evidence) {
  byId("evidence").hidden = !evidence;
  if (!evidence) return;
  const { counts, sides, figures, note, tables } = evidence;
  const measured = [counts.length ? histogram(counts, sides) : "", element("div", {}, ...figures.map(figureOf))];
  byId("evidence").replaceChildren(
    element("div", { className: "measured" }, ...measured),
    element("div", { id: "explanation" }, note && element("p", {}, note), ...tables.map(tableOf)),
  );
}
