// A key on the page. An entry is a `ramp` of colors with its `ends`, or a `text` after a `shape`, a `sign`, a `dash`
// or nothing.

import { element } from "./dom.js";
import { SIGNS } from "./gaps.js";
import { pathOf } from "./marks.js";

function symbolOf({ shape, sign, dash, color }) {
  const width = dash ? 30 : 14;
  const svg = d3
    .create("svg")
    .attr("width", width)
    .attr("height", 14)
    .attr("viewBox", [-width / 2, -7, width, 14]);
  if (sign) svg.append("circle").attr("r", 7).attr("fill", color);
  const path = svg.append("path");
  if (sign) path.attr("d", SIGNS[sign]).attr("class", "sign");
  else if (shape) path.attr("d", pathOf(shape, 4.5)).attr("fill", color).attr("data-shape", shape);
  else path.attr("d", "M-15,0H15").attr("stroke", color).attr("stroke-width", 2).attr("stroke-dasharray", dash);
  return svg.node();
}

export function keyEntry(entry) {
  if (entry.ramp) {
    const ramp = element("span", { className: "ramp" });
    ramp.style.background = `linear-gradient(to right, ${entry.ramp})`;
    return element("span", {}, entry.ends[0], ramp, entry.ends[1]);
  }
  if (!entry.color) return element("span", { className: "muted" }, entry.text);
  if (!entry.selects) return element("span", {}, symbolOf(entry), entry.text);
  return element("button", { dataset: entry.selects, ariaPressed: "false" }, symbolOf(entry), entry.text);
}
