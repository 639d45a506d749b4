"""Naive identification: an A/B test of a fixed size."""

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.identification.elimination import Elimination
from adswitch.policies.identification.identifier import DEFAULT_DELTA
from adswitch.stats.sample_sizes import naive_phases


class Naive(Elimination):
    """Pulls every arm ⌈8 `variance` ln(2K / `delta`) / `epsilon`²⌉ times, and names the best mean.

    With probability 1 - `delta` the answer is less than `epsilon` below the best arm. If all other arms are
    known to trail the best by `gap` or more, give that instead, and the answer is the best arm itself.

    >>> policy = Naive(["good", "poor"], epsilon=0.5)
    >>> while not policy.done:
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == "good")
    >>> policy.best, policy.pulls
    ('good', 72)
    """

    name = "naive"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        epsilon: float | None = None,
        gap: float | None = None,
        delta: float = DEFAULT_DELTA,
        variance: float = 0.25,
        budget: int | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, delta, budget, epsilon=epsilon, gap=gap, variance=variance)
        self._tolerate(epsilon, gap)
        variance = checks.positive("variance", variance, high=1e6)
        self._schedule(naive_phases(len(self.arms), self.epsilon, self.delta, variance))
