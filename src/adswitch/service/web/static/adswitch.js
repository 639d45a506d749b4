// <script async src="https://YOUR-SERVICE/adswitch.js" data-key="PAGE KEY"></script>
// Users' text enters the page only as text. If anything fails, the page keeps its own content.
(() => {
  if (window.adswitch?.decide) return; // The snippet may be pasted once for each experiment.
  const script = document.currentScript;
  const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  const LATEST_SWAP_MS = 3000; // After this, a visitor has read the page's own content.

  function stored(name, value) {
    try {
      if (value !== undefined) localStorage[name] = value;
      return localStorage[name] ?? null;
    } catch {
      return null; // Storage is blocked, so this visitor cannot be recognised.
    }
  }
  const rememberedVisitor = () => stored("adswitchVisitor") ?? stored("adswitchVisitor", newId());

  // A plain text body and the page key in the URL need no preflight. Other keys must stay out of URLs.
  async function post(path, body, timeout) {
    const { key } = script.dataset;
    const send = (query, headers) =>
      fetch(new URL(path + query, script.src), {
        method: "POST",
        headers,
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(timeout),
        keepalive: true, // A click that leaves the page still gets reported.
      });
    const inHeader = () => send("", { Authorization: `Bearer ${key}` });
    let response = await (/^(client|admin)-/.test(key) ? inHeader() : send(`?key=${encodeURIComponent(key)}`));
    if (response.status === 401) response = await inHeader();
    if (!response.ok) throw new Error(`status ${response.status}: ${await response.text()}`);
    return response.json();
  }

  async function insist(send) {
    for (const pause of [1000, 4000, 0]) {
      try {
        return await send();
      } catch (error) {
        console.warn("adswitch:", error);
        await new Promise((resume) => setTimeout(resume, pause));
      }
    }
    return "failed";
  }

  // Resolves to the service's status, to "skipped" if there is no id, or to "failed" after three tries.
  const report = (item) => insist(async () => (await post("v1/rewards", { rewards: [item] }, 10000)).statuses[0]);
  const reward = async (id, value = 1, event_id = null) => (id ? report({ id, value, event_id }) : "skipped");
  const shown = (id) => id && insist(() => post(`v1/decisions/${id}/shown`, {}, 10000));

  // The service keeps only the attributes that an experiment lists.
  function ownContext() {
    const agent = navigator.userAgent, from = document.referrer && new URL(document.referrer).hostname;
    const tablet = /iPad|Tablet|Android(?!.*Mobi)/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);
    return {
      device: tablet ? "tablet" : /Mobi/.test(agent) ? "phone" : "desktop",
      language: navigator.language?.split("-")[0].toLowerCase(),
      referrer: !from ? "direct" : from === location.hostname ? "internal" : from.replace(/^www\./, ""),
    };
  }

  // An offer counts for nothing until it is reported as shown, or is rewarded.
  function offer(experiment, request, timeout) {
    const context = { ...ownContext(), ...window.adswitchContext, ...request.context };
    return post(`v1/experiments/${encodeURIComponent(experiment)}/decisions`, { ...request, context, offer: true }, timeout);
  }

  // Resolves to {id, arm, probability, payload, reward(value, eventId)}. When the service is slow, down or
  // refuses, the arm is `fallback`, the id is null and `error` says why.
  async function decide(experiment, { fallback, timeout = 1000, visitor = rememberedVisitor(), among, preview, context } = {}) {
    let decision;
    try {
      decision = await offer(experiment, { visitor, among, preview, context }, timeout);
      shown(decision.id);
    } catch (error) {
      console.warn("adswitch:", error);
      decision = { id: null, arm: fallback, probability: null, payload: null, error: String(error) };
    }
    return { ...decision, reward: (value, eventId) => reward(decision.id, value, eventId) };
  }

  const variants = (element) => [...element.querySelectorAll(":scope > [data-arm]")];

  function render(element, { arm, payload }) {
    const content = payload?.constructor === Object ? payload : { text: payload ?? arm };
    for (const variant of variants(element)) variant.hidden = variant.dataset.arm !== arm;
    if (!variants(element).length) {
      if (content.text !== undefined) element.textContent = content.text;
      if (content.alt !== undefined) element.setAttribute("alt", content.alt);
      for (const [name, tags] of [["href", "a"], ["src", "img"]]) {
        if (content[name] && element.matches(tags) && /^https?:$/.test(new URL(content[name], location).protocol)) {
          element.setAttribute(name, content[name]);
        }
      }
    }
    element.dataset.adswitchArm = arm;
  }

  function whenSeen(element, then) {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((entry) => entry.isIntersecting)) observer.disconnect(), then();
    });
    observer.observe(element); // A hidden tab reports nothing until it is looked at.
  }

  const offers = new Map(); // by experiment, so that all its elements agree
  const showing = new Map(); // the decision that each experiment's elements were drawn from

  async function fill(element) {
    const experiment = element.dataset.adswitch;
    const last = JSON.parse(stored(`adswitch:${experiment}`));
    if (last?.until > Date.now()) render(element, last), showing.set(experiment, last);
    const among = variants(element).length ? variants(element).map((each) => each.dataset.arm) : undefined;
    if (!offers.has(experiment)) offers.set(experiment, offer(experiment, { visitor: rememberedVisitor(), among }, LATEST_SWAP_MS));
    const decision = await offers.get(experiment);
    render(element, decision);
    showing.set(experiment, decision);
    whenSeen(element, () => {
      const until = Date.now() + 1000 * (decision.sticky_seconds ?? 0);
      stored(`adswitch:${experiment}`, JSON.stringify({ ...decision, until }));
      if (!decision.reported) (decision.reported = true), shown(decision.id);
    });
  }

  const filled = new WeakSet();
  function fillAll() {
    for (const element of document.querySelectorAll("[data-adswitch]")) {
      // While the page is being parsed, an element is whole only when something follows it.
      let whole = document.readyState !== "loading";
      for (let node = element; node && !whole; node = node.parentNode) whole = Boolean(node.nextSibling);
      if (whole && !filled.has(element)) filled.add(element), fill(element).catch((error) => console.warn("adswitch:", error));
    }
  }

  // The decision on this page or, on a later one such as a receipt, the last that the visitor saw.
  function seen(experiment) {
    const here = document.querySelector(`[data-adswitch="${CSS.escape(experiment)}"]`);
    return here ? showing.get(experiment) : JSON.parse(stored(`adswitch:${experiment}`));
  }
  const earned = (experiment, value, eventId) => reward(seen(experiment)?.id, value, eventId);

  // A click rewards the element's experiment, unless the page marks another element as its goal.
  function onClick({ target, button }) {
    if (button > 1) return;
    const goal = target.closest?.("[data-adswitch-reward]")?.dataset.adswitchReward;
    const own = target.closest?.('[data-adswitch]:not([data-adswitch-clicks="off"])')?.dataset.adswitch;
    const hasGoal = own && document.querySelector(`[data-adswitch-reward="${CSS.escape(own)}"]`);
    for (const experiment of [goal, !hasGoal && own].filter(Boolean)) {
      if (seen(experiment)?.rewards !== "amount") earned(experiment);
    }
  }

  window.adswitch = { decide, reward, earned };
  new MutationObserver(fillAll).observe(document, { childList: true, subtree: true });
  document.addEventListener("readystatechange", fillAll);
  for (const kind of ["click", "auxclick"]) document.addEventListener(kind, onClick, true);
  fillAll();
  dispatchEvent(new Event("adswitch"));
})();
