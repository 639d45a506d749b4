import numpy as np
import pytest
from scipy.stats import binomtest

from adswitch.stats.rates import pooled_rate, wilson


@pytest.mark.parametrize(("clicks", "trials"), [(0, 10), (3, 10), (10, 10), (46, 10_000)])
def test_wilson_agrees_with_scipy(clicks, trials):
    assert wilson(clicks / trials, trials) == pytest.approx(
        binomtest(clicks, trials).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_week_of_days_covers_the_true_rate(noise):
    random, trials = np.random.default_rng(1), np.full(7, 10**6)
    weeks = (random.binomial(trials, 0.03 * (1 + noise * random.normal(size=7))) for _ in range(1000))
    rates = [pooled_rate(trials.astype(float), week) for week in weeks]
    assert 0.93 <= np.mean([rate.low <= 0.03 <= rate.high for rate in rates]) <= 0.995


def test_without_trials_nothing_is_known():
    assert pooled_rate(np.zeros(7), np.zeros(7)) == (None, 0, 1)
