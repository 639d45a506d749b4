"""Upper confidence bounds."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats
from adswitch.policies.policy import Policy
from adswitch.policies.state import NO_ARM, PolicyState
from adswitch.stats.radius import radius
from adswitch.stats.ranking import Ranking


class UCBState(PolicyState):
    log_horizon: float
    variance: float
    chosen: Floats  # pulls, with those whose reward is pending
    rewarded: Floats
    totals: Floats
    bounds: Ranking
    stale: int  # The last arm chosen; its bound is renewed once, by its update or by the next choice.

    def __init__(self, arms: int, horizon: int, variance: float) -> None:
        self.log_horizon, self.variance = math.log(horizon), variance
        self.chosen, self.rewarded, self.totals = np.zeros((3, arms))
        self.bounds = Ranking(arms, math.inf)
        self.stale = NO_ARM

    def choose(self) -> int:
        if self.stale != NO_ARM:
            self._renew_bound(self.stale)
        self.stale = arm = self.bounds.top()
        self.chosen[arm] += 1
        return arm

    def update(self, arm: int, reward: float) -> None:
        self.rewarded[arm] += 1
        self.totals[arm] += reward
        if arm != self.stale:
            self._renew_bound(arm)

    def _renew_bound(self, arm: int) -> None:
        rewarded = self.rewarded[arm]
        self.chosen[arm] = pulls = max(self.chosen[arm], rewarded)
        # An arm whose rewards are all pending may be perfect.
        mean = self.totals[arm] / rewarded if rewarded else 1.0
        self.bounds.rescore(arm, mean + radius(pulls, self.log_horizon, self.variance))


class UCB(Policy):
    """Plays each arm once, then the highest mean plus √(8 `variance` ln T / pulls).

    This is Auer, Cesa-Bianchi and Fischer (2002), with T in place of the round. The pulls include choices
    that await their reward, an arm with no reward yet has the mean 1, and ties go to the first arm.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect.
        seed: Makes the choices repeatable.
        variance: The sub-Gaussian parameter of a reward. 0.25 is right for any reward from 0 to 1; textbooks
            often use 1.

    >>> policy = UCB(["good", "poor"], horizon=10_000)
    >>> played = []
    >>> for _ in range(10_000):
    ...     played.append(policy.choose())
    ...     policy.update(played[-1], 0.9 if played[-1] == "good" else 0.1)
    >>> played.count("poor")
    26
    """

    name = "ucb"
    deterministic = True

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, variance: float = 0.25
    ) -> None:
        super().__init__(arms, horizon, seed, variance=variance)
        self._start(UCBState(len(self.arms), self._needed_horizon(), checks.positive("variance", variance)))
