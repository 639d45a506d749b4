import { api, pathOf } from "./api.js";
import { el, section } from "./dom.js";
import { field, form, input, numeric, refuse } from "./forms.js";
import { settingsFields } from "./settings-fields.js";
import { UNITS, duration, rounded } from "./words.js";

const SLOW = { reward_window_seconds: 7 * UNITS.day, sticky_seconds: 30 * UNITS.day };
const MEASURES = [
  { label: "Clicks", rewards: "click", reward_window_seconds: 30 * UNITS.minute, sticky_seconds: UNITS.hour },
  { label: "Purchases or sign-ups", rewards: "click", ...SLOW },
  { label: "Revenue", rewards: "amount", ...SLOW },
];
const DEFAULTS = { ...MEASURES[0], origins: [], attributes: [], holdout: 0, confirm: true, page_amounts: false, policy: "tracker", retention_seconds: 30 * UNITS.day };

export function create() {
  let measure = MEASURES[0], latest = 0;
  const name = input("name"), fields = settingsFields(DEFAULTS, [], () => estimate());
  const [traffic, rate, lift] = [1000, 3, 30].map((value) => Object.assign(numeric("", value), { oninput: estimate }));
  const wait = el("p", { role: "status", id: "wait" });

  async function estimate() {
    const turn = ++latest, arms = Math.max(fields.names().length, 2);
    const query = new URLSearchParams({ rate: rate.value / 100, lift: lift.value / 100, arms, amounts: measure.rewards === "amount" });
    const visitors = await api(`dashboard/plan?${query}`).catch(() => null);
    if (turn !== latest) return;
    const [usual, unlucky] = (visitors ?? []).map((each) => duration((UNITS.day * each) / traffic.value + measure.reward_window_seconds));
    wait.textContent = visitors && traffic.value > 0
      ? `The best of ${arms} arms is confirmed after about ${usual} (${rounded(visitors[0], 2)} visitors), or ${unlucky} if you are unlucky. It gets most of the traffic well before that.`
      : "Give three numbers above 0 to see how long an answer takes.";
  }

  async function submit() {
    const chosen = name.value.trim();
    if (!/^[A-Za-z0-9][\w.-]{0,99}$/.test(chosen)) refuse(name, "Use letters from a to z, digits, dots, dashes and underscores, and begin with a letter or a digit.");
    const body = { ...fields.read(), rewards: measure.rewards };
    if ((await api("v1/experiments")).experiments.includes(chosen)) refuse(name, "An experiment with this name exists already.");
    await api(pathOf(chosen), { method: "PUT", body });
    location.hash = `/experiments/${chosen}/install`;
  }

  const choices = MEASURES.map((each) => el("label", { className: "choice" },
    input("measure", "", { type: "radio", checked: each === measure, onchange: () => (fields.setTimes((measure = each)), estimate()) }), each.label));
  estimate();
  return {
    title: "New experiment",
    nodes: [form("Create", submit,
      section("", field("Name", name, "Your pages and programs will use it, as in homepage-headline."), el("fieldset", {}, el("legend", {}, "What do you measure?"), choices)),
      ...fields.nodes,
      section("How long will it take?", el("div", { className: "fields" },
        field("Visitors a day", traffic), field("Percent who click or buy today", rate), field("Gain to find, in percent of that", lift)), wait))],
  };
}
