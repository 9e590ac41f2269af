// Each measure against k.
"use strict";

function drawCurves() {
  const name = byId("curve-measure").value;
  const curve = report.curves[name];
  const traces = [];
  report.embeddings.forEach((embedding, number) => {
    const color = seriesColor(number);
    if (curve.bands[number]) {
      const [k, low, high] = curve.bands[number];
      traces.push({
        x: [...k, ...[...k].reverse()], y: [...low, ...[...high].reverse()], mode: "none",
        fill: "toself", fillcolor: `${color}40`, hoverinfo: "skip",
      });
    }
    traces.push({
      x: curve.k, y: curve.values[number], name: plotlyText(embedding.name),
      mode: curve.k.length > 1 ? "lines" : "markers", line: { color, width: 2.5 },
    });
  });
  traces.push({ x: curve.k, y: curve.chance, name: "chance", mode: "lines", line: { color: "#5c6670", dash: "dot", width: 1.5 } });

  const [low, high] = curve.range;
  const margin = 0.02 * (high - low);
  const ticks = curve.k.at(-1) < 100 ? [1, 2, 5, 10, 20, 50] : Array.from({ length: 9 }, (_, power) => 10 ** power);
  Plotly.react("curve-plot", traces, {
    font: PLOT_FONT, showlegend: false, hovermode: "x unified", hoverlabel: { namelength: -1 },
    margin: { l: 52, r: 12, t: 28, b: 46 },
    xaxis: { type: "log", title: { text: "neighborhood size k" }, tickvals: ticks, tickformat: ",d", hoverformat: ",d" },
    yaxis: { range: [low - margin, high + margin], title: { text: name }, hoverformat: ".4f", zeroline: false },
  }, PLOT_CONFIG);
  byId("curve-question").textContent = name === "rnx"
    ? "The share of the k nearest neighbors that is kept, from 0 for chance to 1 for perfect."
    : curve.question;
}

fillSelect(byId("curve-measure"), Object.keys(report.curves), "rnx");
byId("curve-legend").append(
  ...report.embeddings.map((embedding, number) => keyed(seriesColor(number), embedding.name)),
  keyed("#5c6670", "chance (dotted)"),
);
byId("curve-measure").addEventListener("change", drawCurves);
drawCurves();
