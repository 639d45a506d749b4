import copy
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adswitch
from adswitch.policies.switching.adswitch import check_length
from tests.tapes import choices_on, constant_tape, random_tape


def is_vertex(path, index):
    before = (path[index] - path[:index]) / (index - np.arange(index))
    after = (path[index + 1 :] - path[index]) / np.arange(1, len(path) - index)
    return not (len(before) and len(after)) or before.max() < after.min() or before.min() > after.max()


def naive_adswitch(tape, c1, c2, uniform):
    """The choices and the restarts. Every window is scanned."""
    horizon, played, restarts = len(tape), [], []

    def pair():
        played.extend([0, 1])
        return tape[len(played) - 2, 0] - tape[len(played) - 1, 1]

    try:
        while True:
            path, firing = np.zeros(1), []
            while not len(firing):
                path = np.append(path, path[-1] + pair())
                windows = np.arange(len(path) - 1, 0, -1)
                firing = np.flatnonzero(
                    abs(path[-1] - path[:-1]) > np.sqrt(c1 * math.log(horizon) * windows / 2)
                )
            start = next(index for index in firing if is_vertex(path[:-1], index))
            lead = (path[-1] - path[start]) / windows[start]
            finest = max(scale for scale in range(60) if 2**-scale >= abs(lead))
            scales = np.arange(1, finest + 1) if finest else np.array([0])
            while len(played) < horizon:
                picked = np.cumsum(0.5**scales * math.sqrt((len(restarts) + 1) / horizon)) > uniform()
                if not picked.any():
                    played.append(int(lead < 0))
                    continue
                width = 0.5 ** scales[picked.argmax()]
                gap = np.mean([pair() for _ in range(math.ceil(c2 * math.log(horizon) / width**2))])
                if abs(gap * np.sign(lead) - abs(lead)) > width / 4:
                    restarts.append(len(played))
                    break
    except IndexError:
        return played[:horizon], restarts


@given(st.integers(0, 9999), st.sampled_from([0.5, 2, 8]), st.sampled_from([0.2, 1, 4]), st.booleans())
def test_same_choices_as_a_full_scan(seed, c1, c2, amounts):
    tape = random_tape(seed, 2, 3001, changes=3, amounts=amounts)
    policy = adswitch.make("adswitch", horizon=len(tape), seed=seed, c1=c1, c2=c2)
    played, restarts = naive_adswitch(tape, c1, c2, copy.deepcopy(policy.state.random).uniform)
    assert choices_on(policy, tape) == played
    assert [change.round for change in policy.changes] == restarts


def test_check_lengths():
    assert [check_length(scale, 4, math.log(1e4)) for scale in range(3)] == [74, 296, 1180]


@pytest.mark.parametrize(("means", "pairs", "scale"), [((0.7, 0.3), 231, 1), ((1, 0), 37, 0)])
def test_estimation_ends_at_the_known_pair(means, pairs, scale):
    policy = adswitch.make("adswitch:c1=8,c2=4", horizon=10_000)
    choices_on(policy, constant_tape(means, 2 * pairs - 2))
    assert policy.state.leader == -1
    choices_on(policy, constant_tape(means, 2))
    assert (policy.state.leader, policy.state.first_scale, policy.state.last_scale) == (0, scale, scale)


def test_the_first_whole_check_after_a_full_swap_restarts():
    policy = adswitch.make("adswitch:c1=8,c2=4", horizon=10_000, seed=1)
    choices_on(policy, constant_tape((1, 0), 74))
    played = choices_on(policy, constant_tape((0, 1), 2000))
    assert policy.changes == [(74 + played.index(1) - 1 + 74, 0, None)]


def test_it_plays_its_leader_until_the_rewards_of_a_check_are_in():
    policy = adswitch.make("adswitch:c1=8,c2=4", horizon=10_000, seed=1)
    choices_on(policy, constant_tape((1, 0), 74))
    played = [policy.choose() for _ in range(5000)]
    assert sum(played) == 37
    for arm in played:
        policy.update(arm, arm)
    assert [change.round for change in policy.changes] == [5074]
    # The ignored rewards of the old episode leave the new estimation its full length.
    assert choices_on(policy, constant_tape((0, 1), 74)) == [0, 1] * 37
    assert policy.state.leader == 1


def test_smooth_drift_outgrows_the_hull_and_still_loads():
    tape = np.column_stack([np.linspace(0.5, 0.51, 2000), np.full(2000, 0.5)])
    policy = adswitch.make("adswitch", horizon=10**6)
    choices_on(policy, tape)
    assert adswitch.from_bytes(policy.to_bytes()).state.path.sizes.max() == 1001


def test_check_chances_are_scaled_down_far_past_the_horizon():
    policy = adswitch.make("adswitch:c1=1,c2=1", horizon=4, seed=1)
    choices_on(policy, random_tape(1, 2, 3000))
    assert len(policy.changes) > 20
    assert policy.state.check_chance == pytest.approx(1)


def share_of_uniform_regret(high, low, horizon, runs):
    scenario = adswitch.Scenario([[high, low], [low, high]] * 2, np.arange(4) * horizon // 4, horizon)
    regret = adswitch.simulate(scenario, "adswitch", runs)["adswitch"].regret.mean()
    return regret / ((high - low) * horizon / 2)


def test_regret_falls_with_each_decade():
    shares = [share_of_uniform_regret(0.7, 0.3, 10**power, 4 * (9 - power)) for power in range(5, 9)]
    assert shares == sorted(shares, reverse=True)
    assert shares[-1] <= 0.15


def test_it_follows_a_gap_above_one_half():
    assert share_of_uniform_regret(0.95, 0.05, 10**6, 8) < 0.25


@pytest.mark.parametrize("mean", [0, 0.5, 1])
def test_equal_arms(mean):
    result = adswitch.simulate(adswitch.Scenario([mean, mean], horizon=10**6), "adswitch", 2)["adswitch"]
    assert result.regret.tolist() == result.false_alarms.tolist() == [0, 0]
