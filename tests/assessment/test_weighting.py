import numpy as np
import pytest

import adswitch
from adswitch.assessment.assess import assess
from adswitch.assessment.tally import WEIGHTS, Tally


def tally_of(seed, chances, rates, visitors=60_000):
    """`chances` and `rates` are [kind, arm], for kinds of visitors that are equally common."""
    rng, chances, rates = np.random.default_rng(seed), np.array(chances), np.array(rates)
    kinds, numbers = rng.integers(len(rates), size=visitors), np.arange(visitors)
    arms = (rng.random((visitors, 1)) > chances[kinds].cumsum(axis=1)).sum(axis=1)
    decided = arms, 0 * arms, chances[kinds, arms]
    clicks = 1.0 * (rng.random(visitors) < rates[kinds, arms])
    return (
        Tally.empty(rates.shape[1])
        .with_views(1.0 * numbers, *decided)
        .with_rewards(numbers, *decided, clicks)
    )


@pytest.mark.parametrize("seldom", [0.007, 0.03, 0.1, 0.3])
def test_an_arm_is_not_credited_with_the_visitors_that_it_gets(seldom):
    chances, rates = [[1 - seldom, seldom], [seldom, 1 - seldom]], [[0.04, 0.02], [0.10, 0.12]]
    found = [
        assess(tally_of(seed, chances, rates).counts(True, personal=seldom > 0.05)) for seed in range(20)
    ]
    assert sum(each.verdict.best is not None for each in found) <= 1
    for estimates in zip(*(each.estimates for each in found), strict=True):
        assert np.mean([each.rate for each in estimates]) == pytest.approx(0.07, abs=0.007)
        assert sum(each.low < 0.07 < each.high for each in estimates) >= 18


def test_an_arm_that_is_best_over_all_is_still_confirmed():
    tally = tally_of(0, [[0.99, 0.01], [0.01, 0.99]], [[0.20, 0.02], [0.10, 0.12]])
    assert assess(tally.counts(True)).verdict.best == 0


@pytest.mark.parametrize("seldom", [0.007, 0.1, 0.5])
def test_equal_probabilities_give_the_plain_views(seldom):
    tally = tally_of(0, [[1 - seldom, seldom]], [[0.1, 0.1]])
    assert tally.counts(True).trials == pytest.approx(tally.sums[WEIGHTS] * [1 - seldom, seldom])


def test_an_experiment_with_attributes_estimates_what_all_visitors_would_earn():
    kinds = [("phone", 0.6, [0.04, 0.02]), ("desktop", 0.4, [0.10, 0.12])]
    visitors = [{"context": {"device": name}, "share": share, "means": means} for name, share, means in kinds]
    for poll in adswitch.simulate_experiment(adswitch.Scenario(visitors=visitors, horizon=100_000), polls=4):
        assert poll.results["best"] != 1
        for arm, rate in zip(poll.results["arms"].values(), [0.064, 0.06], strict=True):
            assert arm["estimate"]["low"] < rate < arm["estimate"]["high"]
