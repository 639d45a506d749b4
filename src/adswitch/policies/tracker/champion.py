"""Say when the best arm has changed: when a lead that was clear has clearly reversed."""

import math

import numpy as np

from adswitch.compiled import Floats, State, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.beliefs import separation
from adswitch.policies.tracker.model import Model

# In standard errors:
EITHER_LEAD = 2.0
REVERSAL = 4.5
SETTLED = 3.5


class Champion(State):
    arm: int
    # The clearest lead that the champion has had over each arm, and its variance.
    leads: Floats
    variances: Floats

    def __init__(self, arms: int) -> None:
        self.leads, self.variances = np.zeros(arms), np.ones(arms)

    @outlined
    def defend(self, model: Model, leader: int) -> int:
        """Return the old champion if `leader` has overthrown it."""
        if leader == self.arm:
            for arm in range(len(self.leads)):
                lead, variance = self._lead(model, leader, arm)
                if lead * lead * self.variances[arm] > self.leads[arm] ** 2 * variance:
                    self.leads[arm], self.variances[arm] = lead, variance
            return NO_ARM
        lead, variance = self._lead(model, leader, self.arm)
        now, before = lead / math.sqrt(variance), self.leads[leader] / math.sqrt(self.variances[leader])
        reversal = (lead + self.leads[leader]) / math.sqrt(variance + self.variances[leader])
        previous, overthrown = self.arm, min(now, before) > EITHER_LEAD and reversal > REVERSAL
        if overthrown or before <= EITHER_LEAD or now > SETTLED:
            self.arm, self.leads[leader] = leader, 0.0
        return previous if overthrown else NO_ARM

    def _lead(self, model: Model, arm: int, other: int) -> tuple[float, float]:
        beliefs = model.relative if model.shared > 0.5 else model.own
        first, second = beliefs.means[arm], beliefs.means[other]
        variance = beliefs.variances[arm] / (first * (1 - first)) + beliefs.variances[other] / (
            second * (1 - second)
        )
        return max(separation(first, second), 0.0), variance / 4
