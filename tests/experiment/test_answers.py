"""What a site gets with default settings. benchmarks/experiment.py measures the same over many more runs."""

import numpy as np
import pytest

from benchmarks import experiment as benchmark
from benchmarks.experiment import DAY, cycle, decay, outage, scenario, steady


def runs(problem, count, **options):
    return [benchmark.run(problem, options, benchmark.REPORTING + seed) for seed in range(count)]


@pytest.mark.parametrize("level", [steady, cycle])
def test_a_clear_winner_is_named_within_2000_settled_visitors(level):
    found = runs(scenario([0.3, 0.05, 0.05], 2600, level), 20, polls=1)
    assert [poll.results["best"] for [poll] in found] == [0] * 20


@pytest.mark.parametrize("level", [steady, cycle])
def test_a_narrow_winner_is_named_at_little_cost(level):
    problem = scenario([0.03, 0.02, 0.02], 100_000, level)
    found = runs(problem, 12, polls=5)
    assert sum(polls[2].results["best"] == 0 for polls in found) >= 9
    assert np.mean([polls[-1].regret for polls in found]) < 0.2 * found[0][-1].even_regret


def test_a_swap_is_confirmed_and_the_old_arm_is_given_up_first():
    for polls in runs(scenario([0.1, 0.05], 40_000, swap_at=20_000), 8, polls=20):
        assert all(poll.results["best"] != 0 for poll in polls[12:])
        assert [(each["previous"], each["best"]) for each in polls[-1].results["changes"]] == [(0, 1)]


def test_equal_arms_are_seldom_told_apart_and_their_estimates_agree():
    levels = (cycle, decay, outage)
    found = [polls for level in levels for polls in runs(scenario([0.25] * 3, 15_000, level), 10, polls=15)]
    assert (
        sum(any(p.results["best"] is not None or p.results["changes"] for p in polls) for polls in found) <= 2
    )
    estimates = [[arm["estimate"] for arm in polls[-1].results["arms"].values()] for polls in found]
    assert sum(max(e["low"] for e in each) <= min(e["high"] for e in each) for each in estimates) >= 29


def test_rewards_move_the_traffic_long_before_the_window_closes():
    problem = scenario([0.06, 0.03, 0.03], 20_000)
    found = runs(problem, 8, polls=1, visitors_per_hour=21_000, delay=benchmark.SECONDS)
    assert {(poll.results["leader"], poll.results["open_decisions"] > 19_000) for [poll] in found} == {
        (0, True)
    }
    assert np.mean([poll.regret for [poll] in found]) < 0.25 * found[0][-1].even_regret


def test_an_arm_whose_rewards_are_slower_but_more_wins_in_the_end():
    for [poll] in runs(scenario([0.12, 0.06], 100_000), 3, polls=1, delay=[2.0 * DAY, 0.0], **benchmark.SHOP):
        assert (poll.results["best"], poll.results["arms"][0]["weight"] > 0.9) == (0, True)


def test_late_rewards_are_shown_by_arm():
    [[poll]] = runs(scenario([0.06, 0.08], 30_000), 1, polls=1, delay=[0.0, 2.0 * 3600])
    late = [arm["late_rewards"] for arm in poll.results["arms"].values()]
    assert late[0] == 0 < late[1] == poll.results["late_rewards"]


def test_a_decision_without_a_rival_is_no_evidence(site):
    shop = site()
    shop.serve({"A": 0.1, "B": 0.1}, 200)
    shop.serve({"B": 1}, 100, among=["B"])
    assert shop.settled()["best"] is None
    assert shop.by_arm("chance_best")["B"] < 0.9


def test_there_is_always_an_answer(site):
    shop = site("ABC")
    assert (shop.results()["leader"], shop.by_arm("chance_best")) == (None, dict.fromkeys("ABC", 1 / 3))
    shop.serve({"A": 0, "B": 0.5, "C": 0}, 30)
    assert (shop.results()["leader"], sum(shop.by_arm("chance_best").values())) == ("B", pytest.approx(1))


def test_without_confirm_beaten_arms_get_less():
    problem = scenario([0.03, 0.02, 0.02], 40_000)
    lost = [
        np.median([poll.regret for [poll] in runs(problem, 10, polls=1, confirm=on)]) for on in (False, True)
    ]
    assert lost[0] < 0.8 * lost[1]


@pytest.mark.parametrize("seconds", [0, 1e-4, 1000])
def test_the_pace_of_the_clock_does_not_matter(site, seconds):
    shop = site()
    shop.serve({"A": 0.3, "B": 0.05}, 1500, seconds)
    assert shop.settled()["best"] == "A"


def test_a_clock_that_is_a_year_ahead_for_a_while_does_no_harm(site):
    shop = site(reward_window_seconds=60)
    first = shop.decide(request_id="first")
    shop.serve({"A": 0.5, "B": 0.1}, 2000)
    shop.now += 365 * DAY
    shop.serve({"A": 0, "B": 0}, 5)
    shop.now -= 365 * DAY
    shop.serve({"A": 0.1, "B": 0.5}, 4000)
    results = shop.settled()
    assert (results["best"], results["open_decisions"], shop.decide(request_id="first")) == ("B", 0, first)
