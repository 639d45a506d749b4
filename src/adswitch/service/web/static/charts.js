// The dashboard's two charts. They are drawn here so that watching costs the server nothing but a query.
const HEIGHT = 190, LEFT = 48, RIGHT = 8, TOP = 10, BOTTOM = 24;
const MOST_LINES = 12;
// A rate takes in earlier periods until it rests on this much reward, or on a sixth of the chart.
const REWARD_PER_RATE = 30;
const palette = document.body.dataset.palette.split(" ");

export const colour = (place) => palette[place % palette.length];
export const percent = (share) => `${Number((100 * share).toPrecision(3))}%`;
export const money = (amount) => Number(amount.toPrecision(3)).toLocaleString(undefined, { maximumSignificantDigits: 3 });
const sum = (values) => values.reduce((total, value) => total + value, 0);

function add(svg, tag, attributes, text = "") {
  const node = document.createElementNS(svg.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return svg.appendChild(node);
}

// Draws axes, then `marks(x, y)`, then the changes. x takes a period's index and y a value up to `top`.
function chart(svg, history, changes, top, marks, label = percent) {
  const width = svg.clientWidth, count = history.times.length;
  const start = Date.parse(history.times[0]), period = 1000 * history.period_seconds;
  const x = (index) => LEFT + ((width - LEFT - RIGHT) * index) / count;
  const y = (value) => HEIGHT - BOTTOM - ((HEIGHT - TOP - BOTTOM) * value) / top;
  svg.replaceChildren();
  svg.setAttribute("height", count ? HEIGHT : 0);
  if (!count) return;
  for (const value of [0, top / 2, top]) {
    add(svg, "line", { x1: LEFT, x2: x(count), y1: y(value), y2: y(value), stroke: "#e2e5ea" });
    add(svg, "text", { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" }, label(value));
  }
  const format = count * period < 864e5 ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" };
  for (const [index, anchor] of [[0, "start"], [count / 2, "middle"], [count, "end"]]) {
    if (anchor === "middle" && width < 560) continue;
    const time = new Date(start + index * period).toLocaleString(undefined, format);
    add(svg, "text", { x: x(index), y: HEIGHT - 6, "text-anchor": anchor }, time);
  }
  marks(x, y);
  for (const change of changes) {
    const at = x((Date.parse(change.time) - start) / period);
    add(svg, "line", { x1: at, x2: at, y1: 0, y2: y(0), stroke: "#1c2330", "stroke-width": 1.5, "stroke-dasharray": "5 3" });
  }
}

export function drawShares(svg, history, changes) {
  const arms = Object.entries(history.trials);
  const totals = history.times.map((_, index) => sum(arms.map(([, trials]) => trials[index])));
  const below = totals.map(() => 0);
  chart(svg, history, changes, 1, (x, y) =>
    arms.forEach(([name, trials], place) => {
      const boxes = trials.map((count, index) => {
        if (!count) return "";
        const low = y(below[index]), high = y((below[index] += count / totals[index]));
        return `M${x(index)} ${low}H${x(index + 1)}V${high}H${x(index)}Z`;
      });
      add(add(svg, "path", { d: boxes.join(""), fill: colour(place), opacity: 0.85 }), "title", {}, name);
    }),
  );
}

function smoothedRates(trials, reward, enough) {
  return trials.map((count, index) => {
    let n = 0, earned = 0;
    for (let at = index; at >= 0 && earned < enough && index - at <= trials.length / 6; at--) {
      n += trials[at];
      earned += reward[at];
    }
    return count && n >= 20 ? earned / n : null;
  });
}

export function drawRates(svg, history, changes, amounts) {
  const lines = Object.entries(history.trials)
    .map(([name, trials], place) => ({ name, place, total: sum(trials), rates: smoothedRates(trials, history.reward[name], amounts ? Infinity : REWARD_PER_RATE) }))
    .sort((a, b) => b.total - a.total)
    .slice(0, MOST_LINES);
  const highest = Math.max(1e-4, ...lines.flatMap((line) => line.rates));
  const unit = 2 * 10 ** Math.floor(Math.log10(highest / 2));
  chart(svg, history, changes, Math.min(amounts ? Infinity : 1, Math.ceil(highest / unit) * unit), (x, y) => {
    for (const { name, place, rates } of lines) {
      const steps = rates.map((rate, index) =>
        rate === null ? "" : `${rates[index - 1] == null ? "M" : "L"}${x(index + 0.5)} ${y(rate)}h0`,
      );
      const style = { fill: "none", stroke: colour(place), "stroke-width": 2.2, "stroke-linecap": "round", "stroke-linejoin": "round" };
      add(add(svg, "path", { d: steps.join(""), ...style }), "title", {}, name);
    }
  }, amounts ? money : percent);
}
