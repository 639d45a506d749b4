"""Every running total of the rewards of some arms that are pulled in turn."""

from typing import ClassVar

import numpy as np

from adswitch.compiled import Floats, Ints, State

SHIFT = 4
BITS = 1 << SHIFT
ONES = np.array([byte.bit_count() for byte in range(256)])


class History(State):
    """Tables with one column per arm, stored flat so that `reset` can widen them again.

    Clicks take half a byte each: a word holds `BITS` of them, below the count of all earlier ones. Other
    rewards take eight bytes, in a table that stays empty until the first of them.
    """

    growing: ClassVar = {"words": 0, "amounts": 0}

    width: int
    columns: Ints  # by arm
    counts: Ints  # by arm, as are the next two
    clicks: Ints
    paid: Floats  # the sum of the rewards other than clicks
    words: Ints
    amounts: Floats  # row n is `paid` after n rewards
    fractional: bool

    def __init__(self, arms: int) -> None:
        self.columns, self.counts, self.clicks = np.zeros((3, arms), np.int64)
        self.paid, self.words, self.amounts = np.zeros(arms), np.zeros(4 * arms, np.int64), np.zeros(0)
        self.width, self.columns = arms, np.arange(arms)

    def reset(self) -> None:
        self.width = len(self.columns)
        for arm in range(self.width):
            self.columns[arm], self.counts[arm], self.clicks[arm], self.paid[arm] = arm, 0, 0, 0.0

    def append(self, arm: int, reward: float) -> bool:
        """Return whether `make_room` must be called before the next reward."""
        count, column = self.counts[arm], self.columns[arm]
        slot, bit, click = (count >> SHIFT) * self.width + column, count & (BITS - 1), int(reward == 1)
        self.words[slot] = (self.words[slot] if bit else self.clicks[arm] << BITS) | (click << bit)
        if len(self.amounts):
            self.amounts[count * self.width + column] = self.paid[arm]
        self.counts[arm] += 1
        self.clicks[arm] += click
        self.paid[arm] += reward - click
        self.fractional |= reward != click
        return bool(
            (((count + 1) >> SHIFT) + 1) * self.width > len(self.words)
            or (self.fractional and (count + 2) * self.width > len(self.amounts))
        )

    def total(self, arm: int) -> float:
        return float(self.clicks[arm] + self.paid[arm])

    def total_after(self, arm: int, count: int) -> float:
        """The sum of the arm's first `count` rewards."""
        if count == self.counts[arm]:
            return self.total(arm)
        column = self.columns[arm]
        word = self.words[(count >> SHIFT) * self.width + column]
        earlier = word & ((1 << (count & (BITS - 1))) - 1)
        clicks = (word >> BITS) + ONES[earlier & 255] + ONES[earlier >> 8]
        return float(clicks + (self.amounts[count * self.width + column] if len(self.amounts) else 0.0))

    def make_room_for(self, arms: Ints) -> None:
        """Forget all other arms, and give these twice the rows that they fill."""
        rows = 2 * int(self.counts[arms].max(initial=0)) + 2
        self.words = self._narrowed(self.words, arms, (rows >> SHIFT) + 1)
        if self.fractional:
            self.amounts = self._narrowed(self.amounts, arms, rows)
        self.width, self.columns[arms] = len(arms), np.arange(len(arms))

    def _narrowed(self, table: np.ndarray, arms: Ints, rows: int) -> np.ndarray:
        kept = min(len(table) // self.width, rows // 2 + 1)
        narrowed = np.zeros(max(rows * len(arms), 4 * len(self.columns)), table.dtype)
        old = table[: kept * self.width].reshape(kept, self.width)
        narrowed[: kept * len(arms)] = old[:, self.columns[arms]].ravel()
        return narrowed
