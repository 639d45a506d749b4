"""klUCB, on which most of the switching baselines build.

The published rules assume that each reward arrives before the next choice. These additions change nothing in
that case, and otherwise keep a policy from giving a whole batch to one arm by accident:

- An index counts a pull from the moment of the choice. While an arm awaits rewards, its mean includes one
  extra reward of 0, so that neither a lucky first click nor a lack of rewards holds its index at 1.
- Windows and discounts age the pulls with each choice, and the means with each reward. So evidence does not
  fade during a wait.
- A restart keeps the pending choices, which were made after the reward that showed the change.
- An update without a choice counts as a pull too.
"""

import numpy as np

from adswitch.arms import Arms
from adswitch.compiled import Floats, Ints
from adswitch.policies.policy import Policy
from adswitch.policies.restarting import RestartableState
from adswitch.stats.kl_indices import KLIndices


class KLUCBState(RestartableState):
    """Pulls follow the choices and means follow the rewards: see `_count` and `_record`."""

    own_clocks: bool  # An arm's level is ln(rounds since its restart), not ln(all pulls remembered).
    indices: KLIndices
    pulls: Floats
    pending: Ints
    rewarded: Floats
    totals: Floats

    def __init__(self, arms: int, own_clocks: bool = False) -> None:
        self.own_clocks, self.indices = own_clocks, KLIndices(arms)
        self.pulls, self.rewarded, self.totals = np.zeros((3, arms))
        self.pending = np.zeros(arms, np.int64)

    def choose(self) -> int:
        arm = self.indices.draw(self.random)
        self.probability = 1 / self.indices.ties
        self.impose(arm)
        return arm

    def chance(self, arm: int) -> float:
        return self.indices.chance(arm)

    def impose(self, arm: int) -> None:
        self.pending[arm] += 1
        self._count(arm)
        self._renew_index(arm)

    def update(self, arm: int, reward: float) -> None:
        if self.pending[arm]:
            self.pending[arm] -= 1
        else:
            self._count(arm)
        self._record(arm, reward)
        self._renew_index(arm)

    def favourite(self) -> int:
        most = 0
        for arm in range(self.arms):
            if self.rewarded[arm] > self.rewarded[most]:
                most = arm
        return most

    def forget(self, arm: int) -> None:
        if self.own_clocks:
            self.indices.starts[arm] = self.indices.rounds
            for waiting in self.pending:
                self.indices.starts[arm] -= waiting
        else:
            self.indices.rounds -= self.rewarded[arm]
        # Pending choices came after the reward that showed the change, so they stay.
        self.pulls[arm], self.rewarded[arm], self.totals[arm] = self.pending[arm], 0.0, 0.0
        self._renew_index(arm)

    def _count(self, arm: int) -> None:
        self.pulls[arm] += 1
        self.indices.rounds += 1

    def _record(self, arm: int, reward: float) -> None:
        self.rewarded[arm] += 1
        self.totals[arm] += reward

    def _renew_index(self, arm: int) -> None:
        # An arm that waits gets one reward of 0 on account. A mean of 1, or none, would otherwise keep its
        # index at 1, and all the traffic on it, for as long as the wait lasts.
        samples = self.rewarded[arm] + (self.pending[arm] > 0)
        self.indices.set(arm, self.pulls[arm], self.totals[arm] / max(samples, 1.0))


class KLUCB(Policy):
    """Plays the arm with the largest q for which pulls · kl(mean, q) ≤ ln(rounds played).

    This is the index of Garivier and Cappé (2011), where kl is the divergence between two coins. Arms with no
    pull go first, and ties are broken at random.

    Args:
        arms: Their names, or a count.
        horizon: Not needed.
        seed: Makes the choices repeatable.

    >>> policy = KLUCB(["good", "poor"], seed=1)
    >>> played = []
    >>> for _ in range(10_000):
    ...     played.append(policy.choose())
    ...     policy.update(played[-1], 0.9 if played[-1] == "good" else 0.1)
    >>> played.count("poor")
    5
    """

    name = "klucb"

    def __init__(self, arms: Arms, *, horizon: int | None = None, seed: int | None = None) -> None:
        super().__init__(arms, horizon, seed)
        self._start(KLUCBState(len(self.arms)))
