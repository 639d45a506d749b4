"""Discounted Thompson sampling (Raj and Kalyani 2017)."""

from adswitch import checks
from adswitch.arms import Arms
from adswitch.policies.policy import Policy
from adswitch.policies.stationary.thompson import ThompsonState

FADED = 1e-100  # Counts stop here, because arithmetic on subnormal numbers is slow.


class DiscountedThompsonState(ThompsonState):
    gamma: float

    def __init__(self, arms: int, gamma: float) -> None:
        super().__init__(arms)
        self.gamma = gamma

    def update(self, arm: int, reward: float) -> None:
        gamma, successes, failures = self.gamma, self.successes, self.failures
        for other in range(self.arms):
            successes[other] = max(gamma * successes[other], FADED)
            failures[other] = max(gamma * failures[other], FADED)
        click = self.random.uniform() < reward
        successes[arm] += click
        failures[arm] += not click


class DiscountedThompson(Policy):
    """Thompson sampling in which each reward first shrinks all successes and failures.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        gamma: The factor per reward. The default is a memory of about 3,300 rounds.

    >>> policy = DiscountedThompson(["red", "blue"], seed=1, gamma=0.99)
    >>> for winner in ["red"] * 5000 + ["blue"] * 500:
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == winner)
    >>> policy.choose()
    'blue'
    """

    name = "discounted-thompson"

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, gamma: float = 0.9997
    ) -> None:
        super().__init__(arms, horizon, seed, gamma=gamma)
        self._start(DiscountedThompsonState(len(self.arms), checks.positive("gamma", gamma, high=1)))
