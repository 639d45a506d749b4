// Fields that show their own faults, and buttons that show when they are waiting.
import { Failure } from "./api.js";
import { el } from "./dom.js";
import { UNITS } from "./words.js";

let fields = 0;

export function field(label, control, hint = "", beside = null) {
  const id = (control.id = `field-${++fields}`);
  control.setAttribute("aria-describedby", `${id}-hint ${id}-error`);
  const ticked = control.type === "checkbox";
  return el("div", { className: "field" },
    el("label", { htmlFor: id, className: ticked ? "choice" : "" }, ticked && control, label),
    !ticked && (beside ? el("div", { className: "pair" }, control, beside) : control),
    el("p", { className: "note", id: `${id}-hint` }, hint),
    el("p", { className: "error", id: `${id}-error`, role: "alert" }));
}

export const input = (name, value = "", more = {}) => el("input", { name, value: value ?? "", dir: "auto", autocomplete: "off", ...more });
export const numeric = (name, value) => input(name, value, { type: "number", step: "any", min: 0 });
export const options = (pairs) => pairs.map(([value, text]) => el("option", { value }, text));

export function refuse(control, reason) {
  throw new Failure(reason, 422, control);
}

export function numberIn(control, low, high) {
  const value = control.valueAsNumber;
  return value >= low && value <= high ? value : refuse(control, `Give a number from ${low.toLocaleString()} to ${high.toLocaleString()}.`);
}

export function durationField(label, name, hint) {
  const amount = numeric(name), unit = el("select", { ariaLabel: `${label}: unit` }, options(Object.entries(UNITS).map(([each, size]) => [size, `${each}s`])));
  return {
    node: field(label, amount, hint, unit),
    get: (least = 0) => numberIn(amount, least, (3660 * UNITS.day) / unit.value) * unit.value,
    set(seconds) {
      unit.value = Object.values(UNITS).find((size) => seconds % size === 0) ?? 1;
      amount.value = seconds / unit.value;
    },
  };
}

// The button keeps its focus, which a disabled one would lose.
export async function whileBusy(button, work, onFailure) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  try {
    await work();
  } catch (failure) {
    onFailure(failure);
  } finally {
    button.ariaBusy = null;
  }
}

export function form(label, submit, ...children) {
  const button = el("button", { className: "main" }, label), general = el("p", { className: "error", role: "alert" });
  const node = el("form", { noValidate: true }, ...children, general, button);
  function show({ field: about, message }) {
    const control = typeof about === "string" ? node.querySelector(`[name="${about}"]`) : about;
    (control ? document.getElementById(`${control.id}-error`) : general).textContent = message;
    if (!control) return;
    control.ariaInvalid = "true";
    control.closest("details")?.setAttribute("open", "");
    control.focus();
  }
  node.onsubmit = (event) => {
    event.preventDefault();
    for (const error of node.querySelectorAll(".error")) error.textContent = "";
    for (const control of node.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
    whileBusy(button, submit, show);
  };
  return node;
}
