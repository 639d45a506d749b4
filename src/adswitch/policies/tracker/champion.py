"""Say when the best arm has changed: when a lead has clearly reversed. Leads are on the arcsine scale."""

import math

import numpy as np

from adswitch.compiled import Floats, State, kernel, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.beliefs import Beliefs, separation
from adswitch.policies.tracker.model import Model

# In standard errors. Tracker stops testing an arm at about 2, so the leads cannot be asked to be clearer.
OLD_LEAD = 0.7
NEW_LEAD = 1.3
TURN = 2.5
PROVEN = 3.5  # A lead that rests on an old estimate may be a fall of all arms: new trials must bear it out.
# While the arms may be moving together, estimates from different times mislead, and this much more is asked.
CAUTION = 0.6
UNSHARED = 0.02  # Below this chance of a shared level, such estimates count as an old lead too.


@kernel
def _believed_lead(beliefs: Beliefs, arm: int, other: int) -> tuple[float, float]:
    lead = separation(beliefs.means[arm], beliefs.means[other])
    return lead, (beliefs.pace(arm) + beliefs.pace(other)) / 4


class Leads(State):
    """The champion's clearest lead over each arm."""

    leads: Floats
    variances: Floats

    def __init__(self, arms: int) -> None:
        self.leads, self.variances = np.zeros(arms), np.ones(arms)

    def score(self, arm: int) -> float:
        return float(self.leads[arm]) / math.sqrt(self.variances[arm])

    def note(self, arm: int, lead: float, variance: float) -> None:
        if lead > 0 and lead * lead * self.variances[arm] > self.leads[arm] ** 2 * variance:
            self.leads[arm], self.variances[arm] = lead, variance

    def reversal(self, arm: int, lead: float, variance: float) -> float:
        """Above 1 if `arm`, with this lead over the champion, has clearly turned the record round."""
        turn = (lead + self.leads[arm]) / math.sqrt(variance + self.variances[arm])
        return min(self.score(arm) / OLD_LEAD, lead / math.sqrt(variance) / NEW_LEAD, float(turn) / TURN)


class Champion(State):
    arm: int
    reign: float  # its trials as the leader
    challenger: int
    challenger_trials: float  # since it took the lead
    # Against each arm, from trials of both in the same review, so that a shared level cancels:
    margins: Floats  # the lead, times its precision
    precisions: Floats
    side_by_side: Leads
    believed: Leads  # by the view in which each arm has a rate of its own

    def __init__(self, arms: int) -> None:
        self.margins, self.precisions = np.zeros((2, arms))
        self.side_by_side, self.believed = Leads(arms), Leads(arms)

    @outlined
    def compare(self, model: Model, trials: Floats, wins: Floats, worth: Floats) -> None:
        """Take in a review's counts, once the model has."""
        holder = self.arm
        for arm in range(len(trials)):
            edge, doubt, _ = model.order_edge(holder, arm)
            if arm != holder and trials[arm] and trials[holder]:
                rate = (model.means[holder] + model.means[arm]) / 2
                difference = wins[holder] / trials[holder] - wins[arm] / trials[arm]
                precision = 4 / (1 / (worth[holder] * trials[holder]) + 1 / (worth[arm] * trials[arm]))
                self.margins[arm] += precision * difference / (2 * math.sqrt(rate * (1 - rate)))
                self.precisions[arm] += precision
                lead, variance = self.margins[arm] / self.precisions[arm], 1 / self.precisions[arm]
                self.side_by_side.note(arm, lead + edge, variance + doubt)
            lead, variance = _believed_lead(model.own, holder, arm)
            self.believed.note(arm, lead + edge, variance + doubt)

    @outlined
    def defend(self, model: Model, leader: int, trials: float) -> int:
        """Return the old champion if `leader`, which has just had `trials`, has overthrown it."""
        self.challenger_trials = trials + (self.challenger_trials if leader == self.challenger else 0.0)
        self.challenger, previous = leader, self.arm
        if leader == previous:
            self.reign += trials
            return NO_ARM
        own, own_variance = _believed_lead(model.own, leader, previous)
        relative, relative_variance = _believed_lead(model.duels, leader, previous)
        rate = (model.own.means[leader] + model.own.means[previous]) / 2
        duels_per_trial = 4 * rate * (1 - rate)
        relative *= math.sqrt(duels_per_trial)
        relative_variance *= duels_per_trial
        lead = own + model.shared * (relative - own)
        variance = own_variance + model.shared * (relative_variance - own_variance)
        variance += model.shared * (1 - model.shared) * (relative - own) ** 2
        edge, doubt, stretch = model.order_edge(leader, previous)
        # However unlikely a shared level seems, a lead over a stale estimate needs the duels' consent.
        fresh = model.recent_trials[previous] > model.recent_trials[leader] / 10
        agreed = fresh or relative + edge > (lead + edge) / 4
        lead, own, variance, own_variance = lead + edge, own + edge, variance + doubt, own_variance + doubt
        reversal, old = self.side_by_side.reversal(leader, lead, variance), self.side_by_side.score(leader)
        if model.shared < UNSHARED:
            reversal = max(reversal, self.believed.reversal(leader, own, own_variance))
        noise = 1 + 4 * stretch * model.order_noise / rate
        proven = 2 * lead * math.sqrt(self.challenger_trials / noise) > PROVEN
        overthrown = agreed and proven and reversal > 1 + CAUTION * math.sqrt(model.shared)
        # A champion that was never clear, or that is outlasted with no turn to be seen, goes in silence.
        was_clear = max(old, self.believed.score(leader)) > OLD_LEAD
        if was_clear and not overthrown and self.challenger_trials < self.reign:
            return NO_ARM
        self.arm, self.reign = leader, self.challenger_trials
        self.margins[leader] = self.precisions[leader] = 0.0
        self.side_by_side.leads[leader] = self.believed.leads[leader] = 0.0
        return previous if overthrown else NO_ARM
