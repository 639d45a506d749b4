"""Choose and learn for one visitor at a time, and watch each cell for a change."""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, FloatTable, Ints, IntTable, State, outlined
from adswitch.policies.attributes.level import Level
from adswitch.policies.attributes.reader import Reader
from adswitch.policies.attributes.tables import LIKELY, PAIR_CODES, Tables
from adswitch.stats.amounts import RECORDS, USUAL_REACH
from adswitch.stats.elementary import exp

# A watch is Page's test for a fall or a rise, with the score and the weight since it last stood at 0.
FALL, RISE = 0, 3
EVIDENCE, SCORE, WEIGHT = range(3)
AT_HAND = 0
LEAST_WEIGHT = 1e-9
NEGLIGIBLE = 0.01  # A table with less of a chance is left out of choices, and such a pair is not watched.
REST = 8  # A table that hardly matters is fitted only at every so many reviews,
RESTLESS_REVIEWS = 50  # but not in this many after the start or a change.


class Tastes(State):
    unsaved = (
        "reader",
        "at_hand",
        "codes",
        "cells",
        "parts",
        "odds",
        "chances",
        "rows",
        "outcomes",
        "members",
        "blind",
    )

    tables: Tables
    amounts: bool
    watches: FloatCube  # [cell, arm, 6]
    traffic: Floats  # recent trials by cell
    level: Level
    matter: float  # the chance that any table does
    # Over all arms:
    trials: float
    orders: float
    total: float
    squares: float
    records: Floats  # the largest amounts
    information: float
    reviewed: float  # the information at the last review
    news: float  # since then
    reviews: int
    reader: Reader
    # Within one compiled call, for one visitor:
    codes: Ints  # by attribute
    cells: Ints  # by table
    parts: Floats  # by table, the arm's effect
    odds: FloatTable  # each arm's log odds, and their variance
    chances: Floats
    # Between calls, for the one thread that holds a lock:
    at_hand: Ints  # a visitor's codes
    members: Ints  # the arms on offer
    blind: Floats  # their chances without attributes, and after `divide_members` with them
    # What `learn_rows` is to take in:
    rows: IntTable  # the arm, then the codes
    outcomes: FloatTable  # trials and reward

    def __init__(self, arms: int, attributes: int, amounts: bool) -> None:
        self.tables = tables = Tables(arms, attributes)
        self.level = Level()
        self.amounts, self.records = amounts, np.zeros(RECORDS)
        self.watches, self.traffic = np.zeros((*tables.scores.shape, 6)), np.zeros(len(tables.scores))
        self.reader, self.cells = Reader(attributes), np.zeros(len(tables.used), np.int64)
        self.parts = np.zeros(len(tables.used))
        self.at_hand, self.codes = np.zeros((2, attributes), np.int64)
        self.odds, self.members = np.zeros((2, arms)), np.arange(arms)
        self.chances, self.blind = np.zeros((2, arms))
        self.rows, self.outcomes = np.zeros((0, 1 + attributes), np.int64), np.zeros((0, 2))

    def read(self, context: int) -> bool:
        """Put the visitor at hand whose context has this `id`, as far as the reader can."""
        return self.reader.read(context, self.at_hand)

    def meet(self, context: int) -> bool:
        """Begin a call for the context with this `id`, or for AT_HAND. False if Python must read it."""
        if context != AT_HAND:
            return self.reader.read(context, self.codes)
        for attribute in range(len(self.codes)):
            self.codes[attribute] = self.at_hand[attribute]
        return True

    def _cell(self, table: int) -> int:
        """The one that the visitor is in."""
        tables, codes = self.tables, self.codes
        attribute, other = tables.attributes[table, 0], tables.attributes[table, 1]
        if other < 0:
            return int(tables.firsts[table] + codes[attribute]) if table else 0
        halves = tables.pair_code(attribute, codes[attribute]), tables.pair_code(other, codes[other])
        return int(tables.firsts[table] + PAIR_CODES * halves[0] + halves[1])

    @outlined
    def divide(self, members: Ints, size: int, blind: Floats) -> None:
        """Set `chances` for the first `size` of `members`, from their chances without attributes."""
        tables, constants, odds, doubts = self.tables, self.tables.constants, self.odds[0], self.odds[1]
        cells, matter = self.cells, self.matter + 1e-9
        for position in range(size):
            odds[position], doubts[position] = 0.0, 1e-12
        for table in range(len(cells)):
            cells[table] = cell = self._cell(table) if tables.chances[table] > NEGLIGIBLE * matter else -1
            if cell >= 0:
                # Supposing that attributes matter, since `blind` stands for the other case.
                scale, effects, its_doubts = (
                    1 / matter if table else 1.0,
                    tables.effects[cell],
                    tables.doubts[cell],
                )
                for position in range(size):
                    odds[position] += scale * effects[members[position]]
                    doubts[position] += scale * its_doubts[members[position]]
        lead = 0
        for position in range(size):
            lead = position if odds[position] > odds[lead] else lead
        # While a fall of the leader is suspected, the others are tried more.
        suspected = -math.inf
        for table in range(len(cells)):
            if cells[table] >= 0:
                suspected = max(
                    suspected, self.watches[cells[table], members[lead], FALL] - self._alarm(table)
                )
        doubt = constants.leader_doubt * doubts[lead] + constants.suspicion * exp(suspected)
        total = 0.0
        for position in range(size):
            behind = (odds[lead] - odds[position]) / math.sqrt(doubts[position] + doubt)
            weight = exp(-behind * (constants.steepness + constants.sharpness * behind))
            self.chances[position] = weight + LEAST_WEIGHT
            total += self.chances[position]
        for position in range(size):
            self.chances[position] = blind[position] + self.matter * (
                self.chances[position] / total - blind[position]
            )

    def divide_members(self, size: int) -> None:
        self.meet(AT_HAND)
        self.divide(self.members, size, self.blind)
        for position in range(size):
            self.blind[position] = self.chances[position]

    def _alarm(self, table: int) -> float:
        """The evidence that shows a change in this table."""
        tables = self.tables
        unlikely = 1 - tables.chances[table] if table else self.matter / 4
        return float(
            tables.constants.alarm
            + tables.constants.alarm_for_the_unlikely * unlikely * (1 + (tables.attributes[table, 1] >= 0))
        )

    def learn_rows(self) -> None:
        for row in range(len(self.rows)):
            for attribute in range(len(self.codes)):
                self.codes[attribute] = self.rows[row, 1 + attribute]
            self.learn(self.rows[row, 0], self.outcomes[row, 0], self.outcomes[row, 1])

    @outlined
    def learn(self, arm: int, trials: float, reward: float) -> None:
        """`trials` may be a part of one, or 0 for a reward whose trial is counted apart."""
        tables, constants = self.tables, self.tables.constants
        reward = self._count(trials, reward)
        mean = (self.total + (0.0 if self.amounts else 0.5)) / (self.trials + 1)
        if self.amounts and self.orders < RECORDS + 1:
            return
        if min(self.orders, math.inf if self.amounts else self.trials - self.total) < 2 * RECORDS:
            mean = mean if self.amounts else min(mean, 0.99)
            self.level.begin_at(math.log(mean if self.amounts else mean / (1 - mean)))
        odds, doubt = self.level.value, 0.0
        cells, parts, effects, doubts = self.cells, self.parts, tables.effects, tables.doubts
        for table in range(len(cells)):
            cells[table] = cell = self._cell(table)
            parts[table] = part = effects[cell, arm]
            odds, doubt = odds + part, doubt + doubts[cell, arm]
        if self.amounts:
            rate = variance = min(exp(min(odds, 200.0)), 30 * mean)
            noise = max(self.squares / self.total - mean, mean / 25) * (1 + 3 / self.orders)
        else:
            rate = 1 / (1 + exp(min(-odds, 200.0)))
            variance, noise = rate * (1 - rate), 1.0
        worth = 1 / (noise + constants.caution * variance * doubt)
        score, weight = worth * (reward - trials * rate), worth * trials * variance
        self.information += weight
        self.news += (weight + min(score * score, 1.0)) / 2
        self.level.learn(score, weight, self.information)
        self._note(arm, trials, score, weight)
        if self.news > max(constants.review_spacing * math.sqrt(self.information), 0.1 * len(self.chances)):
            self.review()

    def _count(self, trials: float, reward: float) -> float:
        """Returns the reward, with a freak amount cut down."""
        self.trials += trials
        if self.amounts and reward > 0:
            size = reward
            for rank in range(RECORDS):
                self.records[rank], size = max(self.records[rank], size), min(self.records[rank], size)
            reward = min(reward, max(self.records[-1], USUAL_REACH * self.total / (self.orders + 1)))
        elif reward < 0:
            reward = max(reward, -min(self.records[-1], self.total / 2))
        self.orders, self.total = self.orders + (reward > 0), self.total + reward
        self.squares += reward * max(reward, 0.0)
        return reward

    def _note(self, arm: int, trials: float, score: float, weight: float) -> None:
        tables, size = self.tables, self.tables.constants.change_size
        alarmed, excess, direction = 0, 0.0, FALL
        cells, scores, weights, used, traffic = (
            self.cells,
            tables.scores,
            tables.weights,
            tables.used,
            self.traffic,
        )
        # One large order is no change.
        step, drag = size * min(score, 2.0), size * size * weight / 2
        for table in range(len(cells)):
            cell = cells[table]
            scores[cell, arm] += score + weight * self._explained(table)
            weights[cell, arm] += weight
            used[table] = max(used[table], cell - tables.firsts[table] + 1)
            traffic[cell] += trials
            if tables.attributes[table, 1] >= 0 and tables.chances[table] < NEGLIGIBLE:
                continue
            watch = self.watches[cell, arm]
            for side in (FALL, RISE):
                evidence = watch[side] + (step if side else -step) - drag
                running = evidence > 0
                watch[side] = running * evidence
                watch[side + SCORE] = running * (watch[side + SCORE] + score)
                watch[side + WEIGHT] = running * (watch[side + WEIGHT] + weight)
                if evidence > tables.constants.alarm and evidence - self._alarm(table) > excess:
                    alarmed, excess, direction = table, evidence - self._alarm(table), side
        if excess and direction == RISE and self._leads(arm):
            self._calm(arm)  # No choice can change by it, but it is a sign of a level that all arms share.
            self.level.alarms += tables.constants.rise_restlessness
        elif excess:
            self._start_afresh(alarmed, arm, direction)

    @outlined
    def _leads(self, arm: int) -> bool:
        for other in range(len(self.chances)):
            lead = 0.0
            for cell in self.cells:
                lead += self.tables.effects[cell, arm] - self.tables.effects[cell, other]
            if lead < 0:
                return False
        return True

    @outlined
    def _calm(self, arm: int) -> None:
        """The other tables' watches have seen the same rewards, and must not raise the same alarm."""
        for cell in range(len(self.watches)):
            for part in range(6):
                self.watches[cell, arm, part] = 0.0

    def _explained(self, table: int) -> float:
        """The part of the visitor's log odds that a table's evidence includes."""
        parts, table_of, attributes = self.parts, self.tables.table_of, self.tables.attributes
        odds = parts[0] + (parts[table] if table else 0.0)
        if attributes[table, 1] >= 0:
            odds += parts[table_of[attributes[table, 0]]] + parts[table_of[attributes[table, 1]]]
        return float(odds)

    @outlined
    def _start_afresh(self, table: int, arm: int, direction: int) -> None:
        """After a change, forget most of what its cell knew. After a rise the other arms cannot matter."""
        tables, cell = self.tables, self.cells[table]
        score, weight = (
            self.watches[cell, arm, direction + SCORE],
            self.watches[cell, arm, direction + WEIGHT],
        )
        explained, attribute = self._explained(table), tables.attributes[table, 0]
        for other in range(1, len(self.cells)):
            if tables.chances[other] > 0.9 or other == table:
                tables.earned[other] = max(tables.earned[other], 3.0 if tables.chances[other] > 0.9 else 0.0)
        for other in range(len(self.cells)):
            for at in range(tables.firsts[other], tables.firsts[other] + tables.used[other]):
                if table == 0 or at == cell or self._within(other, at, table, attribute):
                    for each in range(len(self.chances)):
                        if each == arm or direction == FALL:
                            kept = tables.constants.kept_information * (each != arm or at != cell)
                            tables.scale(at, each, kept / (kept + tables.weights[at, each] + 1e-9))
        # The stretch was picked for being extreme, so only half of it counts.
        tables.scores[cell, arm], tables.weights[cell, arm] = (score + weight * explained) / 2, weight / 2
        self._calm(arm)
        self.level.alarms += 1
        self.reviews = 0
        self.review()

    def _within(self, other: int, at: int, table: int, attribute: int) -> bool:
        """Whether the cell `at` of the pair `other` has the visitor's value of a changed attribute."""
        tables = self.tables
        if tables.attributes[table, 1] >= 0 or tables.attributes[other, 1] < 0:
            return False
        code, cell = tables.pair_code(attribute, self.codes[attribute]), at - tables.firsts[other]
        first, second = tables.attributes[other, 0], tables.attributes[other, 1]
        return bool(
            (first == attribute and cell // PAIR_CODES == code)
            or (second == attribute and cell % PAIR_CODES == code)
        )

    @outlined
    def review(self) -> None:
        tables, none = self.tables, 1.0
        aged = (self.reviewed + 1) / (self.information + 1)
        kept = aged**tables.constants.forgetting
        self.level.alarms *= aged
        for table in range(len(self.cells)):
            for cell in range(tables.firsts[table], tables.firsts[table] + tables.used[table]):
                self.traffic[cell] *= aged
                for arm in range(len(self.chances)):
                    tables.scale(cell, arm, kept)
            if (
                not table
                or tables.chances[table] > LIKELY
                or self.reviews <= RESTLESS_REVIEWS
                or (self.reviews + table) % REST == 0
            ):
                tables.fit(table)
            none *= 1 - tables.chances[table] * (table > 0)
        self.matter, self.reviewed, self.news = 1 - none, self.information, 0.0
        self.reviews += 1
