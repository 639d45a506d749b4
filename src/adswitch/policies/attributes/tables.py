"""What each arm earns from each kind of visitor, in log odds that add up over the attributes.

A *table* is an attribute or a pair of them, and has a *cell* for each value. Table 0 has one cell, for
everyone. A cell's evidence on an arm is a normal likelihood: a `weight`, and a `score` that is the weight
times the log odds. It leaves out what the other tables explained when the evidence came, except for table 0
and a pair's own attributes. So each table can be fitted afresh at any time.
"""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, Ints, IntTable, State, kernel, outlined
from adswitch.policies.attributes.codebook import CODES
from adswitch.policies.attributes.constants import CONSTANTS, Constants
from adswitch.stats.elementary import exp, log

PAIR_CODES = 6  # of each attribute in a pair
MOST_PAIRED = 6  # attributes
# What a table may do: nothing, move all arms alike, matter to all but the busiest, or matter more and more.
NOTHING, ALIKE, HIDDEN, SMALL, LARGE, DECISIVE = range(KINDS := 6)
UNLIKELY = 1e-4


def layout(attributes: int) -> list[tuple[int, int]]:
    """Each table's attributes, with -1 for none. Another attribute only adds tables at the end."""
    tables = [(-1, -1)]
    for attribute in range(attributes):
        tables += [(attribute, other) for other in range(-1, attribute if attribute < MOST_PAIRED else 0)]
    return tables


class Tables(State):
    unsaved = (
        "constants",
        "attributes",
        "firsts",
        "table_of",
        "centres",
        "sums",
        "own",
        "fits",
        "paths",
        "evidence",
        "busiest",
    )

    constants: Constants
    attributes: IntTable  # [table, 2]
    firsts: Ints  # each table's first cell
    table_of: Ints  # by attribute
    ordered: Ints  # by attribute: for a number, its count of ranges
    used: Ints  # by table: the cells up to the last that has evidence
    chances: Floats  # by table, that it matters to the choice of arm
    earned: Floats  # by table, the prior log odds that it keeps from forgotten evidence
    # [cell, arm]:
    scores: FloatTable
    weights: FloatTable
    effects: FloatTable
    doubts: FloatTable  # the variance of the arm's own part in the effect
    busiest: int  # arm
    # For one table at a time:
    centres: FloatTable  # [cell, arm]: running sums of the scores that are left to explain
    sums: FloatTable  # and of the weights
    own: FloatTable  # the arms' own parts of the effects
    fits: FloatCube  # [kind, first cell, cells - 1]
    paths: FloatCube  # [kind, 2, cell]: the evidence before and after a cut
    evidence: Floats

    def __init__(self, arms: int, attributes: int) -> None:
        self.constants, self.attributes = CONSTANTS, np.array(tables := layout(attributes))
        self.firsts = np.cumsum([0, 1, *(CODES if other < 0 else PAIR_CODES**2 for _, other in tables[1:])])
        self.table_of = np.flatnonzero(self.attributes[:, 1] < 0)[1:]
        self.ordered, self.used = np.zeros(attributes, np.int64), np.zeros(len(tables), np.int64)
        self.chances, self.earned = np.zeros(len(tables)), np.full(len(tables), -100.0)
        self.scores, self.weights, self.effects, self.doubts = np.zeros((4, self.firsts[-1], arms))
        self.centres, self.sums, self.own = np.zeros((3, CODES + 1, arms))
        self.fits, self.paths = np.zeros((KINDS, CODES, CODES)), np.zeros((KINDS, 2, CODES + 1))
        self.evidence = np.zeros(KINDS)

    def pair_code(self, attribute: int, code: int) -> int:
        ranges = self.ordered[attribute]
        if ranges >= PAIR_CODES and code:
            return int(1 + (code - 1) * (PAIR_CODES - 2) // ranges)
        return code if code < PAIR_CODES else 0

    @outlined
    def fit(self, table: int) -> None:
        """Average over what the table may do and, for a number, over where its ranges end."""
        attribute, other = self.attributes[table]
        ordered = table > 0 and other < 0 and self.ordered[attribute] > 2
        # The cell after the last stands for values that have no evidence yet.
        first, cells = (
            self.firsts[table],
            min(self.used[table] + 1, self.firsts[table + 1] - self.firsts[table]),
        )
        cells = self.ordered[attribute] + 1 if ordered else cells
        longest, cut = (cells - 2, math.log(self.constants.cuts / cells)) if ordered else (1, 0.0)
        self.busiest = int(self.weights[0].argmax())
        self._sum_up(table, cells)
        for kind in range(KINDS):
            fits, before, after = self.fits[kind], self.paths[kind, 0], self.paths[kind, 1]
            before[0] = after[cells] = 0.0
            for stop in range(1, cells + 1):
                before[stop] = -math.inf
                for start in range(max(stop - longest, min(stop - 1, 1)), stop):
                    fits[start, stop - start - 1] = fit = self._block(table, kind, start, stop, 0.0) + cut
                    before[stop] = _log_add(before[stop], before[start] + fit)
            for start in range(cells - 1, -1, -1):
                after[start] = -math.inf
                for stop in range(start + 1, min(start + (longest if start else 1), cells) + 1):
                    after[start] = _log_add(after[start], after[stop] + fits[start, stop - start - 1])
            self.evidence[kind] = before[cells] + self._log_prior(table, kind)
        total = -math.inf
        for kind in range(KINDS):
            total = _log_add(total, self.evidence[kind])
        self.chances[table] = max(
            1 - exp(_log_add(self.evidence[NOTHING], self.evidence[ALIKE]) - total), 1e-12
        )
        self._average(table, cells, longest, total)
        for cell in range(first + cells, min(first + cells + 3, self.firsts[table + 1])):
            for arm in range(self.effects.shape[1]):
                self.effects[cell, arm], self.doubts[cell, arm] = (
                    0.0,
                    0.0 if ordered else self.doubts[cell - 1, arm],
                )

    def _log_prior(self, table: int, kind: int) -> float:
        constants, singles = self.constants, len(self.table_of)
        single = self.attributes[table, 1] < 0
        if kind <= ALIKE:
            return (
                -1e9
                if not table
                else kind * math.log(constants.alike_odds if single else constants.pair_odds / 10)
            )
        pairs = max(len(self.chances) - 1 - singles, 1)
        odds = constants.attribute_odds / (singles + 2) if single else constants.pair_odds / pairs
        share = (constants.hidden_odds * (table > 0) + 1e-99, 1.0, constants.large_odds, 0.01)[kind - HIDDEN]
        return max(math.log(odds), float(self.earned[table])) + math.log(share / 3)

    @outlined
    def _sum_up(self, table: int, cells: int) -> None:
        for cell in range(cells):
            at = self.firsts[table] + cell
            for arm in range(self.effects.shape[1]):
                left = self.scores[at, arm] - self.weights[at, arm] * self.effects[0, arm] * (table > 0)
                self.centres[cell + 1, arm] = left
                self.sums[cell + 1, arm] = self.sums[cell, arm] + self.weights[at, arm]
        if self.attributes[table, 1] >= 0:
            for side in range(2):
                self._without_parent(table, side, cells)
        for cell in range(cells):
            for arm in range(self.effects.shape[1]):
                self.centres[cell + 1, arm] += self.centres[cell, arm]

    @outlined
    def _without_parent(self, table: int, side: int, cells: int) -> None:
        """Take from a pair what one of its attributes explains, on average over the values in each cell."""
        attribute = self.attributes[table, side]
        parent = self.table_of[attribute]
        effects, weights = self.paths[0, 0], self.paths[0, 1]
        for arm in range(self.effects.shape[1]):
            for code in range(PAIR_CODES):
                effects[code], weights[code] = 0.0, 1e-300
            for code in range(self.used[parent]):
                at, joined = self.firsts[parent] + code, self.pair_code(attribute, code)
                effects[joined] += self.weights[at, arm] * self.effects[at, arm]
                weights[joined] += self.weights[at, arm]
            for cell in range(cells):
                code = cell % PAIR_CODES if side else cell // PAIR_CODES
                weight = self.weights[self.firsts[table] + cell, arm]
                self.centres[cell + 1, arm] -= weight * effects[code] / weights[code]

    def _average(self, table: int, cells: int, longest: int, total: float) -> None:
        first = self.firsts[table]
        for cell in range(first, first + cells):
            for arm in range(self.effects.shape[1]):
                self.effects[cell, arm] = self.doubts[cell, arm] = self.own[cell - first, arm] = 0.0
        for kind in range(KINDS):
            rest = self.evidence[kind] - total - self.paths[kind, 0, cells]
            for start in range(cells if self.evidence[kind] - total > math.log(UNLIKELY) else 0):
                for stop in range(start + 1, min(start + (longest if start else 1), cells) + 1):
                    fit = self.paths[kind, 0, start] + self.fits[kind, start, stop - start - 1]
                    chance = exp(fit + self.paths[kind, 1, stop] + rest)
                    if chance > UNLIKELY:
                        self._block(table, kind, start, stop, chance)
        for cell in range(cells):
            for arm in range(self.effects.shape[1]):
                self.doubts[first + cell, arm] = max(
                    self.doubts[first + cell, arm] - self.own[cell, arm] ** 2, 0.0
                )

    @outlined
    def _block(self, table: int, kind: int, start: int, stop: int, chance: float) -> float:
        """The log evidence that these cells have one effect, with a part for all arms and one for each.

        With a `chance`, that share of the effect is added to the cells.
        """
        constants, centres, sums = self.constants, self.centres, self.sums
        small, large, alike = constants.small_effect, constants.large_effect, constants.shared_size
        own = (0.0, 0.0, constants.hidden_effect, small, large, 2.0)[kind] ** 2
        shared = (0.01, alike, 0.01, alike / 2, alike / 2, alike)[kind] ** 2 if table else 1.0
        spared = self.busiest if kind == HIDDEN else -1
        precision, score, fit, shrinkage = 1 / shared, 0.0, 0.0, 1.0
        for arm in range(centres.shape[1]):
            left, weight = centres[stop, arm] - centres[start, arm], sums[stop, arm] - sums[start, arm]
            kept = 1 / (1 + weight * own * (arm != spared))
            precision, score, fit = (
                precision + weight * kept,
                score + left * kept,
                fit + left * left * own * (arm != spared) * kept,
            )
            shrinkage *= kept
            if shrinkage < 1e-200:
                fit, shrinkage = fit + log(shrinkage), 1.0
        for arm in range(centres.shape[1] if chance else 0):
            left, weight = centres[stop, arm] - centres[start, arm], sums[stop, arm] - sums[start, arm]
            variance = own * (arm != spared) / (1 + weight * own)
            effect = variance * (left - weight * score / precision)
            for cell in range(start, stop):
                self.effects[self.firsts[table] + cell, arm] += chance * (effect + score / precision)
                self.doubts[self.firsts[table] + cell, arm] += chance * (variance + effect * effect)
                self.own[cell, arm] += chance * effect
        return (fit + score * score / precision + log(shrinkage / (precision * shared))) / 2

    def scale(self, cell: int, arm: int, factor: float) -> None:
        self.scores[cell, arm] *= factor
        self.weights[cell, arm] *= factor


@kernel
def _log_add(one: float, other: float) -> float:
    high, low = max(one, other), min(one, other)
    return high if low < high - 12 or low == -math.inf else high + log(1 + exp(low - high))
