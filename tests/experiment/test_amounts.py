import itertools
import math
from decimal import Decimal

import numpy as np
import pytest

import adswitch
from benchmarks import revenue


def amounts(buyers, means, visitors, seed):
    rng = np.random.default_rng(seed)
    return (rng.random((visitors, 1)) < buyers) * rng.lognormal(-0.5, 1, (visitors, 1)) * means


@pytest.mark.parametrize(
    "events", list(itertools.permutations([("first", 80.1), ("second", 40.2), ("back", -80.1)]))
)
def test_orders_add_up_and_refunds_subtract_once_each_in_any_order(site, events):
    shop = site("A", rewards="amount")
    decision = shop.decide(visitor="v")
    for event, value in events:
        assert shop.reward(decision.id, value, event_id=event) == "accepted"
        assert shop.reward(visitor="v", value=value, event_id=event) == "duplicate"
        shop.experiment = adswitch.Experiment.from_bytes(shop.experiment.to_bytes(), shop.clock)
        shop.reward, shop.results = shop.experiment.reward, shop.experiment.results
    arm = shop.settled()["arms"]["A"]
    assert (arm["reward"], arm["rate"]) == pytest.approx((40.2, 40.2))


def test_a_retry_without_an_event_id_counts_once_and_a_refund_stops_at_zero(site):
    shop = site("A", rewards="amount")
    decision = shop.decide()
    assert [shop.reward(decision, Decimal("249.90")) for _ in range(2)] == ["accepted", "duplicate"]
    assert shop.by_arm("reward") == {"A": 249.9}
    shop.reward(decision, -300, event_id="refund")
    assert shop.settled()["arms"]["A"]["rate"] == 0


def test_a_second_order_on_a_later_visit_joins_the_settled_totals(site):
    shop = site("A", rewards="amount", reward_window_seconds=60, holdout=0.5)
    shop.reward(shop.decide(visitor="v"), 10)
    shop.settled()
    shop.decide(visitor="v")
    assert shop.reward(visitor="v", value=5, event_id=1) == "accepted"
    assert shop.by_arm("rate") == {"A": 15}


@pytest.mark.parametrize(
    ("offence", "cause"),
    [
        (lambda shop: shop.reward(shop.decide(), -5), "needs an event_id"),
        (lambda shop: shop.reward(shop.decide(), math.nan), "finite"),
        (lambda shop: shop.decide() and shop.edit(rewards="click"), "fixed after the first decision"),
        (lambda shop: shop.edit(policy="ucb", horizon=99), "from 0 to 1 only"),
        (lambda shop: shop.edit(rewards="money"), "kind of rewards"),
        (
            lambda shop: shop.edit(rewards="click", policy="tracker:rewards=amount"),
            "set the experiment's rewards",
        ),
    ],
)
def test_bad_input_names_the_cause(offence, cause):
    with pytest.raises(ValueError, match=cause):
        offence(adswitch.Experiment(2, rewards="amount"))


def test_larger_orders_win_and_the_answer_is_in_money():
    polls = [
        revenue.served(amounts([0.03, 0.03], [50, 100], 60_000, seed), seed, 60_000, holdout=0.2)[-1]
        for seed in range(6)
    ]
    assert [poll["best"] for poll in polls].count(1) >= 5
    estimates = [poll["arms"][1]["estimate"] for poll in polls]
    assert sum(each["low"] < 3 < each["high"] < 2 * each["low"] for each in estimates) >= 5
    assert all(poll["lift"]["low"] < 0.27 < poll["lift"]["high"] < 1.5 for poll in polls)


def test_the_unit_makes_no_difference():
    paid = amounts([0.05, 0.03], [50, 60], 20_000, 1)
    plain, cents = (revenue.served(paid * unit, 1, 20_000)[-1]["arms"][0] for unit in (1, 2.0**-20))
    assert (plain["decisions"], plain["chance_best"]) == pytest.approx(
        (cents["decisions"], cents["chance_best"])
    )


@pytest.mark.parametrize("freak", [1e5, 1e12])
def test_one_freak_order_neither_takes_the_traffic_nor_makes_a_winner(site, freak):
    shop, leaders = site([0, 1], rewards="amount"), set()
    for visitor, paid in enumerate(amounts([0.05, 0.02], [50, 50], 40_000, 1).tolist()):
        shop.now, decision = shop.now + 6, shop.decide()
        if visitor > 10_000 and decision.arm and freak:
            paid, freak = [0, freak], 0
        if paid[decision.arm]:
            shop.reward(decision, paid[decision.arm])
        if visitor > 10_000 and visitor % 1000 == 0:
            leaders.add(shop.results()["leader"])
    assert (freak, leaders, shop.results()["best"]) == (0, {0}, 0)
    assert shop.by_arm("decisions")[1] < 8000


@pytest.mark.parametrize("orders", ["Log-normal", "Pareto, index 1.1"])
def test_equal_arms_seldom_draw_a_claim(orders):
    assert (
        np.sum([revenue.equal_arms(orders, [0.03] * 2, seed, 20_000) for seed in range(40)], axis=0).max()
        <= 3
    )


def test_an_arm_that_sells_seldom_but_dearly_is_not_taken_for_worse():
    assert sum(revenue.equal_arms("Log-normal", [0.06, 0.015], seed, 20_000)[0] for seed in range(60)) <= 3
