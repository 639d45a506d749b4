import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import adswitch
from adswitch.policies.tracker import orders
from benchmarks import revenue
from benchmarks.families import REPORTING

SPEC = "tracker:rewards=amount"


def play(policy, buyers, means, rounds, seed=1, unit=1.0):
    rng, shown = np.random.default_rng(seed), []
    for draw, order in zip(rng.random(rounds).tolist(), rng.lognormal(-0.5, 1, rounds).tolist(), strict=True):
        shown.append(arm := policy.choose())
        policy.update(arm, (draw < buyers[arm]) * order * means[arm] * unit)
    return np.array(shown)


@pytest.mark.parametrize(
    ("family", "count", "limit"), [("3% buy, steady", 500, 0.9), ("3% buy, two changes", 60, 0.5)]
)
def test_revenue_lost_beside_gaussian_thompson_sampling(family, count, limit):
    ours, theirs = sum(revenue.regrets(family, REPORTING, number) for number in range(count))
    assert ours / theirs <= limit


@pytest.mark.parametrize("unit", [2.0**-30, 2.0**40])
def test_the_unit_makes_no_difference(unit):
    plain, scaled = (
        play(adswitch.make(SPEC, 2, seed=1), [0.03, 0.04], [50, 30], 20_000, unit=u) for u in (1, unit)
    )
    assert (plain == scaled).all()


@pytest.mark.parametrize(
    ("buyers", "means"), [([0.05, 0.01], [20, 300]), ([1, 1], [10, 12]), ([0.9, 0.2], [10, 70])]
)
def test_fewer_but_larger_orders_can_win(buyers, means):
    runs = [play(adswitch.make(SPEC, 2, seed=seed), buyers, means, 40_000, seed) for seed in range(10)]
    assert np.mean([shown[-5000:] for shown in runs]) > 0.85


@pytest.mark.parametrize("before", [0, 30_000])
def test_one_freak_order_does_not_take_the_traffic(before):
    shares = []
    for seed in range(10):
        play(policy := adswitch.make(SPEC, 2, seed=seed), [0.04, 0.02], [50, 50], before, seed)
        policy.update(1, 1e7)
        shares.append(play(policy, [0.04, 0.02], [50, 50], 15_000, seed + 10).mean())
    assert np.mean(shares) < (0.1 if before else 0.25)


def test_it_follows_a_change_of_the_orders_alone():
    policy = adswitch.make(SPEC, 2, seed=1)
    assert play(policy, [0.2, 0.2], [80, 40], 20_000)[-5000:].mean() < 0.1
    policy = adswitch.from_bytes(policy.to_bytes())
    assert play(policy, [0.2, 0.2], [20, 40], 20_000)[-15_000:].mean() > 0.9


def test_it_reports_a_clear_swap():
    means = np.array([[30, 8], [8, 30]])
    scenario = adswitch.Scenario(
        means, [0, 10_000], 20_000, rewards="amount", buyers=means / 60, order_spread=0.5
    )
    result = adswitch.simulate(scenario, "tracker", 40)["tracker"]
    assert ((result.delays < 3000).mean() > 0.7, result.false_alarms.sum() <= 1) == (True, True)


def test_totals_without_single_orders():
    policy = adswitch.make(SPEC, ["a", "b"])
    for _ in range(10):
        policy.update_period({"a": (20_000, 30_000.0), "b": (20_000, 39_000.0)})
    assert policy.probabilities()["b"] > 0.95


@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([0, 1e-30, 0.5, 70, 1e9, 1e30])), max_size=60))
def test_any_amounts_leave_proper_probabilities(updates):
    policy = adswitch.make(SPEC, 2)
    policy.add_arm(2)
    for arm, amount in updates:
        policy.update(arm, amount)
        assert math.isclose(sum(policy.probabilities().values()), 1)


@pytest.mark.parametrize("amount", [-1, math.nan, math.inf, "5"])
def test_what_is_no_amount_is_refused(amount):
    with pytest.raises(ValueError, match="reward must be a number"):
        adswitch.make(SPEC).update(0, amount)


@pytest.mark.parametrize(("weight", "total"), [(3, 2), (40, 60), (10, 45)])
def test_the_likelihood_of_orders_is_the_integral_over_the_priors(weight, total):
    def density(inverse):
        alike, unlike = (
            stats.gamma.pdf(inverse, each, scale=1 / each) for each in (orders.ALIKE, orders.UNLIKE)
        )
        prior = (alike + orders.UNLIKE_ODDS * unlike) / (1 + orders.UNLIKE_ODDS)
        return prior * math.exp(weight * (math.log(inverse) + 1) - inverse * total)

    exact = integrate.quad(density, 1e-9, 30, points=[weight / total, 1], epsabs=0)[0]
    assert orders._posterior(weight, total, 1)[0] == pytest.approx(math.log(exact), abs=0.01)
