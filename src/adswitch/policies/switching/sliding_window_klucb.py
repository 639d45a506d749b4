"""Sliding-window UCB (Garivier and Moulines 2011), with klUCB's index."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats, Ints
from adswitch.policies.policy import Policy
from adswitch.policies.stationary.klucb import KLUCBState
from adswitch.policies.switching.tuning import DEFAULT_CHANGES, MOST_REMEMBERED, checked_changes


class SlidingWindowKLUCBState(KLUCBState):
    """The last choices and the last rewards each have a ring; they differ while updates lag."""

    window: int
    counted: int
    chosen_arms: Ints
    rewarded_arms: Ints
    rewards: Floats
    rounder: float

    def __init__(self, arms: int, window: int) -> None:
        super().__init__(arms)
        self.window, self.rounder = window, 2.0 ** window.bit_length()
        self.chosen_arms, self.rewarded_arms = np.zeros((2, window), np.int64)
        self.rewards = np.zeros(window)

    def _count(self, arm: int) -> None:
        slot = self.counted % self.window
        self.pulls[arm] += 1
        if self.counted < self.window:
            self.indices.rounds += 1
        else:
            leaving = self.chosen_arms[slot]
            self.pulls[leaving] -= 1
            self._renew_index(leaving)
        self.chosen_arms[slot] = arm
        self.counted += 1

    def _record(self, arm: int, reward: float) -> None:
        slot = self.updates % self.window
        if self.updates >= self.window:
            leaving = self.rewarded_arms[slot]
            self.rewarded[leaving] -= 1
            self.totals[leaving] -= self.rewards[slot]
            self._renew_index(leaving)
        # Without the bits that a full window's sum cannot hold, a reward leaves no trace when it goes.
        reward = (reward + self.rounder) - self.rounder
        self.rewarded_arms[slot], self.rewards[slot] = arm, reward
        self.rewarded[arm] += 1
        self.totals[arm] += reward


class SlidingWindowKLUCB(Policy):
    """klUCB on the latest rounds only.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect. Only the defaults need it.
        seed: Makes the choices repeatable.
        changes: How many changes you expect.
        window: How many rounds, up to 10⁸. By default ⌈2 √(T ln T / `changes`)⌉.

    >>> policy = SlidingWindowKLUCB(["red", "blue"], seed=1, window=100)
    >>> for arm, reward in [("blue", 0.1)] * 1000 + [("red", 0.5), ("blue", 0.8)] * 50:
    ...     policy.update(arm, reward)
    >>> policy.choose()
    'blue'
    """

    name = "sliding-window-klucb"
    keeps_history = True

    def __init__(
        self,
        arms: Arms,
        *,
        horizon: int | None = None,
        seed: int | None = None,
        changes: float = DEFAULT_CHANGES,
        window: int | None = None,
    ) -> None:
        super().__init__(arms, horizon, seed, changes=changes, window=window)
        changes = checked_changes(changes)
        if window is None:
            rounds = self._needed_horizon()
            window = math.ceil(2 * math.sqrt(rounds * math.log(rounds) / changes))
        window = checks.whole("window", window, high=MOST_REMEMBERED)
        self._start(SlidingWindowKLUCBState(len(self.arms), window))
