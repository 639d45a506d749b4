"""Divide the traffic between the leader and the arms that may yet beat it."""

import math

import numpy as np

from adswitch.compiled import Floats, Ints, State, kernel, outlined
from adswitch.policies.tracker.beliefs import separation
from adswitch.policies.tracker.constants import Constants
from adswitch.policies.tracker.hypotheses import FRESH
from adswitch.policies.tracker.model import Model

TIE = 1e-12
LEAST_WEIGHT = 1e-12  # Every arm keeps a chance that a uniform draw can resolve.


@kernel
def rival_weight(constants: Constants, odds: float, information: float, renewal: float, lag: float) -> float:
    """A rival's traffic, where the leader's is 1.

    `odds` is what a trial may gain over what it is expected to cost, and less where many arms compete. A
    trial takes `information` off the logarithm of that, and a round without one adds `renewal`.
    """
    balanced = constants.exploration * odds  # Loses about as much by looking as by not looking.
    # A look is due when trials at that rate would settle the doubt faster than it comes back.
    due = balanced * information / renewal
    weight = balanced * due * math.sqrt(due)
    if lag:
        # Until rewards come, order no more trials than will settle it.
        enough = constants.lag_floor * balanced + math.log1p(due) / (
            constants.lag_caution * lag * information
        )
        weight /= 1 + weight / enough
    return weight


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
    def divide(self, model: Model, worth: Floats, size: int, lag: float) -> None:
        """`lag` is how many choices will be made before the effect of this split is known."""
        self.size, self.lead = size, 0
        for position in range(size):
            if model.merit(self.members[position]) > model.merit(self.members[self.lead]):
                self.lead = position
        leader, total = self.members[self.lead], 0.0
        lead, constants = model.means[leader], model.constants
        matching = lag / (lag + constants.batch_age * model.age + 1)
        its_changes = (1 - model.shared) * model.own.hazards[FRESH]
        renewal = constants.age_renewal / (model.age + 10) + constants.leader_renewal * its_changes
        for position in range(size):
            arm, weight = self.members[position], 1.0
            pace = model.own.variances[arm] / (lead * (1 - lead))
            edge, _, stretch = model.order_edge(arm, leader)
            gap = separation(lead, model.means[arm]) - edge
            if gap > TIE:
                gain, pace, growth, chance = model.prospects(arm, leader, lag)
                information, own_renewal = (
                    worth[arm] * (pace + gap * gap / (1 + 4 * stretch * model.order_noise / lead)),
                    renewal + growth,
                )
                weight = rival_weight(
                    constants, gain / (gap * math.sqrt(size)), information, own_renewal, lag
                )
                # A duel needs the leader too, so a rival learns more from each trial at a small share.
                weight /= 1 + constants.duel_patience * model.shared * weight
                weight = min(
                    max(weight, min(2 * matching, 1.0) * chance / (1.001 - chance), LEAST_WEIGHT), 1.0
                )
            self.chances[position], self.paces[position] = weight, worth[arm] * pace
            total += weight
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
