"""Naive identification: an A/B test of a fixed size."""

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.identification.elimination import Elimination
from adswitch.policies.identification.identifier import DEFAULT_DELTA
from adswitch.stats.sample_sizes import naive_phases


class Naive(Elimination):
    """Pulls every arm ⌈8 `variance` ln(2K / `delta`) / `epsilon`²⌉ times, and names the best mean.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        epsilon: The answer is less than this below the best arm; 0.05 by default.
        gap: In place of `epsilon`, if all other arms are known to trail by this much. The answer is then the
            best arm.
        delta: The largest chance of a wrong answer.
        variance: The sub-Gaussian parameter of a reward. 0.25 is right for any reward from 0 to 1; textbooks
            often use 1.
        budget: Give up after this many pulls.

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
