import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, norm

import adswitch
from adswitch import bounds

LOG = math.log(10_000)


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (bounds.confidence_radius, (100, 10_000, 1), 0.858386),
        (bounds.hoeffding_tail, (0.1, 100), math.exp(-2)),
        (bounds.hoeffding_interval, (0.5, 200, 2 / math.e), (0.45, 0.55)),
        (bounds.kl_interval, (0, 100), (0, 1 - 0.025**0.01)),
        (bounds.kl_interval, (0.5, 10, 0.02), (0.112091, 0.887909)),
        (bounds.follow_the_leader_regret, ([0.9, 0.1],), 3.3),
        (bounds.follow_the_leader_regret, ([0.5, 0.5],), 0),
        (bounds.explore_then_exploit_regret, (2, 10_000), 1546 + 20_000 * math.sqrt(2 * LOG / 773)),
        (bounds.ucb_regret, ([0.9, 0.1, 0.9], 10_000, 1), 40 * LOG + 0.8002),
        (bounds.successive_elimination_regret, ([0.9, 0.1], 10_000), 40 * LOG + 0.8002),
        (bounds.lai_robbins, ([1 / 3, 1 / 2], 10_000), LOG / 6 / 0.0566330),
        (bounds.lai_robbins, ([1, 0.5],), 0),
        (bounds.adswitch_rate, (10_000, 3), 200 * LOG),
        (bounds.adswitch_k_rate, (4, 10_000, 3), 400 * math.sqrt(LOG)),
        (bounds.drift_rate, (10, 1000, 0.8), 300),
        (bounds.naive_pulls, (10, 0.1), 11_990),
        (bounds.median_elimination_pulls, (10, 0.1), 1_486_689),
        (bounds.characteristic_time, ([0.5, 0.45, 0.43, 0.4],), 989.79),
        (bounds.characteristic_time, ([0.3, 0.21, 0.2, 0.19, 0.18],), 326.642),
        (bounds.characteristic_time, ([0.5, 0.5, 0.1],), math.inf),
        (bounds.characteristic_time, ([0.5 + 1e-9, 0.5],), 2e18),
        (bounds.fewest_pulls, ([1, 0], 0.1), 0.8 * math.log(9) / math.log(2)),
        (bounds.optimal_weights, ([0.5, 0.5, 0.1],), [0.5, 0.5, 0]),
        (bounds.change_count, ([[0.1, 0.2], [0.1, 0.2], [0.4, 0.1], [0.4, 0.3]],), 2),
        (bounds.variation, ([[0.1, 0.2], [0.1, 0.2], [0.4, 0.1], [0.4, 0.3]],), 0.5),
        (bounds.variation, (adswitch.Scenario([[0, 1], [0.5, 0]], [0, 50], 99, drift=True),), 1),
    ],
)
def test_worked_values(function, arguments, expected):
    assert function(*arguments) == pytest.approx(expected, rel=1e-5)


@given(st.floats(0, 5), st.floats(0.1, 4))
def test_the_tail_bound_covers_the_normal_tail(deviation, variance):
    assert norm.sf(deviation, scale=math.sqrt(variance)) <= bounds.subgaussian_tail(deviation, variance)


@pytest.mark.parametrize("interval", [bounds.hoeffding_interval, bounds.kl_interval])
@given(mean=st.floats(1e-6, 1), pulls=st.integers(1, 60), delta=st.floats(1e-6, 0.5))
def test_intervals_cover_the_mean(interval, mean, pulls, delta):
    ends = np.array([interval(clicks / pulls, pulls, delta) for clicks in range(pulls + 1)])
    missed = (mean < ends[:, 0]) | (mean > ends[:, 1])
    assert binom.pmf(np.flatnonzero(missed), pulls, mean).sum() <= delta


def test_simulated_regret_stays_under_its_bound():
    means, horizon = [0.5, 0.3], 100_000
    limits = {
        "follow-the-leader": bounds.follow_the_leader_regret(means),
        "explore-then-exploit": bounds.explore_then_exploit_regret(2, horizon),
        "successive-elimination": bounds.successive_elimination_regret(means, horizon),
        "ucb": bounds.ucb_regret(means, horizon),
    }
    for name, result in adswitch.simulate(
        adswitch.Scenario(means, horizon=horizon), list(limits), 20
    ).items():
        assert 0 < result.regret.mean() < limits[name]


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (bounds.hoeffding_tail, (-1, 10), "deviation"),
        (bounds.kl_interval, (0.5, 0), "pulls"),
        (bounds.ucb_regret, ([0.5, math.nan], 100), "between 0 and 1"),
        (bounds.ucb_regret, ([0.5, 0.4], 1), "horizon"),
        (bounds.follow_the_leader_regret, ([0.1, 0.2, 0.3],), "two arms"),
        (bounds.naive_pulls, (2, 0), "epsilon"),
    ],
)
def test_bad_input_is_named(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
