import math

import numpy as np
import pytest

import adswitch
from adswitch.policies.identification import track_and_stop
from tests.policies.identification import references
from tests.tapes import choices_on, constant_tape, random_tape

METHODS = ["naive:epsilon=0.5", "median-elimination:epsilon=1,delta=0.5", "track-and-stop"]


def finish(policy, pay):
    while not policy.done:
        assert policy.best is None
        arm = policy.choose()
        policy.update(arm, pay(arm))
    return policy


@pytest.mark.parametrize("lag", [0, 1, 23])
@pytest.mark.parametrize("arms", [2, 3, 5, 8])
@pytest.mark.parametrize(
    ("name", "reference"),
    [("naive", references.naive), ("median-elimination", references.median_elimination)],
)
def test_schedules_match_the_printed_rules(name, reference, arms, lag):
    # Changing means expose a ranking that uses an earlier phase's rewards, and rare clicks make ties.
    for tape in (random_tape(arms + lag, arms, 6000, changes=9), random_tape(lag, arms, 6000) * (lag == 1)):
        policy, expected = adswitch.make(name, arms, epsilon=0.9, delta=0.4), reference(arms, 0.9, 0.4)
        assert choices_on(policy, tape, lag) == choices_on(expected, tape, lag)
        assert policy.done
        assert policy.best == expected.best


@pytest.mark.parametrize("seed", range(12))
def test_track_and_stop_matches_the_printed_rule(seed):
    arms, lag, threshold = 2 + seed % 4, (0, 0, 7)[seed % 3], track_and_stop.THRESHOLDS[seed // 6]
    tape = random_tape(seed, arms, 200, amounts=seed % 5 == 0)
    policy = adswitch.make("track-and-stop", arms, delta=0.2, threshold=threshold)
    expected = references.TrackAndStop(arms, 0.2, threshold)
    assert choices_on(policy, tape, lag) == choices_on(expected, tape, lag)
    assert policy.best == expected.best


@pytest.mark.parametrize("means", [[0.5, 0.5, 0.48, 0.3], [0.01, 0.009, 0.002], [1, 0.999, 0.99, 0]])
def test_refining_weights_lazily_never_changes_a_choice(means):
    policy, luck = adswitch.make("track-and-stop", len(means), delta=1e-30), np.random.default_rng(0)
    state = policy.state
    settle = adswitch.compiled.bind(type(state.weights).settle, exact := type(state.weights)(len(means)))
    for rounds in range(10_000):
        chosen, arm = state.chosen.copy(), policy.choose()
        if rounds > 9 and state.leaders == 1 and chosen.min() >= math.sqrt(rounds) - len(means) / 2:
            exact.means = state.weights.means
            exact.lead_with(state.leader)
            settle()
            arrears = rounds * exact.ratios / exact.total - chosen
            assert arrears[arm] > arrears.max() - 1e-7
        policy.update(arm, luck.random() < means[arm])


def test_pull_counts_are_the_published_ones():
    policy = adswitch.make("median-elimination:epsilon=0.1,delta=0.05", 10)
    assert policy.state.phases[:-1].tolist() == [[10, 30640], [5, 62358], [3, 124879], [2, 246931]]
    assert adswitch.make("naive:gap=0.1,delta=0.05", 10).planned_pulls == 11_990
    assert adswitch.make("naive:gap=0.1,delta=0.05,variance=1", 10).planned_pulls == 47_940


@pytest.mark.parametrize("spec", METHODS)
def test_once_done_it_plays_its_answer_whatever_the_horizon(spec):
    policy = finish(adswitch.make(spec, ["a", "b", "c"], horizon=3), lambda arm: arm == "b")
    pulls = policy.pulls
    for _ in range(50):
        assert policy.choose() == "b"
        policy.update("b", 0)
    restored = adswitch.from_bytes(policy.to_bytes())
    assert (restored.done, restored.best, restored.pulls) == (True, "b", pulls)


@pytest.mark.parametrize("spec", METHODS)
def test_a_spent_budget_gives_no_answer_and_plays_the_front_runner(spec):
    policy = finish(adswitch.make(spec, 3, budget=7), lambda arm: 0.4 + 0.1 * (arm == 1))
    assert (policy.best, policy.pulls, policy.choose()) == (None, 7, 1)


@pytest.mark.parametrize("spec", METHODS)
def test_an_answer_on_the_last_pull_of_the_budget_counts(spec):
    needed = finish(adswitch.make(spec, 2), float).pulls
    assert finish(adswitch.make(spec, 2, budget=needed), float).best == 1


@pytest.mark.parametrize("spec", METHODS)
def test_a_single_arm_is_the_answer_at_once(spec):
    policy = adswitch.make(spec, ["only"])
    assert (policy.done, policy.best, policy.choose()) == (True, "only", "only")


@pytest.mark.parametrize("spec", METHODS)
def test_conforms_past_its_end(spec):
    adswitch.check_policy(spec, arms=3)


@pytest.mark.parametrize("means", [[0.3, 0.3, 0.3], [0, 0], [1, 1 - 2**-53], [5e-324, 0, 0], [1e-200, 0]])
def test_track_and_stop_draws_no_conclusion_from_rounding(means):
    policy = adswitch.make("track-and-stop", len(means))
    played = choices_on(policy, constant_tape(means, 3000))
    assert not policy.done
    assert np.bincount(played).min() >= 50


def test_track_and_stop_learns_from_pulls_that_it_did_not_choose():
    policy = adswitch.make("track-and-stop", ["old", "new"])
    for _ in range(10):
        policy.update("old", 0)
        policy.update("new", 1)
    assert policy.best == "new"


def test_a_reward_out_of_order_is_refused():
    policy = adswitch.make("median-elimination", 3)
    policy.choose(), policy.choose()
    with pytest.raises(ValueError, match="in the order of the choices"):
        policy.update(1, 1.0)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("naive:epsilon=0.1,gap=0.1", "not both"),
        ("naive:epsilon=0", "epsilon must be greater than 0"),
        ("naive:gap=5", "gap must be between"),
        ("naive:epsilon=1e-300", "epsilon must be between"),
        ("median-elimination:epsilon=1e-8", "would need"),
        ("median-elimination:variance=1", "unknown median-elimination parameter"),
        ("track-and-stop:delta=1", "delta"),
        ("track-and-stop:threshold=fast", "unknown threshold"),
        ("track-and-stop:budget=0", "budget"),
    ],
)
def test_bad_parameters_are_named(spec, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.make(spec, 3)
