"""Line up a pair's cells so that those with like tastes are neighbours, and can form blocks."""

import numpy as np

from adswitch.compiled import Floats, FloatTable, Ints, State, outlined
from adswitch.policies.attributes.codebook import CODES

PRIOR_WEIGHT = 10.0  # pulls a cell with little evidence to the middle of the line
EMPTY = -1e300


class Grouping(State):
    tastes: FloatTable  # [cell, arm]
    direction: Floats  # by arm
    keys: Floats  # by cell

    def __init__(self, arms: int) -> None:
        self.tastes, self.direction, self.keys = np.zeros((CODES, arms)), np.zeros(arms), np.zeros(CODES)

    @outlined
    def line_up(self, scores: FloatTable, weights: FloatTable, cells: int, order: Ints) -> int:
        """Along the first principal component of the tastes. Empty cells come first: returns their count."""
        tastes, direction, keys, arms = self.tastes, self.direction, self.keys, len(self.direction)
        widest, empty = 0.0, 0
        for cell in range(cells):
            mean = square = 0.0
            for arm in range(arms):
                tastes[cell, arm] = scores[cell, arm] / (weights[cell, arm] + PRIOR_WEIGHT)
                mean += tastes[cell, arm] / arms
            for arm in range(arms):
                tastes[cell, arm] -= mean
                square += tastes[cell, arm] ** 2
            for other in range(cells if square >= widest else 0):
                keys[other], widest = 1.0 * (other == cell), square
        for _ in range(3):  # power iteration, from the widest taste
            for arm in range(arms):
                direction[arm] = 0.0
                for cell in range(cells):
                    direction[arm] += keys[cell] * tastes[cell, arm]
            for cell in range(cells):
                keys[cell] = 0.0
                for arm in range(arms):
                    keys[cell] += direction[arm] * tastes[cell, arm]
        for cell in range(cells):
            if not weights[cell].sum():
                keys[cell], empty = EMPTY, empty + 1
        for cell in range(cells):
            rank = 0
            for other in range(cells):
                rank += keys[other] < keys[cell] or (keys[other] == keys[cell] and other < cell)
            order[rank] = cell
        return empty
