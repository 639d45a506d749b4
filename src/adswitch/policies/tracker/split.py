"""Divide the traffic between the leader and the arms that may yet beat it."""

import math

import numpy as np

from adswitch.compiled import Floats, Ints, State, outlined
from adswitch.policies.tracker import constants
from adswitch.policies.tracker.beliefs import separation
from adswitch.policies.tracker.model import Model


class Split(State):
    """Over the first `size` of `members`; the other arrays are by position in it."""

    members: Ints
    size: int
    lead: int  # the leader's position
    chances: Floats
    ends: Floats  # running sum of the chances
    paces: Floats  # how far one trial can move what is believed

    def __init__(self, arms: int) -> None:
        self.members, self.size = np.arange(arms), arms
        self.chances, self.paces = np.full(arms, 1 / arms), np.ones(arms)
        self.ends = np.cumsum(self.chances)

    @outlined
    def divide(self, model: Model, size: int, lag: float) -> None:
        """`lag` is how many choices will be made before the effect of this split is known."""
        self.size, self.lead = size, 0
        for position in range(size):
            if model.means[self.members[position]] > model.means[self.members[self.lead]]:
                self.lead = position
        leader, total = self.members[self.lead], 0.0
        lead = model.means[leader]
        for position in range(size):
            arm, weight = self.members[position], 1.0
            pace = model.own.variances[arm] / (lead * (1 - lead))
            if model.means[arm] < lead:
                promise, pace = model.promise(arm, leader)
                weight = constants.EXPLORATION * promise / max(separation(lead, model.means[arm]), 1e-12)
                # Trials in flight will settle part of the question: w = weight / (1 + w × lag × pace).
                weight *= 2 / (1 + math.sqrt(1 + 4 * constants.LAG_CAUTION * weight * lag * pace))
            self.chances[position], self.paces[position] = min(weight, 1.0), pace
            total += self.chances[position]
        end = 0.0
        for position in range(size):
            self.chances[position] /= total
            self.ends[position] = end = end + self.chances[position]

    def position_at(self, uniform: float) -> int:
        if self.ends[self.lead] - self.chances[self.lead] <= uniform < self.ends[self.lead]:
            return self.lead
        low, high = 0, self.size - 1
        while low < high:
            middle = (low + high) >> 1
            if uniform < self.ends[middle]:
                high = middle
            else:
                low = middle + 1
        return low
