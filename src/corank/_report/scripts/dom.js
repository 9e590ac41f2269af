// Making elements. The user's text only ever becomes text nodes.

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, properties = {}, ...children) {
  const { dataset, ...others } = properties;
  const made = Object.assign(document.createElement(tag), others);
  Object.assign(made.dataset, dataset);
  made.append(...children);
  return made;
}

// Columns are of text up to `texts`, and of numbers after it. A row has `cells`, and may have a `dataset`.
export function table(headings, texts, rows) {
  const cells = (tag, contents) =>
    contents.map((content, column) => element(tag, { className: column < texts ? "text" : "" }, content));
  const head = element("thead", {}, element("tr", {}, ...cells("th", headings)));
  const body = rows.map((row) => element("tr", { dataset: row.dataset }, ...cells("td", row.cells)));
  return element("div", { className: "scroll tall" }, element("table", {}, head, element("tbody", {}, ...body)));
}

export function fileName(words, ending) {
  const first = words.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["corank"];
  return `${first.slice(0, 8).join("-").slice(0, 60)}.${ending}`;
}

export function isOnScreen(node) {
  const { top, bottom, width } = node.getBoundingClientRect();
  return width > 0 && top >= 0 && bottom <= innerHeight;
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
