// Edit, end, resume or delete an experiment.
import { api, edit, outlookOf, pathOf } from "./api.js";
import { el, note, section } from "./dom.js";
import { field, form, input, options, refuse } from "./forms.js";
import { settingsFields } from "./settings-fields.js";
import { quoted } from "./words.js";

function editing(name, { arms, results }, done) {
  const known = arms.filter((arm) => results.arms[arm].status !== "retired");
  const fields = settingsFields(results, known.map((arm) => [arm, results.arms[arm].payload])), before = fields.read();
  const kind = el("select", { name: "rewards" }, options([["click", "Clicks, purchases or sign-ups"], ["amount", "Revenue"]]));
  kind.value = before.rewards = results.rewards;
  kind.disabled = arms.some((arm) => results.arms[arm].decisions);
  async function submit() {
    // Only what was changed here is sent, so that someone else's edits stay.
    const changed = Object.entries({ ...fields.read(), rewards: kind.value }).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key]));
    const body = Object.fromEntries(changed), kept = new Set(fields.names());
    await edit(name, (now) => (body.arms ? { ...body, arms: [...body.arms, ...now.filter((arm) => !known.includes(arm) && !kept.has(arm))] } : body));
    done();
  }
  return form("Save", submit, ...fields.nodes, section("", field("What is measured", kind, "Fixed after the first visitor.")));
}

function ending(name, { arms, results }, done) {
  const setWinner = (winner) => edit(name, () => ({ winner })).then(done);
  if (results.winner !== null) return section("Resume", form("Resume the experiment", () => setWinner(null), el("p", {}, `Everyone gets ${quoted(results.winner)} now.`)));
  const active = arms.filter((arm) => results.arms[arm].status === "active");
  const winner = el("select", { name: "winner" }, options(active.map((arm) => [arm, arm])));
  winner.value = results.leader ?? active[0];
  return section("End", form("End the experiment", () => setWinner(winner.value), field("Winner", winner, "Everyone gets this arm. The results stay, and you can resume later.")));
}

function deleting(name) {
  const typed = input("");
  async function submit() {
    if (typed.value.trim() !== name) refuse(typed, `Type ${name} to confirm.`);
    await api(pathOf(name), { method: "DELETE" });
    location.hash = "/";
  }
  const node = form("Delete for good", submit, field("Type the experiment's name to confirm", typed, "All its data goes, and its pages show their own content again."));
  node.lastChild.className = "danger";
  return section("Delete", node);
}

export function settings(name) {
  const node = el("div"), done = () => (location.hash = `/experiments/${name}`);
  async function refresh() {
    if (node.firstChild) return void (await api(`${pathOf(name)}/events`)); // What is being typed must stay.
    const [outlook, { key }] = await Promise.all([outlookOf(name), api(`${pathOf(name)}/webhook-secret`)]);
    const secret = outlook.results.webhook && section("The webhook's secret", note("A receiver can check each message's signature with it."), el("pre", {}, key));
    node.replaceChildren(el("div", {}, editing(name, outlook, done), secret, ending(name, outlook, done), deleting(name)));
  }
  return { nodes: [node], refresh };
}
