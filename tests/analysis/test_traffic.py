import numpy as np
import pandas as pd
import pytest

from adswitch import analyze
from adswitch.logs import reader


def decisions(seed=0, count=20_000, rates=(0.05, 0.1)):
    """The first arm's probability falls as the rates rise."""
    luck, chance = np.random.default_rng(seed), np.linspace(0.9, 0.1, count)
    first = luck.random(count) < chance
    return pd.DataFrame(
        {
            "time": pd.Timestamp("2024-05-01") + pd.to_timedelta(np.arange(count), "min"),
            "arm": np.where(first, "A", "B"),
            "reward": luck.random(count) < np.where(first, *rates) * np.linspace(0.5, 2, count),
            "probability": np.where(first, chance, 1 - chance),
        }
    )


def test_true_probabilities_raise_no_alarm_and_lost_rows_do():
    assert [analyze(decisions(seed)).traffic_mismatch for seed in range(10)] == [None] * 10
    log = decisions()
    assert "“B” was shown" in analyze(log[(log.arm == "B") | (log.index % 5 > 0)]).traffic_mismatch
    assert analyze(log, arms=["B"]).traffic_mismatch is None


@pytest.mark.parametrize("split", ["50,50", "A=1, B=1", "even", "50%/50%", [1, 1], {"B": 5, "A": 5}])
def test_an_expected_split(split):
    def warning(trials):
        return analyze(
            pd.DataFrame({"arm": ["A", "B"], "trials": trials, "reward": 9}), expect_split=split
        ).traffic_mismatch

    assert warning([10_000, 10_200]) is None
    assert "does not match the expected split" in warning([10_000, 10_800])


@pytest.mark.parametrize("split", ["50", "A=1,C=1", "half,half", [1, 0]])
def test_a_bad_split_lists_the_arms(split):
    with pytest.raises(ValueError, match="'A', 'B'"):
        analyze(decisions(count=100), expect_split=split)


def test_a_very_long_log_is_judged_from_its_sums(monkeypatch):
    exact = analyze(decisions())
    monkeypatch.setattr(reader, "MOST_DECISIONS", 100)
    summed = analyze(decisions())
    assert (summed.log.decisions, summed.best, exact.best) == (None, "B", "B")
    assert summed.arms["B"].estimate.rate == pytest.approx(exact.arms["B"].estimate.rate, rel=0.15)


@pytest.mark.parametrize("by", ["arm", "reward"])
def test_rows_that_were_sorted_within_each_day_give_the_same_answer(by):
    log = decisions().assign(time=lambda rows: rows.time.dt.floor("D"))
    analysis = analyze(log.sort_values(["time", by]))
    assert (analysis.best, analysis.changes) == ("B", [])
