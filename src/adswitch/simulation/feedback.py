"""When a simulated policy gets its rewards."""

import numpy as np

from adswitch.compiled import Floats, Ints, State
from adswitch.policies.state import PolicyState


class Feedback(State):
    """At once."""

    def take(self, policy: PolicyState, arm: int, reward: float) -> None:
        policy.learn(arm, reward)

    def deliver(self, policy: PolicyState) -> None:
        pass


class LateFeedback(Feedback):
    """After every `batch` rounds, all rewards that are at least `delay` rounds old."""

    delay: int
    batch: int
    taken: int
    due: int
    delivered: int
    arms: Ints  # a ring whose length is a power of two, as is `rewards`
    rewards: Floats

    def __init__(self, delay: int, batch: int, horizon: int) -> None:
        self.delay, self.batch = delay, batch
        length = 1 << min(delay + batch, horizon).bit_length()
        self.arms, self.rewards = np.zeros(length, np.int64), np.zeros(length)

    def take(self, policy: PolicyState, arm: int, reward: float) -> None:
        slot = self.taken & (len(self.arms) - 1)
        self.arms[slot], self.rewards[slot] = arm, reward
        self.taken += 1
        if self.taken % self.batch == 0:
            self.due = self.taken - self.delay

    def deliver(self, policy: PolicyState) -> None:
        while self.delivered < self.due and not policy.signals:
            slot = self.delivered & (len(self.arms) - 1)
            policy.learn(int(self.arms[slot]), float(self.rewards[slot]))
            self.delivered += 1
