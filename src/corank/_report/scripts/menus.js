// The menus of measures. Those that few need appear when the reader asks for more.

import { byId, element } from "./dom.js";

const MORE = "more";
const expanders = new Map();

// `choices` have a `title` and perhaps `isMain`, by their values. `onChoice` gets a value.
export function fillMenu(id, choices, onChoice) {
  const menu = byId(id);
  const options = (isMain) =>
    Object.entries(choices)
      .filter(([, choice]) => (choice.isMain ?? true) === isMain)
      .map(([value, { title }]) => new Option(title, value));
  const [others, more] = [options(false), new Option("More measures…", MORE)];
  menu.append(...options(true), ...(others.length ? [more] : []));
  expanders.set(id, () => more.replaceWith(element("optgroup", { label: "More measures" }, ...others)));
  menu.addEventListener("change", () => {
    if (menu.value !== MORE) return onChoice(menu.value);
    expanders.get(id)();
    onChoice(others[0].value);
  });
}

export function showChoice(id, value) {
  const menu = byId(id);
  if (![...menu.options].some((option) => option.value === value)) expanders.get(id)();
  menu.value = value;
}
