// The code that puts an experiment on a page, and whether it works.
import { api, outlookOf } from "./api.js";
import { el, note, section, setText, whenChanged } from "./dom.js";
import { UNITS, count } from "./words.js";

const escaped = (text) => text.replace(/[&"<]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const literal = (text) => JSON.stringify(text);

function code(label, text) {
  const block = el("pre", {}, text);
  function onclick({ target }) {
    getSelection().selectAllChildren(block); // Over plain HTTP there is no clipboard to write to.
    navigator.clipboard?.writeText(text).then(() => (target.textContent = "Copied"));
  }
  return [block, el("button", { onclick }, label)];
}

function instructions({ results, arms }, key) {
  const { name, rewards, attributes, origins, page_amounts: pageAmounts } = results, amounts = rewards === "amount";
  const later = amounts || results.reward_window_seconds >= UNITS.day; // The reward is then no click on the element.
  const fallback = results.control ?? arms.find((arm) => results.arms[arm].status === "active"), { payload } = results.arms[fallback];
  const snippet = `<script async src="${new URL("adswitch.js", location)}"
        data-key="${escaped(key ?? "YOUR PAGE KEY")}"></script>
<style>
  [data-adswitch]:not([data-adswitch-arm]) { animation: adswitch 0.3s step-end }
  @keyframes adswitch { from { opacity: 0 } }
</style>
<button data-adswitch="${name}"${later ? ' data-adswitch-clicks="off"' : ""}>${escaped(String(payload?.text ?? (typeof payload === "string" ? payload : fallback)))}</button>`;
  const receipt = `<script type="module">
  if (!window.adswitch) await new Promise((ready) => addEventListener("adswitch", ready));
  adswitch.earned("${name}"${amounts ? ", ORDER_VALUE, ORDER_ID" : ""});
</script>`;
  const context = attributes.length ? `, context={${attributes.map((each) => `${literal(each)}: ...`).join(", ")}}` : "";
  const server = `from adswitch.client import Client

client = Client("${new URL(".", location).href.slice(0, -1)}", "YOUR CLIENT KEY")
decision = client.decide("${name}", default=${literal(fallback)}, visitor=visitor_id${context})
# Show decision.payload or decision.arm. Then, when they ${later ? "buy" : "click"}:
client.reward_visitor("${name}", visitor_id, ${amounts ? "order_value, event_id=order_id" : "1"})`;
  return [
    section("On a web page",
      !origins.length && el("p", { className: "warning" }, "Pages cannot use this experiment until you list their sites in the settings."),
      note("Paste this into your page. You can put data-adswitch on any element, whose own content stays if the service is down."), code("Copy the snippet", snippet),
      later && (!amounts || pageAmounts) && [note("On the page that follows a purchase, add the same first script, and this:"), ...code("Copy the receipt's script", receipt)],
      amounts && !pageAmounts && note("Send localStorage.adswitchVisitor to your server with each order, and report the order there with reward_visitor, as below. The page has decided already, so leave out decide.")),
    section("From your server", code("Copy the Python code", server), note("The server showed the client key at its first start. Keep it out of web pages.")),
  ];
}

export function install(name) {
  const [view, reward] = [el("p"), el("p")], steps = el("div");
  async function refresh() {
    const [outlook, { key }] = await Promise.all([outlookOf(name), api("v1/page-key")]);
    const [views, rewards] = ["decisions", "reward"].map((what) => Object.values(outlook.results.arms).reduce((sum, arm) => sum + arm[what], 0));
    setText(view, views ? `✓ Views are arriving: ${count(views)} so far.` : "Waiting for the first view…");
    setText(reward, rewards ? `✓ Rewards are arriving: ${count(rewards)} ${outlook.results.rewards === "amount" ? "in revenue " : ""}so far.` : "Waiting for the first reward…");
    const parts = instructions(outlook, key);
    whenChanged(steps, parts.map((part) => part.textContent), () => parts);
  }
  return { nodes: [el("section", { className: "answer" }, el("div", { role: "status" }, view, reward)), steps], refresh };
}
