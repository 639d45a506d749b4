"""Successive elimination."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats, Ints
from adswitch.policies.policy import Policy
from adswitch.policies.state import ScheduledState
from adswitch.stats.radius import radius


class SuccessiveEliminationState(ScheduledState):
    log_horizon: float
    variance: float
    active: Ints  # The first `survivors` entries, in order.
    survivors: int
    turn: int  # position in `active` of the next choice
    phase: int  # counted from 1
    rewarded: int  # active arms whose reward of this phase is in
    dropped: Ints
    totals: Floats

    def __init__(self, arms: int, horizon: int, variance: float) -> None:
        self.log_horizon, self.variance = math.log(horizon), variance
        self.active, self.survivors, self.phase = np.arange(arms), arms, 1
        self.dropped, self.totals = np.zeros(arms, np.int64), np.zeros(arms)

    def choose(self) -> int:
        arm = self.active[self.turn]
        self.turn = self.turn + 1 if self.turn + 1 < self.survivors else 0
        return int(arm)

    def expects(self, arm: int) -> bool:
        return self.updates < self.choices and (self.dropped[arm] == 1 or arm == self.active[self.rewarded])

    def update(self, arm: int, reward: float) -> None:
        if self.survivors == 1 or self.dropped[arm] == 1:
            return
        self.totals[arm] += reward
        self.rewarded += 1
        if self.rewarded == self.survivors:
            self._eliminate()
            self.phase, self.rewarded = self.phase + 1, 0

    def _eliminate(self) -> None:
        width = radius(self.phase, self.log_horizon, self.variance)
        highest = 0.0
        for position in range(self.survivors):
            highest = max(highest, self.totals[self.active[position]])
        kept, turn = 0, 0
        for position in range(self.survivors):
            arm = self.active[position]
            if self.totals[arm] / self.phase + width < highest / self.phase - width:
                self.dropped[arm] = 1
            else:
                self.active[kept] = arm
                kept += 1
                turn += position < self.turn
        self.survivors, self.turn = kept, turn if turn < kept else 0


class SuccessiveElimination(Policy):
    """Pulls the active arms in turn, and drops those whose interval lies below another's.

    The intervals are mean ± √(8 `variance` ln T / pulls) (Even-Dar, Mannor and Mansour, 2006).

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect.
        seed: Makes the choices repeatable.
        variance: The sub-Gaussian parameter of a reward. 0.25 is right for any reward from 0 to 1; textbooks
            often use 1.

    >>> policy = SuccessiveElimination(["good", "poor"], horizon=10_000)
    >>> played = []
    >>> for _ in range(10_000):
    ...     played.append(policy.choose())
    ...     policy.update(played[-1], 0.9 if played[-1] == "good" else 0.1)
    >>> played.count("poor")
    116
    """

    name = "successive-elimination"
    deterministic = True

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, variance: float = 0.25
    ) -> None:
        super().__init__(arms, horizon, seed, variance=variance)
        variance = checks.positive("variance", variance)
        self._start(SuccessiveEliminationState(len(self.arms), self._needed_horizon(), variance))
