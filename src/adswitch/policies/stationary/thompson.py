"""Thompson sampling."""

import numpy as np

from adswitch.arms import Arms
from adswitch.compiled import Floats
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState


class ThompsonState(PolicyState):
    successes: Floats
    failures: Floats

    def __init__(self, arms: int) -> None:
        self.successes, self.failures = np.zeros((2, arms))

    def choose(self) -> int:
        best, highest = 0, -1.0
        for arm in range(self.arms):
            draw = self.random.beta(1 + self.successes[arm], 1 + self.failures[arm])
            if draw > highest:
                best, highest = arm, draw
        return best

    def update(self, arm: int, reward: float) -> None:
        # A coin flip turns an amount into the click that a Beta posterior describes.
        click = self.random.uniform() < reward
        self.successes[arm] += click
        self.failures[arm] += not click


class Thompson(Policy):
    """Plays the highest draw from each arm's Beta(1 + clicks, 1 + misses).

    A fractional reward counts as a click with that probability (Thompson 1933; Agrawal and Goyal 2012).

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.

    >>> policy = Thompson(["red", "blue"], seed=1)
    >>> for _ in range(50):
    ...     policy.update("red", 0)
    ...     policy.update("blue", 1)
    >>> policy.choose()
    'blue'
    """

    name = "thompson"

    def __init__(self, arms: Arms, *, horizon: int | None = None, seed: int | None = None) -> None:
        super().__init__(arms, horizon, seed)
        self._start(ThompsonState(len(self.arms)))
