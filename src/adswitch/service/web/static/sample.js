const offer = document.getElementById("offer"), status = document.getElementById("status");
const { experiment, fallback } = offer.dataset;
const decision = await adswitch.decide(experiment, { fallback, visitor: null });
offer.textContent = decision.arm;
offer.hidden = false;
status.textContent = decision.id
  ? `It had a chance of ${(100 * decision.probability).toFixed(1)}%. Click it to send a reward.`
  : "The service did not answer, so this is the default offer.";
offer.onclick = async () => (status.textContent = `Your click: ${await decision.reward(1)}.`);
