import { api, pathOf } from "./api.js";
import { el, note, section, whenChanged } from "./dom.js";
import { when } from "./words.js";

export function history(name) {
  const list = el("ul", { className: "history" });
  async function refresh() {
    const { events } = await api(`${pathOf(name)}/events`);
    whenChanged(list, events, () => events.map(({ time, text, undelivered }) =>
      el("li", {}, note(when(time)), el("p", {}, text), undelivered && el("p", { className: "error" }, "The webhook has not taken this message."))));
  }
  return { nodes: [section("Edits and confirmed answers", list)], refresh };
}
