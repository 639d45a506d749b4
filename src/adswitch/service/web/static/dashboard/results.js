// An experiment's answer, its arms and its charts.
import { api, edit, fetched, outlookOf, pathOf } from "./api.js";
import { download, el, note, section, setText, table, whenChanged } from "./dom.js";
import { answer, chance, count, percent, rounded, when } from "./words.js";

const CHARTING = ["static/plotly.min.js", "static/charts.js"];
const FIRST_ARMS = 100;
let charting;

// Plotly is large, so it loads once the answer is on the page.
async function loadCharting() {
  await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
  for (const src of CHARTING) await new Promise((onload, onerror) => document.head.append(el("script", { src, onload, onerror })));
}

function armsTable(name, act) {
  const { node, body, row } = table(["Arm", "Chance best", "Rate now", "Views", "Rewards", "Traffic now", "Action"]);
  let all = false;
  const more = el("button", { onclick: () => act(more, () => (all = true)) });

  function newRow(arm) {
    const line = row(el("bdi", {}, arm)), button = el("button");
    button.onclick = () => act(button, () => line.className === "retired"
      ? edit(name, (arms) => ({ arms: [...arms, arm] }))
      : api(`${pathOf(name)}/arms`, { method: "PATCH", body: { name: arm, paused: line.className === "active" } }));
    line.cells[2].append(el("span"), el("small"));
    line.cells[6].append(button);
    delete line.cells[6].dataset.label;
    return line;
  }

  function draw({ arms, colours, results }) {
    const rate = results.rewards === "amount" ? rounded : percent;
    const shown = arms.filter((arm, at) => all || at < FIRST_ARMS || Object.hasOwn(colours, arm));
    more.hidden = shown.length === arms.length;
    setText(more, `Show all ${count(arms.length)} arms`);
    whenChanged(body, shown, () => shown.map(newRow));
    [...body.children].forEach((line, at) => {
      const arm = shown[at], { status, chance_best, estimate, decisions, reward, weight, late_rewards: late } = results.arms[arm];
      const known = estimate.rate !== null, [first, ...cells] = line.cells, button = cells[5].firstChild;
      line.className = status;
      first.classList.toggle("swatch", Object.hasOwn(colours, arm));
      first.style.setProperty("--colour", colours[arm]);
      first.style.fontWeight = arm === results.leader ? 650 : "";
      const texts = [status === "active" ? chance(chance_best) : "–", known ? rate(estimate.rate) : "–", known ? `${rate(estimate.low)} to ${rate(estimate.high)}` : "",
        count(decisions), count(reward) + (late ? ` (${count(late)} late)` : ""), status === "active" ? `${(100 * weight).toFixed(1)}%` : status,
        { active: "Pause", paused: "Resume", retired: "Bring back" }[status]];
      [cells[0], ...cells[1].children, ...cells.slice(2, 5), button].forEach((part, index) => setText(part, texts[index]));
      button.hidden = !results.adjustable;
    });
  }
  return { nodes: [node, more], draw };
}

// The page as it stands, with all that it needs to open offline.
async function report(name, parts, charts) {
  const files = ["static/page.css", "static/dashboard/dashboard.css", ...CHARTING];
  const texts = await Promise.all(files.map(async (file) => (await fetched(file)).text()));
  const copies = parts.map((part) => part.cloneNode(true)), figures = charts.map(() => el("figure"));
  figures.forEach((figure, at) => (figure.dataset.chart = JSON.stringify(charts[at])));
  for (const copy of copies) for (const action of copy.querySelectorAll("button, tr > :last-child")) action.remove();
  const head = el("head", {}, el("meta", { name: "viewport", content: "width=device-width, initial-scale=1" }), el("title", {}, name), el("style", {}, texts[0], texts[1]));
  const main = el("main", {}, el("h1", {}, name), note(`As of ${when(Date.now())}.`), copies, figures.length > 0 && section("Over time", figures));
  const scripts = texts.slice(2).map((text) => `<script>${text}</script>`).join("");
  download(`${name}.html`, `<!doctype html><html lang="en"><meta charset="utf-8">${head.innerHTML}${main.outerHTML}${scripts}`);
}

export function resultsView(name, act) {
  const words = el("section", { className: "answer" }), warnings = el("div"), arms = armsTable(name, act);
  const figures = [el("figure"), el("figure")], charts = section("Over time", figures, note("Dotted lines mark confirmed changes of the best arm. Each step covers enough views to mean something."));
  const listed = section("Arms", arms.nodes, note("The rate now is what an arm would earn from the same visitors as the others, with its 95% interval below it."));
  let latest;
  const saving = (label, work) => el("button", { onclick: ({ target }) => act(target, work) }, label);
  const exporting = (kind) => async () => download(`${name}-${kind}.csv`, await (await fetched(`${pathOf(name)}/${kind}.csv`, { patient: true })).blob());
  const files = section("Download", el("div", { className: "row" },
    saving("Report", () => report(name, [words, warnings, listed], latest.charts)), saving("Decisions as CSV", exporting("decisions")), saving("Totals as CSV", exporting("totals"))),
    note("The CSV files hold the views whose reward window has closed."));

  async function drawCharts() {
    await (charting ??= loadCharting());
    for (const [at, chart] of latest.charts.entries()) {
      const figure = figures[at], text = JSON.stringify(chart);
      if (figure.isConnected && figure.drawn !== text && !(figure.drawn && figure.matches(":hover"))) (figure.drawn = text), await window.drawChart(figure, chart);
    }
  }

  async function refresh() {
    latest = await outlookOf(name);
    const sentences = answer(latest);
    whenChanged(words, sentences, () => sentences.map((text, at) => el("p", { className: at ? "" : "headline" }, text)));
    whenChanged(warnings, latest.warnings, () => latest.warnings.map((text) => el("p", { className: "warning" }, text)));
    arms.draw(latest);
    charts.hidden = !latest.charts.length;
    if (latest.charts.length) drawCharts().catch(() => (charting = null));
  }
  return { nodes: [words, warnings, listed, charts, files], refresh };
}
