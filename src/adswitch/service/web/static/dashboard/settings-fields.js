// The fields that creating and editing an experiment share.
import { armsEditor } from "./arms.js";
import { el, note, section } from "./dom.js";
import { durationField, field, input, numberIn, numeric, options, refuse } from "./forms.js";

const words = (text) => text.split(/[\s,]+/).filter(Boolean);
const USUAL_HOLDOUT = 10; // percent

function origins(control) {
  return words(control.value).map((site) => {
    const scheme = site.includes("://") ? "" : /^(localhost|127\.)/.test(site) ? "http://" : "https://";
    try {
      const { protocol, host } = new URL(scheme + site);
      if (/^[\w.:[\]-]+$/.test(host)) return `${protocol}//${host}`;
    } catch { /* It is refused below. */ }
    return site === "*" ? site : refuse(control, `“${site}” is not a site. Write one such as https://example.com.`);
  });
}

export function settingsFields(settings, known, onArms = () => {}) {
  const arms = armsEditor(known, () => (offerControls(), onArms()));
  const sites = input("origins", settings.origins.join(" ")), attributes = input("attributes", settings.attributes.join(", "));
  const holdout = numeric("holdout", Number((100 * settings.holdout).toPrecision(12)));
  const control = el("select", { name: "control", onchange: () => control.value && !holdout.valueAsNumber && (holdout.value = USUAL_HOLDOUT) });
  const policy = input("policy", settings.policy), horizon = numeric("horizon", settings.horizon), webhook = input("webhook", settings.webhook);
  const [confirm, pageAmounts] = ["confirm", "page_amounts"].map((name) => input(name, "", { type: "checkbox", checked: settings[name] }));
  const times = {
    reward_window_seconds: durationField("Reward window", "reward_window_seconds", "How long after a view a reward still counts."),
    sticky_seconds: durationField("Visitors keep their arm for", "sticky_seconds", "Their views in that time count once."),
    retention_seconds: durationField("Keep single decisions for", "retention_seconds", "Totals are kept for good."),
  };

  function offerControls(chosen = control.value) {
    control.replaceChildren(...options([["", "None"], ...arms.names().map((name) => [name, name])]));
    control.value = arms.names().includes(chosen) ? chosen : "";
  }
  const setTimes = (values) => Object.keys(times).forEach((name) => name in values && times[name].set(values[name]));
  offerControls(settings.control);
  setTimes(settings);

  const nodes = [
    section("Arms", note('An arm is one version of what you show. Its content is the text to show, or JSON such as {"text": "Buy", "href": "/offer"}. With none, its name is shown.'), arms.node),
    section("Visitors",
      field("Sites", sites, "The sites whose pages show the experiment, such as example.com www.example.com. Your own servers need no entry."),
      field("Attributes", attributes, "To find the best arm for each kind of visitor. Pages offer device, language and referrer by themselves."),
      el("div", { className: "fields" },
        field("Control", control, "The arm that you would show without an experiment."),
        field("Holdout, in percent", holdout, "These visitors get the control, or else an even split. The lift is measured against them."),
        times.reward_window_seconds.node, times.sticky_seconds.node),
      el("details", {}, el("summary", {}, "More settings"),
        field("Webhook", webhook, "An address, such as Slack's, that is told when a best arm is confirmed or changes."),
        field("Give undecided arms enough traffic to confirm the best", confirm),
        field("Let web pages send amounts of money", pageAmounts, "A visitor can alter what their page sends, so your server is the safer source."),
        el("div", { className: "fields" }, times.retention_seconds.node,
          field("Policy", policy, "Fixed after the first visitor."), field("Horizon", horizon, "The expected number of views, if the policy needs it.")))),
  ];
  const read = () => ({
    arms: arms.read(),
    origins: origins(sites),
    attributes: attributes.value.split(",").map((name) => name.trim()).filter(Boolean),
    control: control.value || null,
    holdout: numberIn(holdout, 0, 100) / 100,
    reward_window_seconds: times.reward_window_seconds.get(0.001),
    sticky_seconds: times.sticky_seconds.get(),
    retention_seconds: times.retention_seconds.get(),
    webhook: webhook.value.trim() || null,
    confirm: confirm.checked,
    page_amounts: pageAmounts.checked,
    policy: policy.value.trim(),
    horizon: horizon.value ? Math.round(numberIn(horizon, 1, 1e15)) : null,
  });
  return { nodes, read, setTimes, names: arms.names };
}
