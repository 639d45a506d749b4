// <script src="https://YOUR-SERVICE/adswitch.js" data-key="CLIENT KEY"></script>
(() => {
  const script = document.currentScript;
  const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

  function rememberedVisitor() {
    try {
      return (localStorage.adswitchVisitor ||= newId());
    } catch {
      return null; // Storage is blocked, so this visitor cannot be recognised.
    }
  }

  async function post(path, body, timeout) {
    const response = await fetch(new URL(path, script.src), {
      method: "POST",
      headers: { Authorization: `Bearer ${script.dataset.key}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(timeout),
      keepalive: true, // A click that leaves the page still gets reported.
    });
    if (!response.ok) throw new Error(`status ${response.status}: ${await response.text()}`);
    return response.json();
  }

  // Resolves to the service's status, to "skipped" if there is no id, or to "failed" after three tries.
  async function reward(id, value = 1) {
    if (!id) return "skipped";
    for (const pause of [1000, 4000, 0]) {
      try {
        return (await post("v1/rewards", { rewards: [{ id, value }] }, 10000)).statuses[0];
      } catch (error) {
        console.warn("adswitch:", error);
        await new Promise((resume) => setTimeout(resume, pause));
      }
    }
    return "failed";
  }

  // Resolves to {id, arm, probability, payload, reward(value)}. When the service is slow, down or
  // refuses, the arm is `fallback`, the id is null and `error` says why.
  async function decide(experiment, { fallback, timeout = 1000, visitor = rememberedVisitor(), among, preview } = {}) {
    const path = `v1/experiments/${encodeURIComponent(experiment)}/decisions`;
    let decision;
    try {
      decision = await post(path, { visitor, among, preview }, timeout);
    } catch (error) {
      console.warn("adswitch:", error);
      decision = { id: null, arm: fallback, probability: null, payload: null, error: String(error) };
    }
    return { ...decision, reward: (value) => reward(decision.id, value) };
  }

  window.adswitch = { decide, reward };
})();
