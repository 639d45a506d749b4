import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.compiled import bind
from adswitch.stats import elementary
from adswitch.stats.hull import Hulls
from adswitch.stats.radius import radius
from adswitch.stats.ranking import Ranking


def naive_lower_hull(heights):
    """The points that lie strictly below every chord over them."""
    return [
        (x, y)
        for x, y in enumerate(heights)
        if all(
            (y - heights[left]) * (right - left) < (heights[right] - heights[left]) * (x - left)
            for left in range(x)
            for right in range(x + 1, len(heights))
        )
    ]


@given(st.lists(st.integers(-9, 9), max_size=40))
def test_hulls_hold_exactly_the_vertices(steps):
    hulls, heights = Hulls(2, capacity=2), np.cumsum([0, *steps])
    for x, y in enumerate(heights[1:], start=1):
        bind(Hulls.append, hulls)(1, x, y)
        hulls.make_room()
    lower, upper = (hulls.vertices[chain, : hulls.sizes[chain]] for chain in (2, 3))
    assert list(map(tuple, lower)) == naive_lower_hull(heights)
    assert list(map(tuple, upper * [1, -1])) == naive_lower_hull(-heights)


@given(st.integers(1, 20), st.lists(st.tuples(st.integers(0, 19), st.integers(0, 5)), max_size=80))
def test_ranking_has_the_first_highest_score_on_top(arms, changes):
    ranking, scores = Ranking(arms, 3.0), np.full(arms, 3.0)
    for arm, score in changes:
        bind(Ranking.rescore, ranking)(arm % arms, score)
        scores[arm % arms] = score
        assert ranking.top() == scores.argmax()


@given(st.floats(1e-300, 1e300), st.floats(-200, 600))
def test_log_and_exp_agree_with_the_standard_library(positive, power):
    assert elementary.log(positive) == pytest.approx(math.log(positive), abs=1e-10)
    assert elementary.exp(power) == pytest.approx(math.exp(power), rel=1e-9, abs=0)


def test_radius():
    assert radius(100, math.log(1e4), 1) == pytest.approx(0.858386, abs=1e-6)
    assert radius(100, math.log(1e4), 0.25) == pytest.approx(0.429193, abs=1e-6)
