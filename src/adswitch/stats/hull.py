"""Convex hulls of growing paths.

A function that is convex in (x, y) peaks at a vertex of the hull, so a test over all windows of a path
needs only the vertices. Noise leaves about ln n of them; smooth drift without noise can leave all n.
"""

from typing import ClassVar

import numpy as np

from adswitch.compiled import FloatCube, Ints, State, doubled

LOWER, UPPER = 0, 1


class Hulls(State):
    """Path p has the chains 2p + LOWER and 2p + UPPER, each a stack of vertices in order of x."""

    growing: ClassVar = {"vertices": 1}

    vertices: FloatCube  # chain, position, (x, y)
    sizes: Ints
    crowded: bool  # A chain is full: call make_room before the next append to it.

    def __init__(self, paths: int, capacity: int = 32) -> None:
        self.vertices = np.zeros((2 * paths, capacity, 2))
        self.sizes = np.ones(2 * paths, np.int64)

    def reset(self, path: int) -> None:
        """Leave only the origin."""
        self.sizes[2 * path] = self.sizes[2 * path + 1] = 1

    def append(self, path: int, x: float, y: float) -> None:
        self._push(2 * path + LOWER, x, y, 1.0)
        self._push(2 * path + UPPER, x, y, -1.0)

    def _push(self, chain: int, x: float, y: float, turn: float) -> None:
        vertices, size = self.vertices, self.sizes[chain]
        while size > 1:
            x0, y0 = vertices[chain, size - 2, 0], vertices[chain, size - 2, 1]
            x1, y1 = vertices[chain, size - 1, 0], vertices[chain, size - 1, 1]
            if turn * ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) > 0:
                break
            size -= 1
        vertices[chain, size, 0], vertices[chain, size, 1] = x, y
        self.sizes[chain] = size + 1
        if size + 1 == vertices.shape[1]:
            self.crowded = True

    def make_room(self) -> None:
        if self.crowded:
            self.vertices = doubled(self.vertices, axis=1)
            self.crowded = False
