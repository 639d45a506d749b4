"""When to evict: the good arms are compared on every suffix of the episode.

Good arms take turns in a fixed order, so time falls into laps. Take the last n whole laps, and the spread
between the highest and the lowest sum of an arm in them. A suffix that starts in the first of these laps and
ends in the lap under way differs from them by at most one reward at each end, so it can evict only if

    slack = √(level n) - spread - 2

is negative. Moving the start or the end by a lap changes the spread by at most 1. One slack s therefore
clears the next s lengths for the next s / 2 laps, and since s is usually about √(level n), all lengths cost
O(ln n / level) slacks per lap. Only the lengths and arms that are not cleared get the exact test.
"""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, Ints, State, outlined
from adswitch.stats.history import History

MARGIN = 2.001  # with room for rounding
OCTAVES = 64


class Contest(State):
    level: float  # c1 ln T
    shortest: int  # Fewer laps cannot evict, because no gap exceeds 1.
    history: History
    order: Ints  # The first `size` entries are the good arms.
    size: int
    turn: int  # position in `order` of the next reward
    laps: int

    due: Ints  # The lap at which the lengths from shortest · 2^octave to twice that need a new survey.
    next_due: int
    # What the survey left in doubt for this lap.
    first_length: int
    last_length: int
    watched: Ints  # by arm
    suspects: Ints  # The first `suspect_count` entries are the watched arms, in the order of their turns.
    suspect_count: int

    # By arm: the gap and the mean on the longest suffix that evicts it. The gap is 0 without one.
    gaps: Floats
    means: Floats
    # Scratch, by position in the list at hand.
    sums: Floats
    suffix_means: FloatTable  # with the reward of the suffix's first lap, and without it
    highest: Floats  # the best mean, if the suffix starts with this arm's turn

    def __init__(self, arms: int, level: float) -> None:
        self.level, self.shortest, self.history = level, max(int(min(level, 1e17)), 1), History(arms)
        self.order, self.watched, self.suspects = np.zeros((3, arms), np.int64)
        self.gaps, self.means, self.sums, self.highest = np.zeros((4, arms))
        self.due, self.suffix_means = np.zeros(OCTAVES, np.int64), np.zeros((arms, 2))

    def reset(self) -> None:
        """Start again with all arms, in the order that the caller has put in `order`."""
        self.history.reset()
        self._unwatch()
        self.size, self.turn, self.laps, self.next_due = len(self.order), 0, 0, self.shortest
        for octave in range(OCTAVES):
            self.due[octave] = 0

    def judge(self, arm: int) -> bool:
        """Take note that `arm` has had its turn, and return whether some arm now has a gap."""
        self.turn += 1
        return bool(self.watched[arm]) and self._test_suspects()

    def drop_losers(self) -> None:
        kept, turn = 0, 0
        for position in range(self.size):
            arm = self.order[position]
            if self.gaps[arm] == 0:
                self.order[kept] = arm
                kept += 1
                turn += position < self.turn
            else:
                self.gaps[arm], self.watched[arm] = 0.0, 0
        self.size, self.turn = kept, turn
        self._list_suspects()

    def end_turn(self) -> None:
        if self.turn == self.size:
            self.turn, self.laps = 0, self.laps + 1
            if self.laps >= self.next_due:
                self._survey()

    def make_room(self) -> None:
        self.history.make_room_for(self.order[: self.size])

    def _unwatch(self) -> None:
        for position in range(self.suspect_count):
            self.watched[self.suspects[position]] = 0
        self.suspect_count = self.last_length = 0

    def _list_suspects(self) -> None:
        self.suspect_count = 0
        for position in range(self.size):
            if self.watched[self.order[position]]:
                self.suspects[self.suspect_count] = self.order[position]
                self.suspect_count += 1

    @outlined
    def _survey(self) -> None:
        self._unwatch()
        octave, length, next_due = 0, self.shortest, 1 << 62
        while length <= self.laps:
            if self.due[octave] <= self.laps:
                self.due[octave] = self.laps + self._clear(length, min(2 * length - 1, self.laps))
            next_due = min(next_due, self.due[octave])
            octave, length = octave + 1, 2 * length
        self.next_due = min(next_due, length)
        if self.last_length:
            self._list_suspects()

    def _clear(self, length: int, longest: int) -> int:
        """Survey these lengths, and return after how many laps they need it again."""
        least = math.inf
        while True:
            slack = self._slack(self.order, self.size, length)
            least = min(least, slack)
            if slack < 0:
                self._watch(length, slack)
            # The longest is never skipped: it also stands for the suffixes that are about to exist.
            if length == longest:
                return 1 + int(max(least, 0.0) / 2)
            length = min(length + 1 + int(max(slack, 0.0)), longest)

    def _slack(self, arms: Ints, count: int, length: int) -> float:
        history, top, bottom = self.history, -math.inf, math.inf
        for position in range(count):
            arm = arms[position]
            gained = history.total_after(arm, self.laps) - history.total_after(arm, self.laps - length)
            self.sums[position], top, bottom = gained, max(top, gained), min(bottom, gained)
        return math.sqrt(self.level * length) - (top - bottom) - MARGIN

    def _watch(self, length: int, slack: float) -> None:
        """Watch the arms that are within the slack of the top or the bottom."""
        if not self.last_length:
            self.first_length = length
        self.last_length = length
        top, bottom = -math.inf, math.inf
        for position in range(self.size):
            top, bottom = max(top, self.sums[position]), min(bottom, self.sums[position])
        for position in range(self.size):
            if not bottom - slack < self.sums[position] < top + slack:
                self.watched[self.order[position]] = 1

    @outlined
    def _test_suspects(self) -> bool:
        found, length = False, self.first_length
        while length <= self.last_length:
            slack = self._slack(self.suspects, self.suspect_count, length)
            if slack < 0:
                found |= self._test_suffixes(self.laps - length)
            length += 1 + int(max(slack, 0.0))
        return found

    def _test_suffixes(self, lap: int) -> bool:
        """The exact test, on the suffixes that start in `lap`. A verdict replaces that of a later lap."""
        count, means, peak, found = self.suspect_count, self.suffix_means, self._rank_suffixes(lap), False
        for position in range(count):
            arm = self.suspects[position]
            for late in (1, 0):
                pulls, mean = self.history.counts[arm] - lap - late, means[position, late]
                needed = math.sqrt(self.level / (pulls - 1)) if pulls > 1 else math.inf
                if peak - mean > needed:
                    for start in range(late * (position + 1), count if late else position + 1):
                        if self.highest[start] - mean > needed:
                            self.gaps[arm], self.means[arm], found = self.highest[start] - mean, mean, True
                            break
        return found

    def _rank_suffixes(self, lap: int) -> float:
        """Fill in `suffix_means` and `highest`, and return the highest of all."""
        history, means, best = self.history, self.suffix_means, 0.0
        for position in range(self.suspect_count - 1, -1, -1):
            arm = self.suspects[position]
            for late in range(2):
                gained = history.total(arm) - history.total_after(arm, lap + late)
                means[position, late] = gained / max(history.counts[arm] - lap - late, 1)
            self.highest[position] = best = max(best, means[position, 0])
        best = 0.0
        for position in range(1, self.suspect_count):
            best = max(best, means[position - 1, 1])
            self.highest[position] = max(self.highest[position], best)
        return float(max(best, self.highest[0]))
