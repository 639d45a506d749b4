import { api } from "./api.js";
import { el, section, setText, table, whenChanged } from "./dom.js";
import { count, signed } from "./words.js";

function cells({ decisions, winner, best, leader, segments, lift }) {
  if (decisions === undefined) return ["New", "–", "–", "–"];
  const state = winner !== null ? "Ended" : !decisions ? "No visitors yet" : segments ? "Differs by visitor" : best !== null ? "Confirmed" : "Learning";
  return [state, winner ?? leader ?? "–", count(decisions), lift ? signed(lift.estimate) : "–"];
}

export function home() {
  const { node, body, row } = table(["Experiment", "State", "Leader", "Views", "Lift"]);
  const empty = el("p", { hidden: true }, "There are no experiments yet. ", el("a", { href: "#/new" }, "Create the first one"), ".");
  node.tHead.rows[0].cells[2].className = "text";
  async function refresh() {
    const experiments = await api("dashboard/experiments"), names = experiments.map(({ name }) => name);
    [node.hidden, empty.hidden] = [!names.length, names.length > 0];
    whenChanged(body, names, () => names.map((name) => row(el("a", { href: `#/experiments/${name}` }, name))));
    [...body.children].forEach((line, at) => {
      line.cells[2].className = "text";
      cells(experiments[at]).forEach((text, column) => setText(line.cells[column + 1], text));
    });
  }
  return { title: "Experiments", nodes: [section("", empty, node)], refresh };
}
