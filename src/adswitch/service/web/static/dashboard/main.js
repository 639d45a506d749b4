// Shows the view that the address names, and keeps it fresh. A view is {title, nodes, refresh}.
import { api } from "./api.js";
import { create } from "./create.js";
import { el, section } from "./dom.js";
import { field, form, input, refuse, whileBusy } from "./forms.js";
import { history } from "./history.js";
import { home } from "./home.js";
import { install } from "./install.js";
import { resultsView } from "./results.js";
import { settings } from "./settings.js";

const REFRESH_MS = 2000;
const REST = 10; // times as long as a refresh took, so that an open page costs the server little
const TABS = { "": ["Results", resultsView], install: ["Install", install], settings: ["Settings", settings], history: ["History", history] };
const trouble = document.getElementById("trouble"), place = document.getElementById("view");
let view;

function complain(text, stale = false) {
  [trouble.hidden, trouble.textContent] = [!text, text];
  document.body.classList.toggle("stale", stale);
}

function signIn() {
  const key = input("key", "", { type: "password", autocomplete: "current-password" });
  async function submit() {
    const given = key.value.trim();
    if (!/^[ -~]+$/.test(given)) refuse(key, "This key is not valid.");
    await api("v1/page-key", { key: given }).catch((failure) => refuse(failure.status ? key : null, failure.message));
    sessionStorage.adminKey = given;
    route();
  }
  return { title: "Sign in", nodes: [section("", form("Sign in", submit, field("Admin key", key, "The server showed it at its first start, or took it from ADSWITCH_ADMIN_KEY.")))] };
}

const notFound = (what) => ({ title: "Not found", nodes: [section("", el("p", {}, `There is no ${what}. `, el("a", { href: "#/" }, "See all experiments"), "."))] });

// For a button outside a form.
function act(button, work) {
  whileBusy(button, async () => (await work(), complain(""), await refresh(view)), (failure) => complain(`That did not work. ${failure.message}`));
}

function addressed() {
  const [, first = "", name, tab = ""] = location.hash.split("/");
  if (!first) return home();
  if (first === "new") return create();
  if (first !== "experiments" || !/^[\w.-]+$/.test(name ?? "") || !Object.hasOwn(TABS, tab)) return notFound("such page");
  const links = Object.entries(TABS).map(([path, [label]]) => el("a", { href: `#/experiments/${name}${path && "/"}${path}`, ariaCurrent: path === tab ? "page" : null }, label));
  const own = TABS[tab][1](name, act);
  return { ...own, title: name, nodes: [el("nav", { ariaLabel: "Experiment" }, links), ...own.nodes] };
}

async function refresh(own) {
  try {
    await own.refresh?.();
    if (own !== view) return;
    [own.loaded, place.lastChild.hidden] = [new Date(), false];
    if (document.body.classList.contains("stale")) complain("");
  } catch (failure) {
    if (own !== view) return;
    if (failure.status === undefined) throw failure;
    if ([401, 403].includes(failure.status)) signOut();
    else if (failure.status === 404) show(notFound(`experiment named ${own.title}`));
    else complain(`${failure.message} ${own.loaded ? `What you see is from ${own.loaded.toLocaleTimeString()}. ` : ""}Trying again…`, true);
  }
}

async function show(own) {
  const heading = el("h1", { tabIndex: -1 }, own.title), first = !view;
  view = own;
  complain("");
  document.title = `${own.title} – adswitch`;
  document.body.classList.toggle("signed-out", !sessionStorage.adminKey);
  for (const plot of place.querySelectorAll(".plot")) window.Plotly.purge(plot);
  place.replaceChildren(heading, el("div", { hidden: Boolean(own.refresh) }, own.nodes));
  if (!first) heading.focus();
  while (own.refresh && own === view) {
    const started = performance.now();
    if (!document.hidden || !own.loaded) await refresh(own);
    await new Promise((resume) => setTimeout(resume, Math.min(Math.max(REFRESH_MS, REST * (performance.now() - started)), 5 * REFRESH_MS)));
  }
}

const route = () => void show(sessionStorage.adminKey ? addressed() : signIn());

function signOut() {
  delete sessionStorage.adminKey;
  route();
}

// The demo's link carries its key after the #, which browsers do not send.
const linked = new URLSearchParams(location.hash.slice(1));
if (linked.has("key")) {
  sessionStorage.adminKey = encodeURI(linked.get("key"));
  window.history.replaceState(null, "", `${location.pathname}#/${linked.has("experiment") ? `experiments/${linked.get("experiment")}` : ""}`);
}
document.getElementById("sign-out").onclick = signOut;
addEventListener("hashchange", route);
route();
