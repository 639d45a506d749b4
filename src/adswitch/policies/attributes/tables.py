"""What each arm earns from each kind of visitor, in log odds that add up over the attributes.

A *table* is an attribute or a pair of them, and has a *cell* for each value. Table 0 has one cell, for
everyone. A cell's evidence on an arm is a normal likelihood: a `weight`, and a `score` that is the weight
times the log odds. It leaves out what the other tables explained when the evidence came, except for table 0
and a pair's own attributes. So each table can be fitted afresh at any time.
"""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, Ints, IntTable, State, outlined
from adswitch.policies.attributes.blocks import EFFECT, OWN, SQUARE, UNLIKELY, Blocks
from adswitch.policies.attributes.codebook import CODES
from adswitch.policies.attributes.constants import CONSTANTS, Constants
from adswitch.policies.attributes.grouping import Grouping
from adswitch.stats.elementary import exp, log

PAIR_CODES = 6  # of each attribute in a pair
MOST_PAIRED = 6  # attributes
# What a table may do: nothing, move all arms alike, matter to all but the busiest, or matter more and more.
NOTHING, ALIKE, HIDDEN, SMALL, LARGE, DECISIVE = range(KINDS := 6)
LIKELY = 0.3  # A table with this chance of mattering is worth more work.


def layout(attributes: int) -> list[tuple[int, int]]:
    """Each table's attributes, with -1 for none. Another attribute only adds tables at the end."""
    tables = [(-1, -1)]
    for attribute in range(attributes):
        tables += [(attribute, other) for other in range(-1, attribute if attribute < MOST_PAIRED else 0)]
    return tables


class Tables(State):
    unsaved = ("constants", "attributes", "firsts", "table_of", "blocks", "grouping", "evidence", "parents")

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
    # For one table at a time:
    blocks: Blocks
    grouping: Grouping
    evidence: Floats  # by kind
    parents: FloatTable  # an attribute's effects and weights, by its code in a pair

    def __init__(self, arms: int, attributes: int) -> None:
        self.constants, self.attributes = CONSTANTS, np.array(tables := layout(attributes))
        self.firsts = np.cumsum([0, 1, *(CODES if other < 0 else PAIR_CODES**2 for _, other in tables[1:])])
        self.table_of = np.flatnonzero(self.attributes[:, 1] < 0)[1:]
        self.ordered, self.used = np.zeros(attributes, np.int64), np.zeros(len(tables), np.int64)
        self.chances, self.earned = np.zeros(len(tables)), np.full(len(tables), -100.0)
        self.scores, self.weights, self.effects, self.doubts = np.zeros((4, self.firsts[-1], arms))
        self.blocks, self.grouping = Blocks(KINDS, arms), Grouping(arms)
        self.evidence, self.parents = np.zeros(KINDS), np.zeros((2, PAIR_CODES))

    def pair_code(self, attribute: int, code: int) -> int:
        ranges = self.ordered[attribute]
        if ranges >= PAIR_CODES and code:
            return int(1 + (code - 1) * (PAIR_CODES - 2) // ranges)
        return code if code < PAIR_CODES else 0

    @outlined
    def fit(self, table: int) -> None:
        """Average over what the table may do and, for a number or a likely pair, over its blocks."""
        attribute, other = self.attributes[table]
        ordered = table > 0 and other < 0 and self.ordered[attribute] > 2
        first = self.firsts[table]
        # The cell after the last stands for values that have no evidence yet.
        cells = min(self.used[table] + 1, self.firsts[table + 1] - first)
        cells = self.ordered[attribute] + 1 if ordered else cells
        blocks, evidence, highest, total = self.blocks, self.evidence, -math.inf, 0.0
        self._gather(table, cells)
        self._set_sizes(table)
        self._weigh(cells, ordered, other >= 0 and self.chances[table] > LIKELY)
        for kind in range(KINDS):
            evidence[kind] = blocks.cut(kind) + self._log_prior(table, kind)
            highest = max(highest, evidence[kind])
        for kind in range(KINDS):
            evidence[kind] = exp(evidence[kind] - highest)
            total += evidence[kind]
        self.chances[table] = max(1 - (evidence[NOTHING] + evidence[ALIKE]) / total, 1e-12)
        for kind in range(KINDS):
            if evidence[kind] > UNLIKELY * total:
                blocks.add_to_moments(kind, evidence[kind] / total)
        for arm in range(self.effects.shape[1]):
            effect = square = own = 0.0
            for cell in range(cells):
                effect += blocks.moments[EFFECT, cell, arm]
                square += blocks.moments[SQUARE, cell, arm]
                own += blocks.moments[OWN, cell, arm]
                at = first + blocks.order[cell]
                self.effects[at, arm], self.doubts[at, arm] = effect, max(square - own**2, 0.0)
        for cell in range(first + cells, min(first + cells + 3, self.firsts[table + 1])):
            for arm in range(self.effects.shape[1]):
                self.effects[cell, arm] = 0.0
                self.doubts[cell, arm] = 0.0 if ordered else self.doubts[cell - 1, arm]

    def _weigh(self, cells: int, ordered: bool, grouped: bool) -> None:
        blocks, constants = self.blocks, self.constants
        for cell in range(cells):
            blocks.order[cell], blocks.priors[cell + 1] = cell, math.log(constants.cuts / cells) * ordered
        alone, longest = 1, cells - 2 if ordered else 1
        if grouped:
            alone, longest = self.grouping.line_up(blocks.scores, blocks.weights, cells, blocks.order), cells
            for length in range(1, cells):  # the Chinese restaurant process
                blocks.priors[length + 1] = blocks.priors[length] + log(length / constants.groups)
        blocks.weigh(cells, longest, alone)

    def _set_sizes(self, table: int) -> None:
        constants, blocks, busiest = self.constants, self.blocks, self.weights[0].argmax()
        small, large, alike = constants.small_effect, constants.large_effect, constants.shared_size
        for kind in range(KINDS):
            blocks.shared[kind] = (
                (0.01, alike, 0.01, alike / 2, alike / 2, alike)[kind] ** 2 if table else 1.0
            )
            for arm in range(self.effects.shape[1]):
                hidden = constants.hidden_effect * (arm != busiest)
                blocks.own[kind, arm] = (0.0, 0.0, hidden, small, large, 2.0)[kind] ** 2 * (
                    1.0 if table else constants.overall_variance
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
    def _gather(self, table: int, cells: int) -> None:
        for cell in range(cells):
            at = self.firsts[table] + cell
            for arm in range(self.effects.shape[1]):
                left = self.scores[at, arm] - self.weights[at, arm] * self.effects[0, arm] * (table > 0)
                self.blocks.scores[cell, arm], self.blocks.weights[cell, arm] = left, self.weights[at, arm]
        if self.attributes[table, 1] >= 0:
            for side in range(2):
                self._without_parent(table, side, cells)

    @outlined
    def _without_parent(self, table: int, side: int, cells: int) -> None:
        """Take from a pair what one of its attributes explains, on average over the values in each cell."""
        attribute = self.attributes[table, side]
        parent = self.table_of[attribute]
        effects, weights = self.parents[0], self.parents[1]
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
                self.blocks.scores[cell, arm] -= weight * effects[code] / weights[code]

    def scale(self, cell: int, arm: int, factor: float) -> None:
        self.scores[cell, arm] *= factor
        self.weights[cell, arm] *= factor
