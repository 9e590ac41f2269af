// Downloading the selection and its neighbors as CSV.

import { chosenColumn } from "./coloring.js";
import { loadAll, report } from "./data.js";
import { download } from "./dom.js";
import { score } from "./format.js";
import { loadGrouping, nameOfRow } from "./groupings.js";
import { loadPoints } from "./points.js";

function inPicture(heading, picture) {
  return report.pictures.length > 1 ? `${report.pictures[picture].name}: ${heading}` : heading;
}

// One column if all pictures have the same groups, and else one for each picture that has any.
function groupColumns(heading, pictures) {
  if (new Set(pictures).size === 1) return [[heading, pictures[0] && ((row) => nameOfRow(pictures[0], row))]];
  return pictures.map((groups, picture) => [inPicture(heading, picture), groups && ((row) => nameOfRow(groups, row))]);
}

// A spreadsheet would run a text that starts like a formula.
function asText(cell) {
  return typeof cell === "string" && /^[=+\-@\t\r]/.test(cell) && Number.isNaN(Number(cell)) ? `'${cell}` : cell;
}

// A row can be a kept neighbor in one picture and a missing one in another, so each picture has a column of roles.
export async function downloadRows(selection, state) {
  const { name, scale, column } = chosenColumn(state);
  const [points, values, ...groupings] = await Promise.all([
    loadPoints(),
    loadAll(column?.values ?? []),
    ...Object.keys(report.groupings).map(loadGrouping),
  ]);
  const roles = selection.pictures.map(({ rows: selected, neighbors }) => {
    const own = new Map();
    for (const [role, rows] of Object.entries({ selected, ...neighbors })) {
      for (const row of rows) own.set(row, role);
    }
    return own;
  });
  const marked = selection.pictures.map(({ groups }) => groups);
  const columns = [
    ["row", (row) => (row < report.n ? row : "")],
    ["reference_row", report.nReference && ((row) => (row < report.n ? "" : row - report.n))],
    ["id", points.idOf],
    ...groupColumns("group", marked),
    ...groupings.flatMap(({ key, pictures }) => groupColumns(key, pictures)),
    ["text", points.hoverOf],
    ...roles.map((own, picture) => [inPicture("role", picture), (row) => own.get(row)]),
    ...values.map((own, picture) => [
      inPicture(scale.takesK ? `${name}_k${state.k}` : name, picture),
      (row) => (Number.isNaN(own[row] ?? NaN) ? "" : score(own[row], column.decimals)),
    ]),
  ].filter(([, of]) => of);
  const rows = Array.from(d3.union(...roles.map((own) => own.keys())), (row) => columns.map(([, of]) => of(row)));
  const text = d3.csvFormatRows([columns.map(([heading]) => heading), ...rows].map((cells) => cells.map(asText)));
  download(new Blob([text, "\n"], { type: "text/csv" }), "selection.csv");
}
