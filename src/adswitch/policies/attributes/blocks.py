"""A *block* is a run of a table's cells that have one effect: a number's ranges, or a pair's like cells.

A block's effect has a part that all arms share and a part for each, both normal. Arrays are by block, so that
their loops are vectorised.
"""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, Ints, State, outlined
from adswitch.policies.attributes.codebook import CODES
from adswitch.stats.elementary import exp, log

MOST_BLOCKS = CODES * (CODES + 1) // 2
PRECISION, SCORE, FIT, SHRINKAGE = range(4)
EFFECT, SQUARE, OWN = range(3)
UNLIKELY = 1e-4


class Blocks(State):
    """Working memory for one table at a time. A *kind* is a prior for the sizes of effects."""

    # To be filled in before `weigh`:
    scores: FloatTable  # [cell, arm]: those that are left to explain
    weights: FloatTable
    order: Ints  # of the cells. All else is by their place in it.
    priors: Floats  # by a block's length, as a logarithm
    own: FloatTable  # [kind, arm]: the prior variance of the arm's own part
    shared: Floats  # by kind, that of the shared part

    centres: FloatTable  # running sums of the scores
    sums: FloatTable  # and of the weights
    cells: int
    count: int
    starts: Ints  # Blocks are in the order of their stops.
    stops: Ints
    one_arm: FloatTable  # its scores and weights
    totals: FloatCube  # [kind, PRECISION to SHRINKAGE, block]
    paths: FloatCube  # [kind, 3, cell]: the likeliest cutting so far; beside that, all before and all after
    moments: FloatCube  # [EFFECT to OWN, cell, arm]: the step from the cell before

    def __init__(self, kinds: int, arms: int) -> None:
        self.scores, self.weights, self.centres, self.sums = np.zeros((4, CODES + 1, arms))
        self.order, self.priors = np.arange(CODES), np.zeros(CODES + 1)
        self.own, self.shared = np.zeros((kinds, arms)), np.zeros(kinds)
        self.starts, self.stops = np.zeros((2, MOST_BLOCKS), np.int64)
        self.one_arm, self.totals = np.zeros((2, MOST_BLOCKS)), np.zeros((kinds, 4, MOST_BLOCKS))
        self.paths, self.moments = np.zeros((kinds, 3, CODES + 1)), np.zeros((3, CODES + 1, arms))

    @outlined
    def weigh(self, cells: int, longest: int, alone: int) -> None:
        """List the blocks of up to `longest` cells, and sum their evidence. The first few stand `alone`."""
        count = 0
        for stop in range(1, cells + 1):
            for start in range(max(stop - longest, min(stop - 1, alone)), stop):
                self.starts[count], self.stops[count] = start, stop
                count += 1
        self.cells, self.count = cells, count
        for kind in range(len(self.shared)):
            for part in range(4):
                totals, blank = self.totals[kind, part], (1 / self.shared[kind], 0.0, 0.0, 1.0)[part]
                for block in range(count):
                    totals[block] = blank
        lefts, weights = self.one_arm[0], self.one_arm[1]
        for arm in range(self.sums.shape[1]):
            for cell in range(cells):
                self.centres[cell + 1, arm] = self.centres[cell, arm] + self.scores[self.order[cell], arm]
                self.sums[cell + 1, arm] = self.sums[cell, arm] + self.weights[self.order[cell], arm]
            for block in range(count):
                lefts[block], weights[block] = self._evidence(block, arm)
            for kind in range(len(self.shared)):
                self._add_arm(kind, self.own[kind, arm], arm % 16 == 15)
            for moment in range(3):
                for cell in range(cells + 1):
                    self.moments[moment, cell, arm] = 0.0

    def _evidence(self, block: int, arm: int) -> tuple[float, float]:
        start, stop, centres, sums = self.starts[block], self.stops[block], self.centres, self.sums
        return centres[stop, arm] - centres[start, arm], sums[stop, arm] - sums[start, arm]

    def _totals(self, kind: int) -> tuple[Floats, Floats, Floats, Floats]:
        totals = self.totals[kind]
        return totals[PRECISION], totals[SCORE], totals[FIT], totals[SHRINKAGE]

    def _add_arm(self, kind: int, own: float, near_underflow: bool) -> None:
        lefts, weights = self.one_arm[0], self.one_arm[1]
        precisions, scores, fits, shrinkages = self._totals(kind)
        for block in range(self.count):
            left, kept = lefts[block], 1 / (1 + weights[block] * own)
            precisions[block] += weights[block] * kept
            scores[block] += left * kept
            fits[block] += left * left * own * kept
            shrinkages[block] *= kept
        for block in range(self.count if near_underflow else 0):
            fits[block], shrinkages[block] = fits[block] + log(shrinkages[block]), 1.0

    @outlined
    def cut(self, kind: int) -> float:
        """The log evidence for a kind, over all ways of cutting the cells into blocks."""
        starts, stops, shared = self.starts, self.stops, self.shared[kind]
        precisions, scores, fits, shrinkages = self._totals(kind)
        for block in range(self.count):
            spread = log(shrinkages[block] / (precisions[block] * shared))
            fits[block] = (fits[block] + scores[block] ** 2 / precisions[block] + spread) / 2
        best, before = self.paths[kind, 0], self.paths[kind, 1]
        for cell in range(self.cells + 1):
            best[cell], before[cell] = -math.inf if cell else 0.0, 1.0 * (cell == 0)
        for block in range(self.count):
            fits[block] += self.priors[stops[block] - starts[block]]
            best[stops[block]] = max(best[stops[block]], best[starts[block]] + fits[block])
        # Beside the likeliest cutting no block's odds exceed 1, so the sums need no logarithms.
        for block in range(self.count):
            fits[block] += best[starts[block]] - best[stops[block]]
        for block in range(self.count):
            fits[block] = exp(fits[block]) * (fits[block] > -20)
        for block in range(self.count):
            before[stops[block]] += before[starts[block]] * fits[block]
        return float(best[self.cells] + log(before[self.cells]))

    @outlined
    def add_to_moments(self, kind: int, chance: float) -> None:
        """After `cut`, for a kind with this posterior chance."""
        totals, moments = self.totals[kind], self.moments
        before, after = self.paths[kind, 1], self.paths[kind, 2]
        for cell in range(self.cells + 1):
            after[cell] = (cell == self.cells) * chance / before[self.cells]
        for block in range(self.count - 1, -1, -1):
            start, stop = self.starts[block], self.stops[block]
            onward = totals[FIT, block] * after[stop]
            after[start] += onward
            share = before[start] * onward
            if share > UNLIKELY:
                shared = totals[SCORE, block] / totals[PRECISION, block]
                for arm in range(moments.shape[2]):
                    left, weight = self._evidence(block, arm)
                    variance = self.own[kind, arm] / (1 + weight * self.own[kind, arm])
                    own = variance * (left - weight * shared)
                    for moment, value in enumerate((own + shared, variance + own * own, own)):
                        moments[moment, start, arm] += share * value
                        moments[moment, stop, arm] -= share * value
