"""Follow the leader."""

import numpy as np

from adswitch.arms import Arms
from adswitch.compiled import Floats
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState, Truth


class FollowTheLeaderState(PolicyState):
    totals: Floats
    on_offer: Floats  # what each arm pays in this round

    def __init__(self, arms: int) -> None:
        self.totals, self.on_offer = np.zeros((2, arms))

    def peek(self, truth: Truth) -> None:
        for arm in range(self.arms):
            self.on_offer[arm] = truth.sample(arm)

    def choose(self) -> int:
        return int(np.argmax(self.totals))

    def update(self, arm: int, reward: float) -> None:
        self.on_offer[arm] = reward
        for other in range(self.arms):
            self.totals[other] += self.on_offer[other]


class FollowTheLeader(Policy):
    """Plays the highest running mean. It sees every arm's reward in every round, so it is for simulation
    only.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.

    >>> import adswitch
    >>> scenario = adswitch.Scenario([0.25, 0.75], horizon=1000, rewards="constant")
    >>> adswitch.simulate(scenario, ["follow-the-leader"], runs=1)["follow-the-leader"].regret
    array([0.5])
    """

    name = "follow-the-leader"
    deterministic = True
    simulation_only = True

    def __init__(self, arms: Arms, *, horizon: int | None = None, seed: int | None = None) -> None:
        super().__init__(arms, horizon, seed)
        self._start(FollowTheLeaderState(len(self.arms)))
