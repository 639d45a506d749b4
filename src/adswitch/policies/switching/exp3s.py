"""EXP3.S (Auer, Cesa-Bianchi, Freund and Schapire 2002)."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState
from adswitch.policies.switching.tuning import DEFAULT_CHANGES, checked_changes


class Exp3SState(PolicyState):
    gamma: float
    shared: float  # the weight that each round adds, over all arms
    weights: Floats  # They sum to 1.
    pending: Floats
    owed: Floats  # the sum of 1 / probability over an arm's pending choices

    def __init__(self, arms: int, gamma: float, alpha: float) -> None:
        self.gamma, self.shared, self.weights = gamma, math.e * alpha, np.full(arms, 1 / arms)
        self.pending, self.owed = np.zeros((2, arms))

    def choose(self) -> int:
        arm, draw = 0, self.random.uniform()
        for other in range(self.arms - 1):
            draw -= self.chance(other)
            arm += int(draw >= 0)
        self.probability = self.chance(arm)
        self.pending[arm] += 1
        self.owed[arm] += 1 / self.probability
        return arm

    def chance(self, arm: int) -> float:
        return float((1 - self.gamma) * self.weights[arm] + self.gamma / self.arms)

    def update(self, arm: int, reward: float) -> None:
        # An arm's pending choices share their importance evenly, so no lag needs a queue.
        if self.pending[arm]:
            importance = self.owed[arm] / self.pending[arm]
            self.owed[arm] -= importance
            self.pending[arm] -= 1
        else:
            importance = 1 / self.chance(arm)
        weights = self.weights
        gain = weights[arm] * (math.exp(self.gamma * reward * importance / self.arms) - 1)
        weights[arm] += gain
        portion, scale = self.shared / self.arms, 1 / (1 + gain + self.shared)
        for other in range(self.arms):
            weights[other] = (weights[other] + portion) * scale


class Exp3S(Policy):
    """Exponential weights that are mixed in each round, so that they can follow a change.

    An arm of weight w is played with probability p = (1 − `gamma`) w + `gamma` / K, and its reward r
    multiplies w by exp(`gamma` r / (K p)). A late reward takes the mean of 1 / p over the arm's pending
    choices.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        changes: How many changes you expect.
        gamma: The share of uniform play. By default √(K (`changes` ln(K T) + e) / ((e - 1) T)), at most 1.
        alpha: Every weight gains e `alpha` / K in each round. By default 1 / T.

    >>> policy = Exp3S(["red", "blue"], horizon=10_000, seed=1, gamma=0.2)
    >>> for winner in ["red"] * 5000 + ["blue"] * 500:
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == winner)
    >>> round(policy.probabilities()["blue"], 2)
    0.9
    """

    name = "exp3s"

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        changes: float = DEFAULT_CHANGES,
        gamma: float | None = None,
        alpha: float | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, changes=changes, gamma=gamma, alpha=alpha)
        count, changes = len(self.arms), checked_changes(changes)
        if gamma is None:
            rounds = self._needed_horizon()
            hardness = count * (changes * math.log(count * rounds) + math.e)
            gamma = min(math.sqrt(hardness / ((math.e - 1) * rounds)), 1.0)
        if alpha is None:
            alpha = 1 / self._needed_horizon()
        self._start(
            Exp3SState(
                count, checks.positive("gamma", gamma, high=1), checks.positive("alpha", alpha, high=1)
            )
        )
