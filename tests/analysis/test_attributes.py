import numpy as np
import pandas as pd
import pytest

import adswitch


def visits(seed=1, count=120_000, opposite=True, change=False):
    """Phones prefer B, from 15 May on if there is a `change`, and others A. Large baskets click more."""
    rng = np.random.default_rng(seed)
    days, device = np.arange(count) * 28 // count, rng.choice(["phone", "desktop", "tablet"], count)
    arm, basket = rng.choice(["A", "B"], count), rng.lognormal(3, 1, count).round(2)
    likes_b = (device == "phone") & opposite & (days >= 14 * change)
    rate = np.where((arm == "B") == likes_b, 0.1, 0.05) * np.where(basket > 20, 1.3, 0.7)
    dates = pd.Timestamp("2024-05-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame(
        {
            "date": dates,
            "arm": arm,
            "device": device,
            "basket": basket,
            "click": 1 * (rng.random(count) < rate),
        }
    )


def totals(frame):
    return (
        frame.groupby(["date", "arm", "device"])["click"]
        .agg(views="size", clicks="sum")
        .reset_index()
        .assign(basket=1)
    )


SHAPES = {
    "rows": lambda frame: frame,
    "no time, sorted": lambda frame: frame.drop(columns="date").sort_values(["click", "arm", "device"]),
    "decisions": lambda frame: frame.assign(probability=0.5),
    "totals": totals,
    "money": lambda frame: frame.assign(revenue=frame["click"] * frame["basket"].clip(10, 40)).drop(
        columns="click"
    ),
}


def bests(found):
    return {frozenset(each.where["device"]): each.analysis.best for each in found.segments}


RIGHT = {frozenset(["phone"]): "B", frozenset(["desktop", "tablet"]): "A"}


@pytest.mark.parametrize("shape", SHAPES)
def test_segments_are_found_only_where_they_are(shape):
    assert bests(adswitch.analyze(SHAPES[shape](visits()), context=["device", "basket"])) == RIGHT
    for seed in range(4):
        assert not adswitch.analyze(
            SHAPES[shape](visits(seed, 40_000, False)), context="device,basket"
        ).segments


def test_the_answer_in_words_and_a_split_for_each_segment(tmp_path, cli_json):
    visits(change=True).to_csv(log := tmp_path / "log.csv")
    found = cli_json(
        "analyze",
        log,
        "--context",
        "device,basket",
        "--split",
        tmp_path / "split.csv",
        "--report",
        tmp_path / "r.html",
    )
    assert "Where device is phone (33% of trials), “B” is best, since about 15 May 2024." in found["answer"]
    assert (found["changes"], sum(each["share"] for each in found["segments"])) == ([], pytest.approx(1))
    split = pd.read_csv(tmp_path / "split.csv").set_index(["segment", "arm"])["weight"]
    assert split["device is phone", "B"] > 0.9


def test_values_as_people_write_them(tmp_path):
    frame = visits()
    frame.loc[::3, "device"] = " " + frame["device"][::3].str.upper()
    frame.loc[::50, ["device", "basket"]] = None
    frame.rename(columns=str.title).to_csv(
        log := tmp_path / "log.csv", sep=";", decimal=",", encoding="utf-16"
    )
    found = adswitch.analyze(log, context="device, basket")
    assert bests(found) == RIGHT
    assert np.nanmean(found.log.visits.context[1].cells) == pytest.approx(frame["basket"].mean(), rel=0.01)


def test_replay_and_a_scenario_use_the_attributes():
    frame = visits().assign(probability=0.5)
    informed, blind = (
        adswitch.replay(frame, **options)["tracker"].snips for options in ({"context": "device"}, {})
    )
    assert informed.low > blind.high
    scenario = adswitch.scenario_from_log(adswitch.read_log(frame, context="device"))
    ours, theirs = (
        each.regret.mean()
        for each in adswitch.simulate(scenario, ["tracker", "thompson"], 2, delay=100).values()
    )
    assert ours < 0.3 * theirs


def test_an_unknown_column():
    with pytest.raises(ValueError, match=r"no column is named 'os' \(--context\)"):
        adswitch.analyze(visits(count=50), context="device,os")


def test_hillstrom_has_no_segment(shared):
    columns = "recency,history_segment,history,mens,womens,zip_code,newbie,channel"
    found = adswitch.analyze(shared / "data/hillstrom/hillstrom.csv", reward="visit", context=columns)
    assert (found.best, found.segments) == ("Mens E-Mail", ())
