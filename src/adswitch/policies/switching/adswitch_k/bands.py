"""When to restart: each arm's mean must stay compatible with a band."""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, State, outlined
from adswitch.stats.hull import LOWER, UPPER, Hulls

ROUNDING = 1e-3  # A cushion below this may be rounding error.
LONG_CHAIN = 48  # vertices; it takes drift without noise


class Bands(State):
    """A suffix of n rewards gives the interval mean ± √(2 ln T / n).

    An arm's two `edges` are, while it is good, the highest lower end and the lowest upper end so far. Once
    it is bad they are fixed. Either way nothing happens until a suffix's lower end passes above the first
    or its upper end below the second. How far a suffix's sum is from that is convex in its start, so the
    vertices of a hull decide, and the least such distance is a cushion that later rewards must first use up.
    """

    level: float  # 2 ln T. A radius below 1 takes more pulls, so no suffix passes with a smaller surplus.
    pulls: Floats
    totals: Floats
    paths: Hulls  # of (pulls, total)
    edges: FloatTable  # arm, side
    cushions: FloatTable

    def __init__(self, arms: int, log_horizon: float) -> None:
        self.level = 2 * log_horizon
        self.pulls, self.totals = np.zeros((2, arms))
        self.edges, self.cushions = np.zeros((2, arms, 2))
        self.paths = Hulls(arms)

    def reset(self, arm: int) -> None:
        self.pulls[arm] = self.totals[arm] = 0.0
        self.paths.reset(arm)
        self.fix(arm, 0.0, 1.0)

    def fix(self, arm: int, above: float, below: float) -> None:
        self.edges[arm, LOWER], self.edges[arm, UPPER] = above, below
        self.cushions[arm, LOWER] = self.cushions[arm, UPPER] = -math.inf

    def mean(self, arm: int) -> float:
        return float(self.totals[arm] / max(self.pulls[arm], 1.0))

    def append(self, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.paths.append(arm, self.pulls[arm], self.totals[arm])
        cushions, edges = self.cushions, self.edges
        cushions[arm, LOWER] = min(cushions[arm, LOWER], self.level) - (reward - edges[arm, LOWER])
        cushions[arm, UPPER] = min(cushions[arm, UPPER], self.level) - (edges[arm, UPPER] - reward)

    def breached(self, arm: int) -> bool:
        """Whether an interval has passed an edge, which then moves to it."""
        moved = False
        for side in range(2):
            if self.cushions[arm, side] < ROUNDING:
                moved |= self._push_edge(arm, side)
        return moved

    def crossed(self, arm: int) -> bool:
        return bool(self.edges[arm, LOWER] > self.edges[arm, UPPER])

    @outlined
    def _push_edge(self, arm: int, side: int) -> bool:
        """The upper side is the lower one with all rewards negated."""
        sign, last = 1.0 - 2 * side, self.paths.sizes[2 * arm + side] - 1
        before = edge = sign * self.edges[arm, side]
        position, stride, cushion = 0, 1, math.inf
        while position < last:
            window, gained = self._suffix(arm, side, position)
            surplus, needed = gained - edge * window, math.sqrt(self.level * window)
            cushion = min(cushion, max(needed, self.level) - surplus)
            # This covers the short suffixes, whose starts need not be vertices.
            cushion = min(cushion, self.level - surplus * min(self.level / window, 1.0))
            if surplus > needed:
                edge = (gained - needed) / window
            if last > LONG_CHAIN:
                stride, edge = self._leap(
                    arm, side, position, max(min(2 * stride, last - position - 1), 1), edge
                )
                cushion = -math.inf
            position += stride
        self.edges[arm, side], self.cushions[arm, side] = sign * edge, cushion
        return bool(edge > before)

    @outlined
    def _leap(self, arm: int, side: int, position: int, stride: int, edge: float) -> tuple[int, float]:
        """How many vertices on to go. Those in between cannot pass the edge unless their tangent does."""
        window, gained = self._suffix(arm, side, position)
        next_window, next_gained = self._suffix(arm, side, position + 1)
        slope = (gained - next_gained) / (window - next_window)
        while stride > 1:
            far, far_gained = self._suffix(arm, side, position + stride)
            needed = math.sqrt(self.level * far)
            edge = max(edge, (far_gained - needed) / far)
            if gained - slope * (window - far) - edge * far < needed:
                break
            stride >>= 1
        return stride, edge

    def _suffix(self, arm: int, side: int, position: int) -> tuple[float, float]:
        """The pulls and the signed sum since a vertex."""
        vertices, chain = self.paths.vertices, 2 * arm + side
        gained = self.totals[arm] - vertices[chain, position, 1]
        return self.pulls[arm] - vertices[chain, position, 0], -gained if side == UPPER else gained
