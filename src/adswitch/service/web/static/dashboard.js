// Users' text enters the page only as text nodes.
import { colour, drawRates, drawShares, money, percent } from "./charts.js";

const REFRESH_MS = 2000;
const MOST_CHANGES = 5;
const $ = (id) => document.getElementById(id);
const words = (text) => text.split(/[\s,]+/).filter(Boolean);
const number = (value) => value.toLocaleString(undefined, { maximumFractionDigits: 2 });
const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
const signed = (share) => (share < 0 ? "−" : "+") + percent(Math.abs(share));
const current = () => new URLSearchParams(location.hash.slice(1)).get("experiment");
const pathOf = (name) => `v1/experiments/${encodeURIComponent(name)}`;
let creating = false, shown = {}, latest = 0, refreshFailed = false;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Redraws a part only when its data has changed, so that focus and selected text survive.
function whenChanged(part, data, draw) {
  if (shown[part] !== (shown[part] = JSON.stringify(data))) draw();
}

function duration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"]].find(([size]) => seconds >= size) ?? [1, "second"];
  return (seconds / size).toLocaleString("en", { style: "unit", unit, unitDisplay: "long", maximumFractionDigits: 2 });
}

async function api(path, method = "GET", body = undefined) {
  const headers = { Authorization: `Bearer ${sessionStorage.adminKey}` };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("the service does not answer");
  });
  if ([401, 403].includes(response.status)) {
    delete sessionStorage.adminKey;
    show("sign-in");
  }
  const reply = await response.json().catch(() => ({ detail: `status ${response.status}` }));
  if (!response.ok) throw new Error(reply.detail);
  return reply;
}

function show(view) {
  for (const id of ["sign-in", "create", "experiment"]) $(id).hidden = id !== view;
  for (const id of ["experiments", "new", "sign-out"]) $(id).hidden = view === "sign-in";
}

function complain(error) {
  $("trouble").hidden = !error;
  $("trouble").textContent = error ? `That did not work: ${error.message}` : "";
}

async function refresh() {
  if (!sessionStorage.adminKey) return show("sign-in");
  const turn = ++latest;
  const { experiments } = await api("v1/experiments");
  const name = creating ? undefined : experiments.includes(current()) ? current() : experiments[0];
  const data = name && (await Promise.all([api(pathOf(name)), api(`${pathOf(name)}/history`), api("v1/page-key")]));
  if (turn !== latest || !sessionStorage.adminKey) return;
  whenChanged("list", [experiments, name], () =>
    $("experiments").replaceChildren(
      ...experiments.map((each) =>
        element("a", { href: `#experiment=${each}`, ariaCurrent: each === name ? "page" : null }, each),
      ),
    ),
  );
  show(name ? "experiment" : "create");
  if (name) draw(...data);
}

function draw(summary, history, { key }) {
  const { name, lift, changes } = summary, amounts = summary.rewards === "amount", rate = amounts ? money : percent;
  $("name").textContent = name;
  $("settings").textContent =
    `Policy: ${summary.policy}. Rewards count for ${duration(summary.reward_window_seconds)}. ` +
    (summary.sticky_seconds ? `A visitor keeps their arm for ${duration(summary.sticky_seconds)}.` : "");
  const { best, leader, arms } = summary;
  const late = Object.entries(arms).filter(([, arm]) => arm.late_rewards).map(([name, arm]) => `${number(arm.late_rewards)} for “${name}”`);
  $("best").textContent =
    (best !== null ? `“${best}” is the best arm now.`
      : leader === null ? "No arm leads yet."
      : `“${leader}” leads, with a chance of ${percent(arms[leader].chance_best)} of being best. That is not confirmed yet.`) +
    (late.length ? ` Rewards that came after the window and do not count: ${late.join(", ")}.` : "");
  whenChanged("changes", changes, () =>
    $("changes").replaceChildren(
      ...changes.slice(-MOST_CHANGES).reverse().map((change) =>
        element("p", { title: `Between ${when(change.earliest)} and ${when(change.latest)}` },
          `The best arm changed at ${when(change.time)}, from “${change.previous}” to “${change.best}”.`),
      ),
      changes.length > MOST_CHANGES ? `Earlier changes: ${changes.length - MOST_CHANGES}.` : "",
    ),
  );
  whenChanged("segments", summary.segments, () => $("segments").replaceChildren(...summary.segments.map(segment)));
  $("lift").textContent = lift
    ? `Lift over the holdout's even split: ${signed(lift.estimate)} (95% interval ${signed(lift.low)} to ${signed(lift.high)}), ` +
      `a rate of ${rate(lift.policy_rate)} against ${rate(lift.holdout_rate)}.`
    : summary.holdout ? `The holdout of ${percent(summary.holdout)} has too few rewards yet to show a lift.` : "";
  drawArms(summary);
  $("open").textContent = summary.open_decisions
    ? `Decisions awaiting their reward window: ${number(summary.open_decisions)}. They join the charts when it closes.`
    : "";
  drawShares($("share"), history, changes);
  drawRates($("rates"), history, changes, amounts);
  $("period").textContent = history.times.length
    ? `Each step is ${duration(history.period_seconds)}; an arm with little traffic is averaged over several. Dashed lines mark changes of the best arm.`
    : "Nothing to draw yet.";
  const code = snippet(summary, key);
  whenChanged("snippet", code, () => ($("snippet").textContent = code));
  whenChanged("origins", [name, summary.origins], () => ($("origins").origins.value = summary.origins.join(" ")));
  $("add-arm").hidden = !summary.adjustable;
  onSubmit($("add-arm"), (fields) => edit(name, (arms) => ({ arms: [...arms, fields.arm.trim()] })));
  onSubmit($("origins"), (fields) => edit(name, () => ({ origins: words(fields.origins) })));
}

function segment({ where, share, leader, best, changes }) {
  const range = ({ low, high }) => [low !== null && `at least ${number(low)}`, high !== null && `below ${number(high)}`].filter(Boolean).join(" and ");
  const conditions = Object.entries(where).map(([name, values]) =>
    `${name} is ${Array.isArray(values) ? values.map((value) => value ?? "missing").join(" or ") : range(values) || "known"}`);
  const answer = best !== null ? `“${best}” is best` : leader !== null ? `“${leader}” leads, unconfirmed` : "no arm leads yet";
  const since = best !== null && changes.length ? `, since ${when(changes.at(-1).time)}` : "";
  return element("p", {}, `Where ${conditions.join(" and ")} (${percent(share)} of visitors), ${answer}${since}.`);
}

function drawArms({ name, arms, best, adjustable, rewards }) {
  const entries = Object.entries(arms);
  whenChanged("arms", [name, entries.map(([arm, { status }]) => [arm, status])], () =>
    $("arms").replaceChildren(
      ...entries.map(([arm, { status }], place) => {
        const paused = status === "active";
        const onclick = () => act(() => api(`${pathOf(name)}/arms`, "PATCH", { name: arm, paused }));
        const button = element("button", { onclick }, paused ? "Pause" : "Resume");
        const swatch = element("span", { className: "swatch", style: `background: ${colour(place)}` });
        return element("tr", {},
          element("td", {}, swatch, arm),
          ...[1, 2, 3, 4].map(() => element("td")),
          element("td", {}, adjustable && status !== "retired" ? button : ""));
      }),
    ),
  );
  entries.forEach(([arm, { status, decisions, reward, estimate: { rate }, weight }], place) => {
    const row = $("arms").rows[place];
    row.className = arm === best ? `best ${status}` : status;
    [number(decisions), number(reward), rate === null ? "–" : (rewards === "amount" ? money : percent)(rate), status === "active" ? `${(100 * weight).toFixed(1)}%` : status]
      .forEach((text, column) => (row.cells[column + 1].textContent = text));
  });
}

function snippet({ name, arms }, key) {
  const escaped = (text) => text.replace(/[&"<]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  const fallback = Object.keys(arms).find((arm) => arms[arm].status === "active");
  return `<script async src="${new URL("adswitch.js", location)}"
        data-key="${escaped(key ?? "YOUR PAGE KEY")}"></script>
<style>
  [data-adswitch]:not([data-adswitch-arm]) { animation: adswitch 0.3s step-end }
  @keyframes adswitch { from { opacity: 0 } }
</style>
<button data-adswitch="${name}">${escaped(fallback)}</button>`;
}

// Reads the arms afresh: one that was added elsewhere a moment ago must not be retired by being left out.
async function edit(name, change) {
  const { arms } = await api(pathOf(name));
  await api(pathOf(name), "PUT", change(Object.keys(arms).filter((arm) => arms[arm].status !== "retired")));
  delete shown.origins;
}

async function act(action) {
  try {
    await action();
    await refresh();
    complain(null);
  } catch (error) {
    complain(error);
  }
}

function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    act(async () => {
      await action(Object.fromEntries(new FormData(form)));
      form.reset();
    });
  };
}

onSubmit($("sign-in").firstElementChild, ({ key }) => (sessionStorage.adminKey = key.trim()));
onSubmit($("create").firstElementChild, async (fields) => {
  const name = fields.name.trim();
  if ((await api("v1/experiments")).experiments.includes(name)) throw new Error(`“${name}” exists already`);
  await api(pathOf(name), "PUT", {
    arms: fields.arms.split("\n").map((arm) => arm.trim()).filter(Boolean),
    origins: words(fields.origins),
    policy: fields.policy,
    rewards: fields.rewards,
    attributes: words(fields.attributes),
    horizon: fields.horizon ? Number(fields.horizon) : null,
    holdout: fields.holdout / 100,
    reward_window_seconds: Number(fields.window),
    sticky_seconds: Number(fields.sticky),
  });
  creating = false;
  location.hash = `experiment=${name}`;
});
$("new").onclick = () => void act(() => (creating = true));
$("sign-out").onclick = () => act(() => delete sessionStorage.adminKey);
$("copy").onclick = () => {
  getSelection().selectAllChildren($("snippet")); // Over plain HTTP there is no clipboard to write to.
  navigator.clipboard?.writeText($("snippet").textContent);
};
addEventListener("hashchange", () => act(() => (creating &&= !current())));

// The demo's link carries its key after the #, which browsers do not send.
const linkedKey = new URLSearchParams(location.hash.slice(1)).get("key");
if (linkedKey) {
  sessionStorage.adminKey = linkedKey;
  history.replaceState(null, "", location.pathname);
}
for (;;) {
  try {
    if (!document.hidden) await refresh();
    if (refreshFailed) complain(null);
    refreshFailed = false;
  } catch (error) {
    refreshFailed = Boolean(sessionStorage.adminKey);
    complain(error);
  }
  await new Promise((resume) => setTimeout(resume, REFRESH_MS));
}
