import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import adswitch
from adswitch.planning.plan import plan
from adswitch.reports import plan_text
from adswitch.simulation.identification import identify
from benchmarks.claims import planner


@pytest.mark.parametrize(("rate", "difference", "arms"), [(0.02, 0.03, 2), (0.3, 0.2, 6)])
def test_searches_take_what_was_planned(rate, difference, arms):
    needs, means = plan(rate, difference, arms, daily_traffic=100), [rate] * (arms - 1) + [rate + difference]
    for name in ("track-and-stop", "track-and-stop:threshold=practical"):
        method = needs.methods[name]
        pulls = identify(means, method.spec, runs=300).pulls
        assert pulls.mean() == pytest.approx(method.visitors, rel=0.2)
        assert 0.88 <= (pulls <= method.unlucky.visitors).mean() < 1
        assert pulls.mean() > needs.lower_bound.visitors
    for name in ("naive", "median-elimination"):
        method = needs.methods[name]
        assert identify(means, method.spec, runs=1).pulls[0] == method.visitors == round(100 * method.days)


@pytest.mark.parametrize(("rate", "difference", "arms"), [(0.01, 0.002, 2), (0.3, 0.1, 10), (0.02, 0.03, 4)])
def test_the_even_split_errs_as_often_as_planned(rate, difference, arms):
    pulls = plan(rate, difference, arms, daily_traffic=1).methods["explore-then-exploit"].visitors // arms
    clicks = np.random.default_rng(0).binomial(
        pulls, [rate + difference] + [rate] * (arms - 1), (50_000, arms)
    )
    assert (clicks[:, 0] <= clicks[:, 1:].max(axis=1)).mean() == pytest.approx(0.05, abs=0.007)


@pytest.mark.parametrize(("rate", "difference", "arms"), [(0.05, 0.15, 2), (0.4, 0.2, 2), (0.1, 0.25, 4)])
def test_adswitch_takes_what_was_planned(rate, difference, arms):
    needs = plan(rate, difference, arms, daily_traffic=500)
    assert planner.rounds_to_learn(needs, 20) == pytest.approx(needs.tracking.learn.visitors, rel=0.15)
    assert planner.rounds_to_notice(needs, 300) == pytest.approx(needs.tracking.notice.visitors, rel=0.25)


def test_the_findable_difference_takes_all_the_days():
    findable = plan(0.01, 0.002, 3, daily_traffic=500, days=30).findable_difference
    assert plan(0.01, findable, 3, daily_traffic=500).methods["track-and-stop"].days == pytest.approx(
        30, 1e-3
    )
    assert plan(0.01, 0.002, daily_traffic=1, days=2).findable_difference is None


@given(st.floats(-12, -1e-5), st.floats(-6, 0), st.integers(2, 9), st.floats(-3, 10), st.floats(-9, -0.4))
@example(-12, 0, 2, -3, -0.4)
@example(-0.3, 0, 3, 10, -9)
def test_any_allowed_input_gives_finite_figures_in_order(rate, share, arms, traffic, delta):
    difference = max((1 - 10**rate) * 10**share, 1e-6)
    needs = plan(10**rate, difference, arms, daily_traffic=10**traffic, delta=10**delta)
    json.dumps([asdict(needs), plan_text.advice(needs), plan_text.rows(needs)], allow_nan=False)
    assert needs.lower_bound.visitors <= needs.methods["track-and-stop"].visitors
    assert 0 < needs.tracking.notice.visitors < needs.tracking.horizon


@pytest.mark.parametrize("rewards", ["click", "amount"])
def test_an_experiment_confirms_about_when_the_plan_says(rewards):
    need = adswitch.plan(0.1, 0.05, 3, daily_traffic=1000, rewards=rewards).experiment
    rates, kind = [0.15, 0.1, 0.1], {"rewards": "amount"} if rewards == "amount" else {}
    scenario = adswitch.Scenario(rates, horizon=need.unlucky.visitors, buyers=rates, **kind)
    runs = (
        adswitch.simulate_experiment(scenario, polls=20, seed=seed, reward_window_seconds=1)
        for seed in range(30)
    )
    firsts = sorted(
        next((poll.visitors for poll in polls if poll.results["best"] == 0), 1e9) for polls in runs
    )
    assert 0.6 < firsts[15] / need.visitors < 1.6
    assert firsts[23] < 1e9
