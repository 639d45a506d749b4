"""Median elimination (Even-Dar, Mannor and Mansour, 2006)."""

from adswitch.arms import Arms
from adswitch.policies.identification.elimination import Elimination
from adswitch.policies.identification.identifier import DEFAULT_DELTA
from adswitch.stats.sample_sizes import median_elimination_phases


class MedianElimination(Elimination):
    """Drops the worse half of the arms after each phase, so that its cost per arm has no ln K.

    `epsilon`, `gap` and `delta` promise what they do for `Naive`, which is far cheaper at any real K.

    >>> MedianElimination(10, epsilon=0.1, delta=0.05).planned_pulls
    1486689
    """

    name = "median-elimination"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        epsilon: float | None = None,
        gap: float | None = None,
        delta: float = DEFAULT_DELTA,
        budget: int | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, delta, budget, epsilon=epsilon, gap=gap)
        self._tolerate(epsilon, gap)
        self._schedule(median_elimination_phases(len(self.arms), self.epsilon, self.delta))
