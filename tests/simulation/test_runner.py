import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import adswitch
from adswitch.policies.stationary.ucb import UCB

SWAP = adswitch.Scenario([[0.7, 0.3], [0.3, 0.7]], [0, 10_000], 20_000, arms=["red", "blue"])
POLICIES = ["adswitch", "thompson"]


def same(first, second):
    kinds = ("runs", "curves", "shares", "changes")
    return all(pd.DataFrame(first.table(kind)).equals(pd.DataFrame(second.table(kind))) for kind in kinds)


def test_workers_and_executors_change_nothing_and_seeds_do():
    expected = adswitch.simulate(SWAP, POLICIES, 40, seed=3, workers=1)
    assert same(expected, adswitch.simulate(SWAP, POLICIES, 40, seed=3, workers=5))
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        assert same(expected, adswitch.simulate(SWAP, POLICIES, 40, seed=3, executor=executor))
    assert not same(expected, adswitch.simulate(SWAP, POLICIES, 40, seed=4))
    assert (
        adswitch.simulate(SWAP, "thompson", 7, seed=3)["thompson"].regret == expected["thompson"].regret[:7]
    ).all()


@pytest.mark.parametrize(("rewards", "variance"), [("bernoulli", 0.21), ("beta", 0.21 / 5)])
def test_rewards_have_the_stated_mean_and_variance(rewards, variance):
    scenario = adswitch.Scenario([0.3], horizon=100, rewards=rewards, concentration=4)
    totals = adswitch.simulate(scenario, "uniform", 4000)["uniform"].reward
    assert totals.mean() == pytest.approx(30, rel=0.01)
    assert totals.var() == pytest.approx(100 * variance, rel=0.08)


def test_uniform_play_has_its_textbook_figures():
    result = adswitch.simulate(SWAP, "uniform", 400)["uniform"]
    assert result.regret.mean() == pytest.approx(4000, abs=6)
    assert result.realised_regret.mean() == pytest.approx(4000, abs=15)
    assert result.summary()["regret_error"] == pytest.approx(0.2 * math.sqrt(20_000 / 400), rel=0.15)
    assert result.share_error.mean() == pytest.approx(0.5 / math.sqrt(100 * 400), rel=0.02)


class Recorder:
    backlog: ClassVar = []

    def __init__(self, arms, horizon, seed):
        self.waiting = 0
        self.changes = [adswitch.Change(round) for round in (3, 12, 14)]

    def choose(self):
        self.backlog.append(self.waiting)
        self.waiting += 1
        return 0

    def update(self, arm, reward):
        self.waiting -= 1


@pytest.mark.parametrize(
    ("lag", "backlog"),
    [({}, [0] * 8), ({"delay": 3}, [0, 1, 2, 3, 3, 3, 3, 3]), ({"batch": 3}, [0, 1, 2, 0, 1, 2, 0, 1])],
)
def test_rewards_arrive_when_they_are_due(lag, backlog):
    Recorder.backlog.clear()
    adswitch.simulate(adswitch.Scenario([0.5, 0.5], horizon=8), [Recorder], runs=1, **lag)
    assert Recorder.backlog == backlog


def test_reports_are_matched_with_true_changes():
    scenario = adswitch.Scenario([[1, 0], [0, 1], [1, 0]], [0, 10, 20], 30)
    result = adswitch.simulate(scenario, [Recorder], runs=1)["Recorder"]
    np.testing.assert_array_equal(result.delays, [[2, math.nan]])
    assert result.false_alarms.tolist() == [2]


class PlainUCB(UCB):
    def choose(self):
        return super().choose()


class Contrary(UCB):
    def update(self, arm, reward):
        super().update(arm, 1 - reward)


@pytest.mark.parametrize("lag", [{}, {"delay": 50, "batch": 7}])
def test_python_policies_meet_the_same_luck_as_compiled_ones(lag):
    results = adswitch.simulate(SWAP, ["ucb", f"{__name__}.PlainUCB", Contrary], runs=2, **lag)
    compiled, plain, contrary = (result.regret for result in results.values())
    assert compiled.tolist() == plain.tolist()
    assert contrary.min() > 5 * compiled.max()


def test_a_choice_outside_the_arms_is_named():
    class Wild(Recorder):
        def choose(self):
            return 2

    with pytest.raises(ValueError, match=r"Wild\.choose returned 2"):
        adswitch.simulate(SWAP, [Wild])


def test_progress_rises_to_one_and_an_interrupt_ends_a_long_run():
    shares = []
    adswitch.simulate(SWAP, POLICIES, 40, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1

    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adswitch.simulate(adswitch.Scenario([0.1, 0.2], horizon=10**14), "ucb", progress=interrupt)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"policies": []}, "at least one policy"),
        ({"policies": ["no.such.Class"]}, "cannot import"),
        ({"policies": [UCB(2, horizon=9)]}, "needs a new policy"),
        ({"policies": "follow-the-leader", "delay": 5}, "cannot run with a delay"),
        ({"runs": 0}, "runs"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.simulate(SWAP, **{"policies": "ucb"} | arguments)
