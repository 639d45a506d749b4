import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from adswitch import bounds
from adswitch.simulation.identification import TIE_BUDGET, identify


@pytest.mark.parametrize("means", [[0.6, 0.29, 0.29], [0.6, 0.6, 0.29], [0.5, 0.5, 0.5], [0, 0, 0]])
@pytest.mark.parametrize(
    ("name", "pulls"),
    [("naive", bounds.naive_pulls), ("median-elimination", bounds.median_elimination_pulls)],
)
def test_schedules_end_on_time_and_keep_their_promise(name, pulls, means):
    found = identify(means, f"{name}:epsilon=0.3,delta=0.1", runs=1000, seed=1)
    assert (found.pulls == pulls(3, 0.3, 0.1)).all()
    assert (found.arm >= 0).all()
    assert (np.take(means, found.arm) < max(means) - 0.3).mean() <= 0.1


@pytest.mark.parametrize("means", [[0.5, 0.5, 0.3], [0, 0, 0], [1, 1]])
def test_track_and_stop_cannot_tell_tied_arms_apart(means):
    found = identify(means, "track-and-stop:delta=0.1", runs=1000, seed=1, budget=1500)
    assert (found.arm >= 0).mean() <= 0.1
    assert (found.pulls[found.arm == -1] == 1500).all()
    assert not found.wrong.any()


def test_track_and_stop_keeps_its_promise():
    found = identify([0.4, 0.6, 0.4], "track-and-stop:delta=0.1", runs=1000, seed=1)
    assert (found.arm >= 0).all()
    assert (found.arm != 1).mean() <= 0.1
    assert found.pulls.mean() > bounds.fewest_pulls([0.4, 0.6, 0.4], 0.1)


@pytest.mark.parametrize(
    ("means", "published"), [([0.5, 0.45, 0.43, 0.4], 4052), ([0.3, 0.21, 0.2, 0.19, 0.18], 1406)]
)
def test_the_practical_threshold_costs_what_was_published(means, published):
    found = identify(means, "track-and-stop:delta=0.1,threshold=practical", runs=1000, seed=1)
    assert found.pulls.mean() == pytest.approx(published, rel=0.1)
    assert (found.wrong == (found.arm != 0)).all()
    assert 0 < found.wrong.mean() <= 0.1
    assert found.summary()["threshold"] == "practical"


@pytest.mark.parametrize("means", [[0.5, 0.5], [0.3, 0.1 + 0.2], [0, 0]])
def test_a_tie_without_a_budget_gets_one(means, caplog):
    found = identify(means, runs=2)
    assert (found.arm.tolist(), found.pulls.tolist()) == ([-1, -1], [TIE_BUDGET] * 2)
    assert "tied" in caplog.text


def test_an_error_is_judged_by_the_promise():
    near, exact = (identify([0.5, 0.49], f"naive:{goal}=0.5", runs=50) for goal in ("epsilon", "gap"))
    assert not near.wrong.any()
    assert exact.wrong.any()
    assert (exact.wrong == (exact.arm == 1)).all()


def test_neither_workers_nor_an_executor_change_a_result():
    shares = []
    alone = identify([0.6, 0.4], runs=40, seed=3, workers=1, progress=shares.append)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        apart = identify([0.6, 0.4], runs=40, seed=3, executor=executor)
    assert alone.summary() == apart.summary() == identify([0.6, 0.4], runs=40, seed=3, workers=3).summary()
    assert alone.summary() != identify([0.6, 0.4], runs=40, seed=4).summary()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_a_single_arm_needs_no_pull():
    assert identify([0.5], runs=1).summary()["pulls"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"means": [0.5, 1.5]}, "between 0 and 1"),
        ({"means": [[0.5, 0.4]]}, "one number per arm"),
        ({"means": []}, "means"),
        ({"policy": "ucb"}, "unknown identification method"),
        ({"policy": "naive:budget=5", "budget": 6}, "both"),
        ({"runs": 0}, "runs"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        identify(**{"means": [0.5, 0.4]} | arguments)
