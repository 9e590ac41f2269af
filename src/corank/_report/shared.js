// The payload, and helpers for the two scripts that follow. The user's text only ever becomes text nodes.
"use strict";

const report = JSON.parse(document.getElementById("payload").textContent, (key, value) => {
  if (typeof value?.base64 !== "string") return value;
  const binary = atob(value.base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
  return value.type === "f4" ? new Float32Array(bytes.buffer) : new Int32Array(bytes.buffer);
});

const PLOT_CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};
const PLOT_FONT = { family: "system-ui, sans-serif", size: 13, color: "#1d2329" };

const byId = (id) => document.getElementById(id);
const seriesColor = (number) => report.colors.series[number % report.colors.series.length];

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function keyed(color, text) {
  return element("span", {}, element("span", { className: "swatch", style: `background: ${color}` }), text);
}

// Plotly reads a little HTML in its labels.
function plotlyText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function fillSelect(select, values, chosen) {
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}
