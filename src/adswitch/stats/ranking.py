"""Keep the arm with the highest score at hand while single scores change."""

import numpy as np

from adswitch.compiled import Floats, Ints, State


class Ranking(State):
    """A binary heap. Among equal scores the lowest arm is on top."""

    scores: Floats  # by position in the heap
    arms: Ints  # by position in the heap
    positions: Ints  # by arm

    def __init__(self, arms: int, score: float) -> None:
        self.scores = np.full(arms, score)
        self.arms = np.arange(arms)
        self.positions = np.arange(arms)

    def top(self) -> int:
        return int(self.arms[0])

    def rescore(self, arm: int, score: float) -> None:
        position, count = self.positions[arm], len(self.arms)
        while position > 0 and not self._beats((position - 1) >> 1, arm, score):
            parent = (position - 1) >> 1
            self._place(position, self.arms[parent], self.scores[parent])
            position = parent
        while 2 * position + 1 < count:
            child = 2 * position + 1
            if child + 1 < count:
                child += self._beats(child + 1, self.arms[child], self.scores[child])
            if not self._beats(child, arm, score):
                break
            self._place(position, self.arms[child], self.scores[child])
            position = child
        self._place(position, arm, score)

    def _beats(self, position: int, arm: int, score: float) -> bool:
        held = self.scores[position]
        return bool((held > score) | ((held == score) & (self.arms[position] < arm)))

    def _place(self, position: int, arm: int, score: float) -> None:
        self.arms[position], self.scores[position], self.positions[arm] = arm, score, position
