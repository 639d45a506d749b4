import numpy as np
import pandas as pd
import pytest

import adswitch
from benchmarks.revenue import ORDERS


def visits(seed, means=(1, 1), count=40_000, orders="Log-normal", buyers=0.03):
    rng = np.random.default_rng(seed)
    arm = rng.integers(2, size=count)
    paid = (rng.random(count) < buyers) * ORDERS[orders](rng, count) * np.take(means, arm)
    days = pd.Timestamp("2024-05-01") + pd.to_timedelta(np.arange(count) * 28 // count, "D")
    return pd.DataFrame({"date": days, "variant": np.take(["A", "B"], arm), "paid": paid.round(2)})


def daily(frame):
    return frame.groupby(["date", "variant"])["paid"].agg(visitors="size", paid="sum").reset_index()


SHAPES = {
    "a row per visit": lambda frame: frame,
    "a row per user": lambda frame: frame.drop(columns="date"),
    "with probabilities": lambda frame: frame.assign(probability=0.5),
    "daily totals": daily,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_clear_gain_is_named_in_any_unit(shape):
    frame = SHAPES[shape](visits(1, (1, 1.6), 120_000))
    found, cents = (
        adswitch.analyze(frame.assign(paid=frame["paid"] * unit), amount="paid") for unit in (1, 100)
    )
    assert found.best == cents.best == "B"
    assert found.arms["B"].estimate.low < 1.6 * 0.03 * 40 * np.exp(0.5) < found.arms["B"].estimate.high < 4.5
    assert found.weights == pytest.approx(cents.weights, abs=0.01)
    assert found.weights["B"] > 0.8


@pytest.mark.parametrize("shape", SHAPES)
def test_equal_arms_with_pareto_tails_seldom_draw_a_claim(shape):
    logs = (SHAPES[shape](visits(seed, count=20_000, orders="Pareto, index 1.5")) for seed in range(40))
    assert sum(adswitch.analyze(log, amount="paid").best is not None for log in logs) <= 2


@pytest.mark.parametrize("shape", list(SHAPES)[:3])
def test_a_freak_order_is_in_the_totals_but_not_in_the_answer(shape):
    frame = visits(2, (1, 1.6), 120_000)
    frame.loc[frame.index[frame["variant"] == "A"][30_000], "paid"] = 5e6
    found = adswitch.analyze(SHAPES[shape](frame), amount="paid")
    assert (found.best, found.arms["A"].reward > 5e6, found.arms["A"].estimate.high < 3) == ("B", True, True)


def test_users_who_order_again_and_again_count_less():
    frame = visits(3, count=2000, buyers=0.3).drop(columns="date").reset_index(names="user_id")
    once, often = (adswitch.analyze(pd.concat([frame] * times), amount="paid") for times in (1, 20))
    assert often.arms["A"].estimate == pytest.approx(once.arms["A"].estimate, rel=0.05)


@pytest.mark.parametrize(
    "cells",
    ["1234.5;0;20", "1.234,50 €;;20,00 €", "$1,234.50;$0.00;$20.00", "USD 1234.50;-;USD 20", "1234.500;0;20"],
)
def test_money_as_people_write_it(cells, tmp_path):
    rows = [f"{arm};{cell}" for arm in "AB" for cell in cells.split(";")]
    (tmp_path / "orders.csv").write_text("\n".join(["Variant;Revenue", *rows]), encoding="utf-8")
    log = adswitch.read_log(tmp_path / "orders.csv")
    assert (log.trials.tolist(), log.rewards.tolist()) == ([[3, 3]], [[1254.5, 1254.5]])


def test_events_with_a_column_of_revenue():
    frame = visits(1, (1, 2))
    events = [frame.assign(event="view", paid=None), frame[frame["paid"] > 0].assign(event="purchase")]
    found = adswitch.analyze(pd.concat(events).astype({"paid": float}), amount="paid")
    assert (found.best, found.log.trials.sum()) == ("B", len(frame))


def test_running_totals_of_money():
    frame = daily(visits(1))
    running = frame.assign(**frame.groupby("variant")[["visitors", "paid"]].cumsum())
    assert adswitch.read_log(running, amount="paid").rewards.sum() == pytest.approx(frame["paid"].sum())


def test_replay_and_a_scenario_from_the_log():
    frame = visits(1, (1, 3)).assign(probability=0.5)
    found = adswitch.replay(frame, ["tracker", "uniform"], amount="paid")
    assert found["uniform"].snips.rate == pytest.approx(frame["paid"].mean()) == found.logged.rate
    assert found["tracker"].snips.low > found.logged.high
    scenario = adswitch.scenario_from_log(adswitch.read_log(frame, amount="paid"))
    assert scenario.order_spread == pytest.approx(1, abs=0.15)
    ours, even = (
        each.regret.mean() for each in adswitch.simulate(scenario, ["tracker", "uniform"], 5).values()
    )
    assert ours < 0.3 * even
    with pytest.raises(ValueError, match="ucb takes rewards from 0 to 1 only"):
        adswitch.simulate(scenario, "ucb")


def test_reports_show_money(tmp_path, cli_json):
    visits(1).assign(probability=0.5).to_csv(log := tmp_path / "log.csv")
    for command in ("analyze", "replay"):
        answer = cli_json(command, log, "--amount", "paid", "--report", tmp_path / "report.html")["answer"]
        assert answer[:20] in (tmp_path / "report.html").read_text(encoding="utf-8")
        assert "about 1." in answer or "about 2." in answer


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"amount": "sales"}, "no column is named 'sales'"), ({"amount": "paid", "reward": "paid"}, "not both")],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.analyze(visits(1, count=100), **options)
