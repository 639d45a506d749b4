import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.stats.kl_indices import KLIndices
from adswitch.stats.random import Random
from tests.policies.naive import assert_largest, indices

INDEX = 0.887909  # of a mean of 0.5 after 10 pulls in 100 rounds
pulls = st.sampled_from([0, 1e-60, 1e-3, 1, 2, 100, 101, 1e6, 1e12])
means = st.sampled_from([0, 1e-300, 1e-9, 0.01, 0.5, 1 - 1e-12, 1]) | st.floats(0, 1)


def test_the_reference_gives_the_known_index():
    assert 1 - math.exp(-indices(10, 0.5, math.log(100))) == pytest.approx(INDEX, abs=1e-6)


@pytest.mark.parametrize(("rival", "winner"), [(INDEX - 1e-6, 0), (INDEX + 1e-6, 1)])
def test_the_known_index_decides_against_a_rival_without_doubt(rival, winner):
    found = KLIndices(2)
    found.rounds = 100
    found.set(0, 10, 0.5)
    found.set(1, 1e15, rival)
    assert found.draw(Random(0)) == winner


@given(st.lists(st.tuples(st.integers(0, 3), pulls, means, st.sampled_from([1, 2, 1e3, 1e15])), min_size=20))
def test_extreme_evidence_and_levels_that_jump_both_ways(steps):
    found, held, chosen, evidence = KLIndices(4), [(1, 0.5)] * 4, [], []
    for arm in range(4):
        found.set(arm, *held[arm])
    for arm, count, mean, rounds in steps:
        found.rounds, held[arm] = rounds, (count, mean)
        found.set(arm, count, mean)
        chosen.append(found.draw(Random(0)))
        evidence.append([(*each, math.log(rounds)) for each in held])
    assert_largest(chosen, evidence)


@pytest.mark.parametrize("tied", [[(0, 0)] * 3, [(7, 0.3)] * 3, [(1, 1), (5, 1), (9, 1)]])
def test_ties_are_broken_evenly(tied):
    found, random = KLIndices(4), Random(0)
    found.rounds = 50
    for arm, (count, mean) in enumerate([tied[0], (20, 0.1), *tied[1:]]):
        found.set(arm, count, mean)
    assert [found.chance(arm) for arm in range(4)] == [1 / 3, 0, 1 / 3, 1 / 3]
    drawn = Counter(found.draw(random) for _ in range(3000))
    np.testing.assert_allclose([drawn[arm] for arm in range(4)], [1000, 0, 1000, 1000], rtol=0.1)
