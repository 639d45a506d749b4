"""Tracker's compiled state. Rewards are counted as they come, and reviewed together when they may matter."""

import math

import numpy as np

from adswitch.compiled import FloatCube, Floats, Ints, bind, outlined
from adswitch.policies.attributes.state import Tastes
from adswitch.policies.state import BUSY, NEEDS_READING, NO_ARM, PolicyState
from adswitch.policies.tracker.champion import Champion
from adswitch.policies.tracker.model import Model
from adswitch.policies.tracker.orders import Orders
from adswitch.policies.tracker.split import Split
from adswitch.policies.tracker.steadiness import Steadiness

LONGEST_REVIEW_SPACING = 2000.0


class TrackerState(PolicyState):
    unsaved = ("partial_split", "periods")

    model: Model
    steadiness: Steadiness
    champion: Champion
    split: Split
    partial_split: Split  # for a choice among some of the arms
    periods: FloatCube  # what `observe` is to take in
    # Since the last review:
    trials: Floats
    wins: Floats
    gathered: float
    information: float
    backlog: float  # the most choices that awaited a reward
    review_spacing: float
    lag: float
    pending: Ints  # choices that await a reward; only for removing an arm
    all_pending: int  # counted apart, so that what is learned does not depend on which arms were chosen

    def __init__(self, arms: int) -> None:
        self.model, self.steadiness, self.champion = Model(arms), Steadiness(arms), Champion(arms)
        self.split, self.partial_split = Split(arms), Split(arms)
        self.trials, self.wins = np.zeros((2, arms))
        self.pending, self.periods = np.zeros(arms, np.int64), np.zeros((3, 0, arms))

    def choose(self) -> int:
        return self._draw(self.split)

    def choose_among(self, size: int) -> int:
        self.divide_among(size)
        self.choices += 1
        return self._draw(self.partial_split)

    def choose_for(self, tastes: Tastes, context: int, size: int) -> int:
        """Among all arms if `size` is 0. `context` is what `Tastes.meet` takes."""
        if not tastes.meet(context):
            return NEEDS_READING
        if size:
            self.divide_among(size)
        split = self.partial_split if size else self.split
        tastes.divide(split.members, split.size, split.chances)
        left, position = self.random.uniform(), 0
        while position < split.size - 1 and left >= tastes.chances[position]:
            left, position = left - tastes.chances[position], position + 1
        self.choices += 1
        return self._chosen(split.members[position], tastes.chances[position])

    def offer_from(self, tastes: Tastes, context: int, arm: int, reward: float) -> int:
        """`offer`, for a visitor."""
        if self.signals:
            return BUSY
        if not tastes.meet(context):
            return NEEDS_READING
        tastes.learn(arm, 1.0, reward)
        self.learn(arm, reward)
        return self.signals

    def _draw(self, split: Split) -> int:
        position = split.position_at(self.random.uniform())
        return self._chosen(split.members[position], split.chances[position])

    def _chosen(self, arm: int, probability: float) -> int:
        self.probability = probability
        self.pending[arm] += 1
        self.all_pending += 1
        return int(arm)

    def chance(self, arm: int) -> float:
        return float(self.split.chances[arm])

    def update(self, arm: int, reward: float) -> None:
        self.pending[arm] = max(self.pending[arm] - 1, 0)
        self.all_pending = max(self.all_pending - 1, 0)
        self.backlog = max(self.backlog, self.all_pending)
        self.trials[arm] += 1
        self.wins[arm] += self.steadiness.note(arm, reward)
        self.gathered += 1
        self.information += self.split.paces[arm]
        rate = self.model.means[arm]
        expected = self.trials[arm] * rate
        surprise = self.steadiness.worth[arm] * (self.wins[arm] - expected) ** 2
        surprising = surprise > self.model.constants.review_surprise * expected * (1 - rate) + 1
        pressing = surprising or self.information > self.model.constants.review_information
        # A review's cost grows with the arms, so with many they are spaced out.
        if self.gathered >= self.review_spacing or (pressing and 2 * self.gathered >= self.arms):
            self.review()

    def gather_period(self, trials: Floats, wins: Floats) -> None:
        self.trials[:], self.wins[:] = trials, wins
        self.gathered = self.backlog = trials.sum()
        self.updates += int(self.gathered)
        self.pending = np.maximum(self.pending - trials.astype(np.int64), 0)
        self.all_pending = max(self.all_pending - int(self.gathered), 0)

    @outlined
    def review(self) -> None:
        if not self.gathered:
            return
        self.steadiness.review(self.trials, self.wins)
        self.model.observe(self.trials, self.wins, self.steadiness.worth)
        self.champion.compare(self.model, self.trials, self.wins, self.steadiness.worth)
        # The lag fades over a few times its own length, so it outlasts the delivery of a batch.
        self.lag = max(self.backlog, self.lag * 4 * self.lag / (4 * self.lag + self.gathered))
        self.gathered = self.information = self.backlog = 0.0
        self._divide()
        leader = self.split.lead
        rate = self.model.means[leader]
        rate = min(rate, 0.5) if self.model.order_noise else rate
        spacing = self.model.constants.review_spacing * math.sqrt(self.model.age / (rate * (1 - rate)))
        self.review_spacing = max(self.arms, 4.0, min(spacing, LONGEST_REVIEW_SPACING))
        overthrown = self.champion.defend(
            self.model, leader, self.trials[leader] * self.steadiness.worth[leader]
        )
        if overthrown != NO_ARM:
            self.report_change(overthrown, leader)
        for arm in range(self.arms):
            self.trials[arm] = self.wins[arm] = 0.0

    def observe(self, lag: float) -> None:
        trials, wins = self.periods[0], self.periods[1]
        for period in range(len(trials)):
            if trials[period].sum() > 0:
                self.steadiness.note_period(self.periods, period)
                self.steadiness.review(trials[period], wins[period])
                self.model.observe(trials[period], wins[period], self.steadiness.worth)
        self.lag = lag
        self._divide()

    def _divide(self) -> None:
        self.steadiness.appraise(self.model)
        self.split.divide(self.model, self.steadiness.worth, self.arms, self.lag)

    def divide_among(self, size: int) -> None:
        self.partial_split.divide(self.model, self.steadiness.worth, size, self.lag)

    def rearranged(self, origins: Ints) -> TrackerState:
        """A state with more or fewer arms. `origins` has each arm's old index, or NO_ARM for a new one."""
        if self.model.duels.anchor not in (NO_ARM, *origins):
            bind(TrackerState.move_anchor, self)(origins[self.model.recent_trials[origins].argmax()])
        state, old, known = type(self)(len(origins)), self.leaves(), origins != NO_ARM
        state.random = self.random
        for name, (owner, field) in state.leaves().items():
            value, blank = getattr(*old[name]), getattr(owner, field)
            if np.shape(value) == np.shape(blank):
                setattr(owner, field, value)
            elif not isinstance(owner, Split):
                blank[known] = value[origins[known]]
        state.arms, state.gathered = len(origins), state.trials.sum()
        state.all_pending = min(self.all_pending, int(state.pending.sum()))
        for beliefs in (state.model.own, state.model.duels):
            beliefs.marks[~known] = beliefs.clock
        if self.model.duels.anchor != NO_ARM:
            state.model.duels.anchor = origins.tolist().index(self.model.duels.anchor)
        if self.champion.arm in origins:
            state.champion.arm = state.champion.challenger = origins.tolist().index(self.champion.arm)
        else:
            state.champion = Champion(len(origins))
        bind(TrackerState.settle, state)()
        return state

    def move_anchor(self, arm: int) -> None:
        self.model.duels.move_anchor(arm)

    def settle(self) -> None:
        for arm in range(self.arms):
            self.model.own.summarise(arm)
            self.model.duels.summarise(arm)
        self.model.summarise()
        self._divide()


class AmountTrackerState(TrackerState):
    """Its wins are orders."""

    steadiness: Orders  # type: ignore[assignment]

    def __init__(self, arms: int) -> None:
        super().__init__(arms)
        self.steadiness = Orders(arms)
