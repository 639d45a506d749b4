const offer = document.getElementById("offer"), status = document.getElementById("status");
const { experiment, fallback } = offer.dataset;
const request = { fallback, visitor: String(Math.random()) };
const decision = await adswitch.decide(experiment, request);
offer.textContent = decision.arm;
offer.hidden = false;
status.textContent = decision.id
  ? `It had a chance of ${(100 * decision.probability).toFixed(1)}%. Click it to send a reward.`
  : "The service did not answer, so this is the default offer.";
// The demo's window lasts only seconds, and runs from a visitor's latest view. So look again, then reward.
offer.onclick = async () => {
  const again = decision.id ? await adswitch.decide(experiment, { ...request, timeout: 10000 }) : decision;
  status.textContent = `Your click: ${await again.reward(1)}.`;
};
