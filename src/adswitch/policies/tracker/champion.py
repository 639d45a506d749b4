"""Say when the best arm has changed: when a lead has clearly reversed. Leads are on the arcsine scale."""

import math

import numpy as np

from adswitch.compiled import Floats, State, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.model import Model

# In standard errors. Tracker stops testing an arm at about 2, so the leads cannot be asked to be clearer.
CLEAR_LEAD = 1.2
TURN = 3.0
PROVEN = 3.5  # A lead that rests on an old estimate may be a fall of all arms: new trials must bear it out.


class Champion(State):
    arm: int
    reign: float  # its trials as the leader
    challenger: int
    challenger_trials: float  # since it took the lead
    leads: Floats  # its clearest lead over each arm, and the variance of that
    variances: Floats

    def __init__(self, arms: int) -> None:
        self.leads, self.variances = np.zeros(arms), np.ones(arms)

    @outlined
    def defend(self, model: Model, leader: int, trials: Floats, worth: Floats) -> int:
        """Take in a review's trials. Return the old champion if `leader` has overthrown it."""
        previous, latest = self.arm, trials[leader] * worth[leader]
        for arm in range(len(trials)):
            if trials[arm]:
                lead, variance = model.lead(previous, arm)
                if lead > 0 and lead * lead * self.variances[arm] > self.leads[arm] ** 2 * variance:
                    self.leads[arm], self.variances[arm] = lead, variance
        self.challenger_trials = latest + (self.challenger_trials if leader == self.challenger else 0.0)
        self.challenger = leader
        if leader == previous:
            self.reign += latest
            return NO_ARM
        (lead, variance), old, old_variance = (
            model.lead(leader, previous),
            self.leads[leader],
            self.variances[leader],
        )
        was_clear = old > CLEAR_LEAD * math.sqrt(old_variance)
        turned = lead > CLEAR_LEAD * math.sqrt(variance) and lead + old > TURN * math.sqrt(
            variance + old_variance
        )
        overthrown = was_clear and turned and 2 * lead * math.sqrt(self.challenger_trials) > PROVEN
        # A champion that was never clear, or that is outlasted with no turn to be seen, goes in silence.
        if was_clear and not overthrown and self.challenger_trials < self.reign:
            return NO_ARM
        self.arm, self.reign, self.leads[leader] = leader, self.challenger_trials, 0.0
        return previous if overthrown else NO_ARM
