// Sorting a table by the column whose heading was chosen.

const inOrder = new Intl.Collator("en", { numeric: true }).compare;

export function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const each of heading.parentElement.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const textOf = (row) => row.cells[heading.cellIndex].textContent;
  const numberOf = (row) => Number.parseFloat(textOf(row).replaceAll(",", ""));
  // Rows without a score come last either way.
  const byNumber = (a, b) =>
    Number.isNaN(numberOf(a)) - Number.isNaN(numberOf(b)) || sign * (numberOf(a) - numberOf(b));
  const byText = (a, b) => sign * inOrder(textOf(a), textOf(b));
  const [body] = heading.closest("table").tBodies;
  body.append(...[...body.rows].sort(heading.matches(".text") ? byText : byNumber));
}
