"""The published totals of the real files."""

import pandas as pd
import pytest

from adswitch import analyze, read_log, replay, scenario_from_log

BANNERS = {
    "160 x 600": (76, 28_783_853, 239_570),
    "240 x 400": (91, 65_783_420, 1_113_256),
    "300 x 250": (91, 54_838_409, 411_214),
    "468 x 60": (91, 695_126, 1_295),
    "580 x 400": (91, 7_189_697, 120_681),
    "670 x 90": (91, 5_504_972, 37_203),
    "728 x 90": (91, 76_220_124, 569_606),
    "800 x 250": (91, 2_124, 12),
}


@pytest.fixture
def ads(shared):
    return shared / "data/ads/online_advertising_performance_data.csv"


def totals(log):
    return dict(zip(log.arms, zip(log.trials.sum(axis=0), log.rewards.sum(axis=0), strict=True), strict=True))


def test_the_ad_file_by_banner(ads):
    log = read_log(ads, time="month,day", arm="banner", trials="displays", reward="clicks")
    [aside] = log.set_aside
    assert (aside.lines, aside.trials, aside.reward) == ((13019, 13181), 99, 139)
    assert log.provenance.rows + aside.rows == 15_408
    assert (log.labels[0], log.labels[-1], log.randomised) == ("--04-01", "--06-30", False)
    expected = {banner: row[1:] for banner, row in BANNERS.items()}
    assert totals(log) == expected | {"160 x 600": (28_783_853 - 99, 239_570 - 139)}
    assert (log.trials[:, 0] > 0).sum() == BANNERS["160 x 600"][0]


def test_the_ad_file_by_month(ads):
    log = read_log(ads, year=2020, period="month")
    assert log.trials.sum(axis=1).tolist() == [128_866_631, 66_056_607, 44_094_487 - 99]
    assert log.rewards.sum(axis=1).tolist() == [1_661_125, 539_904, 291_808 - 139]


def test_the_ad_file_as_a_scenario(ads):
    arms = "240 x 400,580 x 400"
    assert scenario_from_log(read_log(ads), arms).horizon == 72_973_117
    assert scenario_from_log(read_log(ads, arms=arms)).horizon == 72_973_117


def test_the_ad_file_has_one_lasting_change_among_its_22_turns(ads):
    analysis = analyze(ads, year=2020)
    [change] = analysis.changes
    assert (change.time, change.previous, change.best) == ("2020-04-11", "580 x 400", "240 x 400")
    assert analysis.best is None
    assert analysis.weights["240 x 400"] + analysis.weights["580 x 400"] > 0.7


@pytest.mark.parametrize(
    ("name", "slots", "items", "unclicked", "estimates"),
    [
        (
            "random",
            [(3284, 10), (3388, 22), (3328, 14)],
            [(272, 4), (273, 1), (276, 1), (279, 4)],
            9,
            (0.0046, 0.0046),
        ),
        (
            "bts",
            [(3339, 30), (3262, 21), (3399, 18)],
            [(1265, 9), (2026, 16), (515, 11), (78, 0)],
            20,
            (0.003009, 0.003189),
        ),
    ],
)
def test_the_open_bandit_files(name, slots, items, unclicked, estimates, shared):
    path = shared / f"data/obd/{name}-men.csv"
    assert list(totals(read_log(path, arm="position")).values()) == slots
    by_item = totals(read_log(path))
    assert [by_item[item] for item in ("0", "13", "17", "30")] == items
    assert (len(by_item), sum(not clicks for _, clicks in by_item.values())) == (34, unclicked)
    value = replay(path, "uniform")["uniform"]
    assert (value.ips.rate, value.snips.rate) == pytest.approx(estimates, abs=5e-7)


def test_the_upworthy_file(shared):
    log = read_log(shared / "data/upworthy/tests.csv", time="test", period=1)
    assert (log.provenance.rows, log.trials.sum(), log.rewards.sum()) == (11_391, 40_777_825, 612_426)
    assert (log.trials[0, :4].tolist(), log.rewards[0, :4].tolist()) == (
        [2629, 2661, 2539, 2551],
        [68, 63, 49, 39],
    )


def test_single_upworthy_tests_get_an_answer_from_their_totals(shared):
    tests = pd.read_csv(shared / "data/upworthy/tests.csv")
    named = 0
    for _, rows in list(tests.groupby("test"))[:60]:
        analysis, rates = analyze(rows), rows.clicks / rows.impressions
        assert rates.iloc[int(analysis.leader)] > 0.95 * rates.max()
        named += analysis.best is not None
    assert 0 < named < 30


def test_the_hillstrom_file(shared):
    analysis = analyze(shared / "data/hillstrom/hillstrom.csv", reward="visit")
    expected = {"Mens E-Mail": (21_307, 3894), "No E-Mail": (21_306, 2262), "Womens E-Mail": (21_387, 3238)}
    assert (totals(analysis.log), analysis.best) == (expected, "Mens E-Mail")


def test_hillstrom_by_spend(shared):
    found = analyze(shared / "data/hillstrom/hillstrom.csv", amount="spend")
    spend = {"Mens E-Mail": 30_311.69, "Womens E-Mail": 23_038.11, "No E-Mail": 13_908.33}
    assert {name: arm.reward for name, arm in found.arms.items()} == pytest.approx(spend, abs=0.005)
    assert (found.leader, found.best, found.beaten) == ("Mens E-Mail", None, ["No E-Mail"])
    assert found.arms["Mens E-Mail"].estimate.low > found.arms["No E-Mail"].estimate.high
