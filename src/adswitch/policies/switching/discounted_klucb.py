"""Discounted UCB (Kocsis and Szepesvári 2006; Garivier and Moulines 2011), with klUCB's index."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Ints, outlined
from adswitch.policies.policy import Policy
from adswitch.policies.stationary.klucb import KLUCBState
from adswitch.policies.switching.tuning import DEFAULT_CHANGES, checked_changes

LARGEST_UNIT = 1e20
FADED = 1e-100  # pulls that count as none, long before a division by them overflows


class DiscountedKLUCBState(KLUCBState):
    """New pulls count for more instead of old ones for less, so a round disturbs no other arm's tangent."""

    gamma: float
    last_updates: Ints  # An arm's rewards are discounted up to its own last one: its mean is the same.

    def __init__(self, arms: int, gamma: float) -> None:
        super().__init__(arms)
        self.gamma, self.last_updates = gamma, np.zeros(arms, np.int64)

    def _count(self, arm: int) -> None:
        self.indices.rounds = self.gamma * self.indices.rounds + 1
        self.indices.unit /= self.gamma
        self.pulls[arm] += self.indices.unit
        if self.indices.unit > LARGEST_UNIT:
            self._rescale()

    def _record(self, arm: int, reward: float) -> None:
        discount = math.pow(self.gamma, float(self.updates - self.last_updates[arm]))
        self.last_updates[arm] = self.updates
        self.rewarded[arm] = discount * self.rewarded[arm] + 1
        self.totals[arm] = discount * self.totals[arm] + reward

    @outlined
    def _rescale(self) -> None:
        for arm in range(self.arms):
            pulls = self.pulls[arm] / self.indices.unit
            self.pulls[arm] = pulls if pulls > FADED else 0.0
            self._renew_index(arm)
        self.indices.unit = 1.0


class DiscountedKLUCB(Policy):
    """klUCB whose counts and sums shrink in each round. Its level is ln(all pulls).

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        changes: How many changes you expect.
        gamma: The factor per round, by default 1 - √(`changes` / T) / 4.

    >>> policy = DiscountedKLUCB(["red", "blue"], seed=1, gamma=0.95)
    >>> for arm, reward in [("blue", 0.1)] * 1000 + [("red", 0.5), ("blue", 0.8)] * 50:
    ...     policy.update(arm, reward)
    >>> policy.choose()
    'blue'
    """

    name = "discounted-klucb"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        changes: float = DEFAULT_CHANGES,
        gamma: float | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, changes=changes, gamma=gamma)
        changes = checked_changes(changes)
        if gamma is None:
            gamma = 1 - math.sqrt(min(changes / self._needed_horizon(), 1)) / 4
        self._start(DiscountedKLUCBState(len(self.arms), checks.number("gamma", gamma, 0.01, 1)))
