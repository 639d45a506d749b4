import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adswitch.assessment.assess import assess
from adswitch.assessment.counts import Counts
from adswitch.assessment.lift import lift
from adswitch.assessment.standings import _chances_best


def assessed(trials, rates, seed=0):
    trials = np.asarray(trials, float)
    rewards = np.random.default_rng(seed).binomial(trials.astype(int), rates).astype(float)
    return assess(Counts(trials[None], rewards[None], randomised=True))


@given(st.integers(0, 9999))
def test_the_chances_are_those_of_sampling(seed):
    luck = np.random.default_rng(seed)
    means, deviations = luck.normal(size=(2, 4)), luck.uniform(0.05, 2, (2, 4))
    weights = luck.dirichlet([1, 1], 4).T
    draws = luck.normal(means, deviations, (20_000, 2, 4))
    best = np.where(luck.random((20_000, 4)) < weights[0], draws[:, 0], draws[:, 1]).argmax(axis=1)
    assert _chances_best(means, deviations**2, weights) == pytest.approx(
        np.bincount(best, minlength=4) / 20_000, abs=0.03
    )


def test_an_arm_that_had_the_good_hours_gains_nothing_by_it():
    day = np.arange(60) % 2 == 0
    found = assessed(
        np.where(day[:, None], [9000, 1000], [1000, 9000]), np.outer(np.where(day, 0.3, 0.1), [1, 1.1])
    )
    assert (found.leader, found.verdict.best) == (1, 1)
    assert found.estimates[1].rate / found.estimates[0].rate == pytest.approx(1.1, abs=0.04)


def test_estimates_cover_steady_rates():
    rates = [0.05, 0.04, 0.02]
    found = [assessed([[800, 150, 50]] * 30, rates, seed).estimates for seed in range(100)]
    assert (
        np.mean([[e.low <= rate <= e.high for e, rate in zip(each, rates, strict=True)] for each in found])
        >= 0.93
    )


sizes = st.sampled_from([0, 1, 7, 1000, 10**9])


@given(
    st.lists(
        st.lists(st.tuples(sizes, st.sampled_from([0, 0.01, 0.5, 1])), min_size=3, max_size=3),
        min_size=1,
        max_size=20,
    ),
    st.booleans(),
)
def test_any_counts_get_a_proper_answer(periods, randomised):
    trials, rates = np.array(periods).transpose(2, 0, 1)
    found = assess(Counts(trials[None], (trials * rates)[None], randomised))
    assert sum(found.chances) == pytest.approx(1)
    assert found.verdict.best in (None, found.leader)
    assert all(0 <= low <= (rate or 0) <= high <= 1 for rate, low, high in found.estimates)


def test_the_lift_covers_at_every_look_while_the_share_and_the_level_change():
    luck, always = np.random.default_rng(1), 0
    for _ in range(200):
        groups, covered = np.zeros((2, 4)), True
        for look in range(60):
            own, held, rate = (500, 500, 0.02) if look < 30 else (1900, 100, 0.1)
            groups[look // 30] += [own, luck.binomial(own, 1.2 * rate), held, luck.binomial(held, rate)]
            found = lift(groups)
            covered &= found is None or found.low <= 0.2 <= found.high
        always += covered
    assert always >= 190
    assert found.high - found.low < 0.8


@pytest.mark.parametrize("groups", [[], [[100, 50, 0, 0]], [[100, 50, 100, 0]], [[0, 0, 100, 50]]])
def test_no_lift_without_rewards_on_both_sides(groups):
    assert lift(groups) is None


@pytest.mark.parametrize("randomised", [False, True])
@pytest.mark.parametrize("views", [5000, 500_000])
def test_a_swap_shows_though_the_busiest_arm_is_far_behind_both(randomised, views):
    rates = np.repeat([[0.03, 0.02, 0.015], [0.02, 0.03, 0.015]], [35, 25], axis=0)
    trials = np.tile([views, views, views + 100], (60, 1))
    rewards = np.random.default_rng(1).binomial(trials, rates)
    found = assess(Counts(1.0 * trials[None], 1.0 * rewards[None], randomised))
    assert found.chances[1] > 0.99
    assert [each.rate for each in found.estimates] == pytest.approx(rates[-1], rel=0.08)
