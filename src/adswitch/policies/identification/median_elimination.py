"""Median elimination (Even-Dar, Mannor and Mansour, 2006)."""

from adswitch.arms import Arms
from adswitch.policies.identification.elimination import Elimination
from adswitch.policies.identification.identifier import DEFAULT_DELTA
from adswitch.stats.sample_sizes import median_elimination_phases


class MedianElimination(Elimination):
    """Drops the worse half of the arms after each phase, so that its cost per arm has no ln K.

    It starts with ε/4 and δ/2. A phase pulls each arm ⌈4 ln(3/δ) / ε²⌉ times and keeps the better half,
    rounded up; keeping all at or above the median would never end on ties. It then multiplies ε by 3/4 and
    halves δ. `Naive` is far cheaper at any real K.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        epsilon: The answer is less than this below the best arm; 0.05 by default.
        gap: In place of `epsilon`, if all other arms are known to trail by this much. The answer is then the
            best arm.
        delta: The largest chance of a wrong answer.
        budget: Give up after this many pulls.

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
