"""Uniform play."""

from adswitch.arms import Arms
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState
from adswitch.stats.amounts import Rewards


class UniformState(PolicyState):
    def choose(self) -> int:
        self.probability = 1 / self.arms
        return self.random.below(self.arms)

    def chance(self, arm: int) -> float:
        return 1 / self.arms

    def update(self, arm: int, reward: float) -> None:
        pass


class Uniform(Policy):
    """Plays a random arm and learns nothing, like an A/B test that never ends.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.
        rewards: "click" for rewards from 0 to 1, or "amount" for money.

    >>> Uniform(["red", "blue"]).probabilities()
    {'red': 0.5, 'blue': 0.5}
    """

    name = "uniform"

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, rewards: Rewards = "click"
    ) -> None:
        super().__init__(arms, horizon, seed, **self._taking(rewards))
        self._start(UniformState())
