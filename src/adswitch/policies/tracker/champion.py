"""Say when the best arm has changed: when a lead has clearly reversed. Leads are on the arcsine scale."""

import math

import numpy as np

from adswitch.compiled import Floats, State, kernel, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.beliefs import Beliefs, separation
from adswitch.policies.tracker.model import Model

# In standard errors. Tracker stops testing an arm at about 2, so the leads cannot be asked to be clearer.
OLD_LEAD = 0.7
NEW_LEAD = 1.2
TURN = 2.2
PROVEN = 3.5  # A lead that rests on an old estimate may be a fall of all arms: new trials must bear it out.
# While the arms may be moving together, estimates from different times mislead, and this much more is asked.
CAUTION = 1.4


@kernel
def _believed_lead(beliefs: Beliefs, arm: int, other: int) -> tuple[float, float]:
    first, second = beliefs.means[arm], beliefs.means[other]
    paces = beliefs.variances[arm] / (first * (1 - first)) + beliefs.variances[other] / (
        second * (1 - second)
    )
    return separation(first, second), paces / 4


class Champion(State):
    arm: int
    reign: float  # its trials as the leader
    challenger: int
    challenger_trials: float  # since it took the lead
    # Against each arm, from trials of both in the same review, so that a shared level cancels:
    margins: Floats  # the lead, times its precision
    precisions: Floats
    # The lead when it was clearest.
    best_leads: Floats
    best_variances: Floats

    def __init__(self, arms: int) -> None:
        self.margins, self.precisions, self.best_leads = np.zeros((3, arms))
        self.best_variances = np.ones(arms)

    @outlined
    def compare(self, model: Model, trials: Floats, wins: Floats, worth: Floats) -> None:
        """Take in a review's counts, once the model has."""
        holder = self.arm
        for arm in range(len(trials)):
            if arm != holder and trials[arm] and trials[holder]:
                rate = (model.means[holder] + model.means[arm]) / 2
                difference = wins[holder] / trials[holder] - wins[arm] / trials[arm]
                precision = 4 / (1 / (worth[holder] * trials[holder]) + 1 / (worth[arm] * trials[arm]))
                self.margins[arm] += precision * difference / (2 * math.sqrt(rate * (1 - rate)))
                self.precisions[arm] += precision
                if self.margins[arm] / math.sqrt(self.precisions[arm]) > self._best_score(arm):
                    self.best_variances[arm] = 1 / self.precisions[arm]
                    self.best_leads[arm] = self.margins[arm] / self.precisions[arm]

    @outlined
    def defend(self, model: Model, leader: int, trials: float) -> int:
        """Return the old champion if `leader`, which has just had `trials`, has overthrown it."""
        self.challenger_trials = self.challenger_trials + trials if leader == self.challenger else 0.0
        self.challenger, previous = leader, self.arm
        if leader == previous:
            self.reign += trials
            return NO_ARM
        own, own_variance = _believed_lead(model.own, leader, previous)
        relative, relative_variance = _believed_lead(model.relative, leader, previous)
        lead = own + model.shared * (relative - own)
        variance = own_variance + model.shared * (relative_variance - own_variance)
        variance += model.shared * (1 - model.shared) * (relative - own) ** 2
        old, new = self._best_score(leader), lead / math.sqrt(variance)
        turn = (lead + self.best_leads[leader]) / math.sqrt(variance + self.best_variances[leader])
        overthrown = min(old / OLD_LEAD, new / NEW_LEAD, turn / TURN) > 1 + CAUTION * math.sqrt(model.shared)
        proven = 2 * lead * math.sqrt(self.challenger_trials) > PROVEN
        overthrown &= proven
        # A champion that was never clear, or that is outlasted with no turn to be seen, goes in silence.
        if old > OLD_LEAD and not overthrown and self.challenger_trials < self.reign:
            return NO_ARM
        self.arm, self.reign = leader, self.challenger_trials
        self.margins[leader] = self.precisions[leader] = self.best_leads[leader] = 0.0
        return previous if overthrown else NO_ARM

    def _best_score(self, arm: int) -> float:
        return float(self.best_leads[arm]) / math.sqrt(self.best_variances[arm])
