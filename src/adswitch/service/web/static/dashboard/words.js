// Numbers, times and answers as people read them.
export const UNITS = { day: 86400, hour: 3600, minute: 60, second: 1 };

export const count = (value) => value.toLocaleString(undefined, { maximumFractionDigits: 2 });
export const rounded = (value, digits = 3) => value.toLocaleString(undefined, { maximumSignificantDigits: digits });
export const percent = (share) => `${rounded(100 * share)}%`;
export const chance = (share) => (share > 0.99 ? "over 99%" : share < 0.01 ? "under 1%" : `${Math.round(100 * share)}%`);
export const signed = (share) => `${share < 0 ? "−" : "+"}${rounded(100 * Math.abs(share), 2)}%`;
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
// The marks keep a right-to-left name from reordering the sentence around it.
export const quoted = (name) => (/[\u0590-\u08ff]/.test(name) ? `“\u2068${name}\u2069”` : `“${name}”`);

export function duration(seconds) {
  if (seconds > 3 * 365 * UNITS.day) return "several years";
  const unit = Object.keys(UNITS).find((each) => seconds >= 1.5 * UNITS[each]) ?? "second";
  return Math.max(1, Math.round(seconds / UNITS[unit])).toLocaleString("en", { style: "unit", unit, unitDisplay: "long" });
}

function range({ low, high }) {
  return [low !== null && `at least ${count(low)}`, high !== null && `below ${count(high)}`].filter(Boolean).join(" and ") || "known";
}

function segment({ where, share, leader, best, changes }) {
  const conditions = Object.entries(where).map(([name, values]) =>
    `${name} is ${Array.isArray(values) ? values.map((value) => value ?? "missing").join(" or ") : range(values)}`);
  const found = best !== null ? `${quoted(best)} is best` : leader !== null ? `${quoted(leader)} leads, unconfirmed` : "no arm leads yet";
  const since = best !== null && changes.length ? `, since ${when(changes.at(-1).time)}` : "";
  return `Where ${conditions.join(" and ")} (${Math.round(100 * share)}% of visitors), ${found}${since}.`;
}

function standing({ winner, best, leader, arms, changes }, wait) {
  if (winner !== null) return [`The experiment has ended. Everyone gets ${quoted(winner)}.`];
  if (best !== null) {
    return [`${quoted(best)} is the best arm now.`, ...changes.slice(-1).map((each) => `It took over from ${quoted(each.previous)} around ${when(each.time)}.`)];
  }
  if (leader === null) return [Object.values(arms).some((arm) => arm.decisions) ? "No arm leads yet." : "Waiting for the first visitor."];
  return [
    `${quoted(leader)} leads. Its chance of being best is ${chance(arms[leader].chance_best)}.`,
    `That is not confirmed yet.${wait === null ? "" : ` If the gap is as it looks, that takes about ${duration(wait)} more.`}`,
  ];
}

function gained({ lift, control, rewards }, gain) {
  const baseline = control === null ? "an even split" : `the control, ${quoted(control)}`;
  const amount = (value) => `${rounded(value, 2)} ${rewards === "amount" ? "in revenue" : "rewards"}`;
  return [
    gain !== null && `Against ${baseline}, the experiment has ${gain < 0 ? "lost" : "gained"} about ${amount(Math.abs(gain))}.`,
    lift && `The lift is ${signed(lift.estimate)}, with a 95% interval from ${signed(lift.low)} to ${signed(lift.high)}.`,
  ].filter(Boolean).join(" ");
}

// The first sentence is the answer.
export function answer({ results, gain, seconds_to_confirm: wait }) {
  const bySegment = results.segments.length && results.winner === null;
  const sentences = bySegment ? ["The best arm depends on the visitor.", ...results.segments.map(segment)] : standing(results, wait);
  return [...sentences, gained(results, gain)].filter(Boolean);
}
