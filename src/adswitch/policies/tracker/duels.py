"""How each arm fares against one of them, the anchor, at the same time. A level that all share cancels.

An arm's rate here is its chance of winning a duel: of two trials, one of it and one of the anchor, of which
just one was rewarded. The odds of that are the two arms' odds ratio (Mantel and Haenszel).
"""

import math

from adswitch.compiled import kernel, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.beliefs import Beliefs
from adswitch.policies.tracker.hypotheses import COUNT, KINDS

CERTAIN = 1e-13  # the variance of the anchor's chance against itself
WIDEST_ODDS = 1e-9


@kernel
def scaled(rate: float, duel: float) -> float:
    """The rate of an arm that wins this share of its duels against an arm with `rate`."""
    return rate * duel / (rate * duel + (1 - rate) * (1 - duel))


@kernel
def spread(rate: float) -> float:
    return rate * (1 - rate)


class Duels(Beliefs):
    anchor: int

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.anchor = NO_ARM

    def log_odds_variance(self, arm: int) -> float:
        return float(self.variances[arm] / spread(self.means[arm]) ** 2)

    @outlined
    def move_anchor(self, new: int) -> None:
        """Restate all beliefs against `new`. Nothing can be surer than how the two anchors compare."""
        old, known = self.anchor, self.hypotheses
        lead, doubt = math.log(self.means[new] / (1 - self.means[new])), self.log_odds_variance(new)
        # A new anchor is often ahead by luck. If that counted, two close arms that take turns would push
        # all others down at each turn.
        shift = 1 / (1 + math.exp(min(lead, max(lead - math.sqrt(doubt), 0.0))))
        for arm in range(len(self.means) if old != NO_ARM else 0):
            if arm == new:
                continue
            source = new if arm == old else arm
            for h in range(COUNT):
                mean = known.means[source, h]
                variance = max(known.variances[source, h] / spread(mean) ** 2, doubt * (arm != old))
                mean = min(max(1 - mean if arm == old else scaled(mean, shift), WIDEST_ODDS), 1 - WIDEST_ODDS)
                known.place(arm, h, known.weights[source, h], mean, variance * spread(mean) ** 2)
                for kind in range(KINDS):
                    known.changes[arm, kind, h] = known.changes[source, kind, h]
            for kind in range(KINDS):
                self.marks[arm, kind] = self.marks[source, kind]
            self.summarise(arm)
        self.anchor = new
        self.believe(new, 0.5, CERTAIN)

    @outlined
    def believe(self, arm: int, mean: float, variance: float) -> None:
        """Drop all of the arm's hypotheses for one."""
        for h in range(COUNT):
            self.hypotheses.place(arm, h, 1.0 * (h == 0), mean, variance)
        self.summarise(arm)

    def hold_anchor(self) -> None:
        """Against itself it cannot change."""
        for kind in range(KINDS):
            self.marks[self.anchor, kind] = self.clock[kind]
