from datetime import datetime

import numpy as np
import pytest

from adswitch.service.ledger import totals
from tests.service.servers import ok


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    "policy", [{"policy": "tracker"}, {"policy": "adswitch", "horizon": 100_000}], ids=["tracker", "adswitch"]
)
def test_traffic_follows_a_swap_and_the_change_is_named(api, dice, policy):
    api.put("AB", reward_window_seconds=2, **policy)

    def share_of(arm, rates):
        api.traffic(rates, 60, dice, size=250)
        return np.mean(
            [each["arm"] == arm for _ in range(60) for each in api.traffic(rates, 1, dice, size=250)]
        )

    assert share_of("A", {"A": 0.8, "B": 0.2}) > 0.6
    swapped = api.clock.now
    assert share_of("B", {"A": 0.2, "B": 0.8}) > 0.6
    summary = api.get()
    [change] = summary["changes"]
    assert (summary["best"], change["previous"], change["best"]) == ("B", "A", "B")
    assert seconds(change["earliest"]) <= swapped <= seconds(change["latest"])
    assert abs(seconds(change["time"]) - swapped) < 30


def test_a_clear_winner_is_named_within_2000_settled_visitors(api, dice):
    for name in "abcde":
        api.put(name=name)
        api.traffic({"A": 0.3, "B": 0.05, "C": 0.05}, 40, dice, size=50, name=name)
        assert api.get(name)["leader"] == "A"
        api.clock.now += 3600
        assert api.get(name)["best"] == "A"


def test_a_swap_is_named_after_little_traffic(web, dice):
    for name in "abcdefgh":
        web.put("AB", name, reward_window_seconds=0.1)
        for rates in ({"A": 0.9, "B": 0.1}, {"A": 0.1, "B": 0.9}):
            web.traffic(rates, 40, dice, size=20, seconds=0.05, name=name)
        summary = web.get(name)
        assert (summary["best"], [change["best"] for change in summary["changes"]]) == ("B", ["B"])


def test_a_named_change_outlasts_a_short_run_of_misses(web, dice):
    for name in "abcd":
        web.put("AB", name, reward_window_seconds=0.1)
        for rates in ({"A": 0.7, "B": 0.3}, {"A": 0.3, "B": 0.7}):
            web.traffic(rates, 100, dice, size=20, seconds=0.05, name=name)
        web.traffic({"A": 0, "B": 0}, 1, dice, size=25, name=name)
        assert [change["best"] for change in web.get(name)["changes"]] == ["B"]


def test_periods_widen_over_a_year_and_lose_nothing(api, dice):
    api.put("AB", reward_window_seconds=1, holdout=0.5, retention_seconds=0, sticky_seconds=0)
    periods = set()
    for step in range(60):
        rates = {"A": 0.6, "B": 0.2} if step < 45 else {"A": 0.2, "B": 0.6}
        if step == 45:
            swapped = api.clock.now
        api.traffic(rates, 1, dice, size=200, seconds=0.5)
        api.clock.now += min(2**step, 10 * 86_400)
        api.get()
        periods |= {row[1] for row in api.rows("totals")}
    rows = api.rows("totals")
    assert periods >= set(totals.PERIODS[2:-1])
    assert {row[1] for row in rows} == {21_600_000}
    assert (sum(row[4] for row in rows), sum(row[5] for row in rows)) == (12_000, api.total("reward"))
    assert [abs(seconds(change["time"]) - swapped) <= 10 * 86_400 for change in api.get()["changes"]] == [
        True
    ]
    history = ok(api.admin.get("/v1/experiments/e/history"))
    assert len(history["times"]) <= 90
    assert {arm: sum(trials) for arm, trials in history["trials"].items()} == api.counts()


def test_a_clock_set_back_by_years_leaves_a_short_history(web):
    web.put()
    for jump in (0, -1e8):
        web.clock.now += jump
        web.reward(web.decide())
        web.get()
    assert [row[1] for row in web.rows("totals")] == [86_400_000] * 2


def test_open_decisions_do_not_make_a_slow_arm_look_worse(web):
    web.put("AB", holdout=1)
    decisions = web.decide_many(1000)
    web.reward_many([each for each in decisions[1:] if each["arm"] == "A"])
    summary = web.get()
    assert (summary["best"], summary["open_decisions"], summary["arms"]["A"]["rate"]) == (None, 1000, None)


def test_the_lift_is_that_of_the_best_arm_over_an_even_split(web, dice):
    web.put("AB", holdout=0.3, reward_window_seconds=1.5)
    web.traffic({"A": 0.6, "B": 0.2}, 60, dice, size=200)
    found = web.get()["lift"]
    assert 0.25 < found["low"] < found["estimate"] < found["high"] < 0.65
    assert found["holdout_rate"] == pytest.approx(0.4, abs=0.04)
