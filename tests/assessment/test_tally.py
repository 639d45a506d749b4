import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.assessment.tally import Tally, period_starts


@given(st.integers(0, 9999), st.lists(st.integers(0, 9000), min_size=1, max_size=6))
def test_any_steps_give_the_naive_sums(seed, steps):
    luck, count = np.random.default_rng(seed), sum(steps)
    times, chances = np.sort(luck.random(count)), luck.choice([0.1, 0.5, 1], count)
    arms, groups, rewards = luck.integers(3, size=count), luck.integers(2, size=count), luck.random(count)
    tally = Tally.empty(3)
    for part in np.split(np.arange(count), np.cumsum(steps)):
        tally = tally.with_views(times[part], arms[part], groups[part], chances[part])
        part = luck.permutation(part)
        tally = tally.with_rewards(part, arms[part], groups[part], chances[part], rewards[part])
    naive, starts = np.zeros_like(tally.sums), tally.starts.tolist()
    for period, (start, stop) in enumerate(zip(starts, [*starts[1:], count], strict=False)):
        assert (tally.first_times[period], tally.last_times[period]) == (times[start], times[stop - 1])
        for at in range(start, stop):
            reward, weight = rewards[at], 0 if chances[at] == 1 else 1 / chances[at]
            naive[:, groups[at], period, arms[at]] += [
                1,
                reward,
                reward**2,
                weight,
                weight * reward,
                weight**2,
            ]
    assert tally.sums == pytest.approx(naive)


@given(st.integers(1, 10**9), st.integers(1, 10**7))
def test_periods_merge_and_never_split(decisions, more):
    before, after = period_starts(decisions), period_starts(decisions + more)
    assert set(after[after < decisions]) <= set(before)
    assert len(after) < 60 * np.log2(2 + decisions + more)
