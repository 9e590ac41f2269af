// Downloading the selection and its neighbors as CSV.

import { chosenColumn } from "./coloring.js";
import { loadAll, report } from "./data.js";
import { download } from "./dom.js";
import { score } from "./format.js";
import { loadPoints } from "./points.js";

// A row can be a kept neighbor in one picture and a missing one in another, so each picture has a column of roles.
export async function downloadRows(selection, state) {
  const { name, scale, column } = chosenColumn(state);
  const [points, values] = await Promise.all([loadPoints(), loadAll(column?.values ?? [])]);
  const roles = selection.pictures.map(({ neighbors }) => {
    const own = new Map();
    for (const [role, rows] of Object.entries({ selected: selection.rows, ...neighbors })) {
      for (const row of rows) own.set(row, role);
    }
    return own;
  });
  const inPicture = (heading, picture) => (roles.length > 1 ? `${report.pictures[picture].name}: ${heading}` : heading);
  const columns = [
    ["row", (row) => (row < report.n ? row : "")],
    ["reference_row", report.nReference && ((row) => (row < report.n ? "" : row - report.n))],
    ["id", points.idOf],
    ["class", points.classOf],
    ["text", points.hoverOf],
    ...roles.map((own, picture) => [inPicture("role", picture), (row) => own.get(row)]),
    ...values.map((own, picture) => [
      inPicture(scale.takesK ? `${name}_k${state.k}` : name, picture),
      (row) => (Number.isNaN(own[row] ?? NaN) ? "" : score(own[row])),
    ]),
  ].filter(([, of]) => of);
  const rows = Array.from(d3.union(...roles.map((own) => own.keys())), (row) => columns.map(([, of]) => of(row)));
  const text = d3.csvFormatRows([columns.map(([heading]) => heading), ...rows]);
  download(new Blob([text, "\n"], { type: "text/csv" }), "selection.csv");
}
