import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from adswitch import analyze, read_log, scenario_from_log
from adswitch.reports import analysis_text
from benchmarks.verdict import draw, swap


def frame_of(trials, rewards):
    days, arms = np.indices(np.shape(trials)).reshape(2, -1)
    return pd.DataFrame(
        {
            "date": np.datetime64("2024-05-01") + days,
            "arm": np.array(list("ABC"))[arms],
            "trials": np.ravel(trials),
            "reward": np.ravel(rewards),
        }
    )


def test_a_swap_is_told_in_the_logs_own_terms():
    frame = frame_of(*draw(np.random.default_rng(1), swap()))
    analysis = analyze(frame)
    [change] = analysis.changes
    assert (analysis.best, change.previous, change.best, change.time) == ("B", "A", "B", "2024-05-15")
    arm = analysis.arms["B"]
    assert arm.reward == frame.reward[frame.arm == "B"].sum()
    assert 0.027 < arm.recent.low < 0.03 < arm.recent.high < 0.033
    assert arm.weight > 0.8
    assert sum(analysis.weights.values()) == pytest.approx(1)
    table = pd.DataFrame(analysis.table())
    assert table.rate.tolist() == (frame.reward / frame.trials).tolist()
    assert ((table.low < table.rate) & (table.rate < table.high)).all()


@pytest.mark.parametrize(("traffic", "noise"), [(40_000, 0), (2_000_000, 0.1)])
def test_run_daily_on_its_own_traffic_it_follows_a_change(traffic, noise):
    random, weights, trials, rewards, share_of_best = np.random.default_rng(3), [0.5, 0.5], [], [], []
    for rates in [[0.03, 0.02]] * 15 + [[0.03, 0.045]] * 20:
        [shown], [earned] = draw(random, [rates], random.multinomial(traffic, weights), noise=noise)
        trials.append(shown)
        rewards.append(earned)
        share_of_best.append(weights[np.argmax(rates)])
        weights = list(analyze(frame_of(trials, rewards)).weights.values())
    assert np.mean(share_of_best[5:15]) > 0.8
    assert np.mean(share_of_best[-10:]) > 0.8


@pytest.mark.parametrize("rate", [0.01, 0.2])
def test_an_arm_long_without_traffic_is_uncertain_again(rate):
    trials = np.array([[20_000] * 3] * 14 + [[20_000, 20_000, 0]] * 60)
    analysis = analyze(frame_of(trials, trials * [0.03, 0.02, rate]))
    arm = analysis.arms["C"]
    assert (arm.status, arm.last_seen, arm.recent) == ("idle", "2024-05-14", (None, 0, 1))
    assert 0.05 < arm.weight < 0.34


def test_a_single_arm_gets_everything_and_proves_nothing():
    analysis = analyze(frame_of([[100]] * 30, [[5]] * 30))
    assert (analysis.best, analysis.weights) == (None, {"A": 1})


def test_a_scenario_keeps_an_absent_arms_last_rate_and_skips_empty_periods():
    log = read_log(
        frame_of(
            [[10, 0, 1], [0, 0, 5], [10, 20, 0], [0, 10, 0]], [[1, 0, 0], [0, 0, 0], [2, 6, 0], [0, 4, 0]]
        )
    )
    scenario = scenario_from_log(log, ["B", "A"])
    assert (scenario.arms, scenario.starts.tolist(), scenario.horizon) == (("B", "A"), [0, 10, 40], 50)
    assert scenario.means.tolist() == [[0.3, 0.1], [0.3, 0.2], [0.4, 0.2]]
    with pytest.raises(ValueError, match="two arms"):
        scenario_from_log(log, "A")


def test_the_reader_imports_neither_numba_nor_matplotlib():
    code = "import sys, adswitch.logs; print(sorted({'numba', 'matplotlib', 'scipy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_equal_arms_share_the_traffic_and_a_worse_one_does_not():
    random, rates = np.random.default_rng(5), [[0.03, 0.03, 0.02]] * 30
    splits = [analyze(frame_of(*draw(random, rates, [20_000] * 3))).weights for _ in range(12)]
    assert sum(min(split["A"], split["B"]) > 0.3 for split in splits) >= 9
    assert max(split["C"] for split in splits) < 0.02


def test_an_arm_that_the_traffic_has_left_is_not_called_best():
    rewards = [[600, 400]] * 14 + [[400, 600]] * 2
    analysis = analyze(frame_of([[20_000] * 2] * 16, rewards))
    assert analysis.weights["B"] > 0.75
    assert analysis.best != "A"


@pytest.mark.parametrize("days", [1, 14])
def test_a_stray_row_neither_hides_the_winner_nor_takes_the_split(days):
    frame = frame_of([[10_000] * 2] * 14, [[300, 200]] * 14)
    frame.loc[len(frame)] = [frame.date.iloc[-1], "C", 5, 1]
    analysis = analyze(frame if days > 1 else frame.drop(columns="date"))
    assert (analysis.best, analysis.weights["C"] <= 1 / 3) == ("A", True)


def test_the_undecided_sentence_gives_its_leader_the_higher_figure():
    for seed in range(25):
        frame = frame_of(*draw(np.random.default_rng(seed), [[0.03] * 3] * 10, [20_000, 2000, 9000]))
        figures = re.findall(r"(?:about|against) ([\d.]+)%", analysis_text.answer(analyze(frame))[0])
        assert figures == sorted(figures, reverse=True)
