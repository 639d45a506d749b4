// Users' text enters the page only as text nodes.
export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

export const section = (title, ...children) => el("section", {}, title && el("h2", {}, title), ...children);
export const note = (text) => el("p", { className: "note" }, text);

// Leaves text that is right alone, so that a selection survives.
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Redraws a part only when its data has changed.
export function whenChanged(node, data, draw) {
  if (node.drawn !== (node.drawn = JSON.stringify(data))) node.replaceChildren(...draw());
}

// On a phone each cell shows its column's name.
export function table(header) {
  const body = el("tbody");
  const row = (first) => el("tr", {}, el("th", { scope: "row" }, first), header.slice(1).map((name) => {
    const cell = el("td");
    cell.dataset.label = name;
    return cell;
  }));
  return { node: el("table", {}, el("thead", {}, el("tr", {}, header.map((name) => el("th", { scope: "col" }, name)))), body), body, row };
}

export function download(name, content) {
  const href = URL.createObjectURL(content instanceof Blob ? content : new Blob([content]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
