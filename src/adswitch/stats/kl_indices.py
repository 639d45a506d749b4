"""Find the largest klUCB index, max{q ≤ 1: pulls · kl(mean, q) ≤ level}, without solving for any.

Indices are compared as x = -ln(1 - q), which keeps apart those that would round to 1. An arm's x is concave
in the level, so any tangent stays above it until the arm's evidence changes. The arm with the highest
tangent is tested at the height of the next one: either its index reaches that far and it has won, or the
test is a step of Newton's method and leaves it a lower tangent.
"""

import math

import numpy as np

from adswitch.compiled import Floats, State, outlined
from adswitch.stats.random import Random

UNPULLED, PERFECT = 1e301, 1e300  # heights that stand for q = 1
UNKNOWN = -1


class KLIndices(State):
    """An arm's level is `unit` · ln(`rounds` - its start). Call `set` for some arm after changing these."""

    rounds: float
    unit: float  # what one pull counts for; it must be 1 if any start is not 0
    starts: Floats
    pulls: Floats
    means: Floats
    # The tangents, against the level of an arm that starts at 0.
    intercepts: Floats
    slopes: Floats
    heights: Floats
    top: int  # an arm with the largest index, or UNKNOWN
    ties: int  # how many arms have the same evidence as that one, itself included

    def __init__(self, arms: int) -> None:
        self.starts, self.pulls, self.slopes, self.heights = np.zeros((4, arms))
        self.means, self.intercepts = np.ones(arms), np.full(arms, UNPULLED)
        self.unit, self.top = 1.0, UNKNOWN

    def set(self, arm: int, pulls: float, mean: float) -> None:
        height = math.inf
        if pulls == 0:
            mean, height = 1.0, UNPULLED
        elif mean >= 1:
            pulls, mean, height = 1.0, 1.0, PERFECT  # All such arms tie.
        self.pulls[arm], self.means[arm], self.intercepts[arm], self.slopes[arm] = pulls, mean, height, 0.0
        self.top = UNKNOWN

    def draw(self, random: Random) -> int:
        """An arm with the largest index; ties are broken at random."""
        self._search()
        if self.ties == 1:
            return self.top
        arm, passed = -1, random.below(self.ties)
        while passed >= 0:
            arm += 1
            passed -= int(self._alike(arm, self.top))
        return arm

    def chance(self, arm: int) -> float:
        """The probability that `draw` gives `arm`."""
        self._search()
        return self._alike(arm, self.top) / self.ties

    def _alike(self, arm: int, other: int) -> bool:
        same_evidence = (self.pulls[arm] == self.pulls[other]) & (self.means[arm] == self.means[other])
        return bool(same_evidence & ((self.starts[arm] == self.starts[other]) | (self.means[other] == 1)))

    @outlined
    def _search(self) -> None:
        if self.top != UNKNOWN:
            return
        level, heights = self.unit * math.log(max(self.rounds, 1.0)), self.heights
        for arm in range(len(heights)):
            heights[arm] = self.intercepts[arm] + self.slopes[arm] * level
        while True:
            top, highest = 0, heights[0]
            for arm in range(1, len(heights)):
                top = arm if heights[arm] > highest else top
                highest = max(highest, heights[arm])
            ties, rival = 0, 0.0
            for arm in range(len(heights)):
                alike = self._alike(arm, top)
                ties += int(alike)
                rival = max(rival, 0.0 if alike else heights[arm])
            if self.means[top] == 1 or self._reaches(top, rival, level):
                self.top, self.ties = top, ties
                return
            if ties > 1:
                self._share_tangent(top)

    def _reaches(self, arm: int, height: float, level: float) -> bool:
        """Whether the arm's index is at least `height`. If not, the arm gets a tangent below that."""
        pulls, mean = self.pulls[arm], self.means[arm]
        own_level, stretch = level, 1.0
        if self.starts[arm] > 0:
            age = self.rounds - self.starts[arm]
            own_level, stretch = math.log(age), self.rounds / age
        touch = height
        if height == math.inf:
            # Another arm has no tangent either. This estimate is right for few pulls and for many.
            room = max(own_level / pulls, 1e-12) / (1 - mean)
            touch = math.sqrt(2 * mean * room) + room - math.log(1 - mean)
        tail = math.exp(-touch)
        q, gap = 1 - tail, 1 - mean - tail
        if gap <= 0:
            return True
        # The tangent of x against kl, arranged so that nothing cancels where x is huge.
        heads = mean * math.log(mean / q) if mean > 0 else 0.0
        slope = q / gap
        intercept = -(touch * tail * mean / q + heads + (1 - mean) * math.log(1 - mean)) * slope
        slope /= pulls
        intercept += slope * (own_level - stretch * level)
        slope *= stretch
        lowered = intercept + slope * level
        if lowered >= height:
            return True
        self.intercepts[arm], self.slopes[arm], self.heights[arm] = intercept, slope, lowered
        return False

    def _share_tangent(self, source: int) -> None:
        for arm in range(len(self.heights)):
            if self._alike(arm, source):
                self.intercepts[arm], self.slopes[arm] = self.intercepts[source], self.slopes[source]
                self.heights[arm] = self.heights[source]
