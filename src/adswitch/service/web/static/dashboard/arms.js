// The rows of a form in which arms get their names and their content.
import { el } from "./dom.js";
import { field, input, refuse } from "./forms.js";

const asText = (payload) => (payload === null ? "" : typeof payload === "string" ? payload : JSON.stringify(payload));

function asPayload(control) {
  const text = control.value.trim();
  try {
    return /^\{\s*"/.test(text) ? JSON.parse(text) : text || null;
  } catch {
    return refuse(control, "This looks like JSON, but is not valid. Check its quotes and commas.");
  }
}

// `known` lists the [name, payload] of the arms that exist. Their names are fixed.
export function armsEditor(known, onChange) {
  const list = el("div"), rows = new Set();
  const adding = el("button", { type: "button", onclick: () => add().focus() }, "Add an arm");

  function add(name = "", payload = null) {
    const row = { fixed: name, first: asText(payload), name: input("arms", name, { readOnly: Boolean(name), oninput: onChange }), content: input("", asText(payload)) };
    const remove = () => (rows.delete(row), node.remove(), adding.focus(), onChange());
    const node = el("div", { className: "arm", role: "group", ariaLabel: name || "New arm" }, field("Arm", row.name), field("Content", row.content),
      el("button", { type: "button", onclick: remove }, name ? "Retire" : "Remove"));
    list.append(node);
    rows.add(row);
    return row.name;
  }

  const nameOf = (row) => row.fixed || row.name.value.trim();
  function read() {
    const seen = new Set(), arms = [];
    for (const row of [...rows].filter((each) => nameOf(each) || each.content.value.trim())) {
      const name = nameOf(row);
      if (!name || name.length > 200) refuse(row.name, "Give this arm a name of up to 200 characters.");
      if ([...name].some((letter) => letter < " " || letter === "\x7f")) refuse(row.name, "A name cannot hold a tab or a line break.");
      if (seen.has(name)) refuse(row.name, "Another arm has this name.");
      seen.add(name);
      arms.push(row.content.value === row.first ? { name } : { name, payload: asPayload(row.content) });
    }
    return arms.length ? arms : refuse([...rows][0]?.name, "Give at least one arm.");
  }

  for (const arm of known.length ? known : [[], []]) add(...arm);
  return { node: el("div", {}, list, el("div", { className: "row" }, adding)), read, names: () => [...rows].map(nameOf).filter(Boolean) };
}
