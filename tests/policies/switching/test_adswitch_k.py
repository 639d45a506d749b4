import math
from collections import Counter

import numpy as np
import pytest

import adswitch
from adswitch.policies.switching.adswitch_k.policy import obligation
from tests.policies.switching.adswitch_k_reference import BruteForce
from tests.tapes import choices_on, constant_tape, random_tape


def compare(tape, horizon, c1, lag=0, seed=0):
    arms = tape.shape[1]
    policy = adswitch.make("adswitch-k", arms, horizon=horizon, c1=c1, seed=seed)
    reference = BruteForce(arms, horizon, c1, seed)
    assert choices_on(policy, tape, lag) == choices_on(reference, tape, lag)
    assert [change.round for change in policy.changes] == reference.restarts
    assert np.flatnonzero(policy.state.gaps).tolist() == sorted(reference.bad)
    for arm, (mean, gap) in reference.bad.items():
        assert policy.state.gaps[arm] == pytest.approx(gap)
        assert policy.state.bands.edges[arm].mean() == pytest.approx(mean)
    return reference.events


@pytest.mark.parametrize("arms", [2, 3, 4, 5, 12])
def test_decisions_match_brute_force(arms):
    events = Counter()
    for seed in range(10):
        tape = random_tape(100 * arms + seed, arms, 1200, changes=1 + seed % 3, amounts=seed % 3 == 0)
        tape[:200] = tape[:200].round()  # The first amount comes late.
        horizon, c1, lag = (15, 300)[seed % 2], (0.05, 0.5, 2, 4, 12)[seed % 5], (0, 0, 0, 29)[seed % 4]
        events += compare(tape, horizon, c1, lag, seed)
    assert {"eviction", "obligation", "good arm moved", "bad arm moved"} <= events.keys()


def test_decisions_match_brute_force_under_noiseless_drift():
    tape = np.linspace([0.9, 0.5, 0.1], [0.2, 0.5, 0.8], 2000)
    assert compare(tape, 30, 1)["eviction"] > 2


def test_the_best_arm_stays_when_all_would_be_evicted():
    tape = np.array([[0, 0], [7, 7], [15, 15], [15, 15], [8, 8]]) / 16
    assert compare(tape, 100, 0.001)["last arm kept"] == 1


def test_the_worked_example():
    assert [obligation(scale, math.log(10_000)) for scale in (1, 2, 3, 4)] == [74, 295, 1179, 4716]
    policy, tape = (
        adswitch.make("adswitch-k:c1=32", 2, horizon=10_000, seed=1),
        constant_tape([0.9, 0.1], 10_000),
    )
    choices_on(policy, tape[:923])
    assert not policy.state.gaps.any()
    choices_on(policy, tape[:1])
    assert policy.state.gaps == pytest.approx([0, 0.8])
    choices_on(policy, tape[924:])
    assert policy.changes == []


def test_each_bad_arm_and_scale_is_obliged_with_its_own_probability():
    policy = adswitch.make("adswitch-k:c1=0.1", 3, horizon=3, seed=1)
    choices_on(policy, constant_tape([1, 0.4, 0], 6))
    debts, rounds, seen = policy.state.debts, 60_000, Counter()
    for _ in range(rounds):
        debts[:] = 0
        arm = policy.choose()
        debts[arm] += arm != 0
        seen.update((bad, debts[bad]) for bad in (1, 2))
    for bad in (1, 2):
        none_longer = 1.0  # Only the longest of a round's obligations shows.
        for scale in (4, 3, 2, 1):
            chance = 2**-scale / math.sqrt(3 * 3 * math.log(3))
            expected = rounds * chance * none_longer
            assert abs(seen[bad, obligation(scale, math.log(3))] - expected) < 4 * math.sqrt(expected)
            none_longer *= 1 - chance
        assert not seen[bad, obligation(5, math.log(3))]


def test_regret_per_round_falls_with_the_horizon():
    def regret_per_round(horizon, runs):
        means = [np.roll([0.8, 0.6, 0.5, 0.3, 0.2], turn) for turn in range(4)]
        scenario = adswitch.Scenario(means, np.arange(4) * horizon // 4, horizon)
        return adswitch.simulate(scenario, "adswitch-k", runs)["adswitch-k"].regret.mean() / horizon

    assert regret_per_round(30_000_000, 2) <= 0.6 * regret_per_round(1_000_000, 10)


@pytest.mark.parametrize(
    ("means", "most_bytes"), [([1, 1], 120_000), ([1, 1, *[0] * 98], 250_000), ([1, 0], 15_000)]
)
def test_the_state_grows_by_at_most_a_byte_per_click_of_a_good_arm(means, most_bytes):
    policy = adswitch.make("adswitch-k:c1=1", len(means), horizon=10**12, seed=1)
    choices_on(policy, np.broadcast_to(means, (100_000, len(means))))
    assert len(policy.to_bytes()) < most_bytes


def test_a_saved_policy_goes_on_after_its_tables_have_been_narrowed():
    tape = random_tape(3, 6, 6000, changes=2, amounts=True)
    whole, parted = (adswitch.make("adswitch-k:c1=1", 6, horizon=100, seed=1) for _ in range(2))
    played = []
    for part in np.split(tape, 30):
        parted = adswitch.from_bytes(parted.to_bytes())
        played += choices_on(parted, part)
    assert played == choices_on(whole, tape)
    assert parted.changes == whole.changes != []


def test_a_reward_for_another_arm_is_refused():
    policy = adswitch.make("adswitch-k", 3, horizon=100)
    with pytest.raises(ValueError, match="did not expect"):
        policy.update(0, 1.0)
    policy.choose(), policy.choose()
    with pytest.raises(ValueError, match="did not expect"):
        policy.update(1, 1.0)


def test_one_arm_still_reports_its_changes():
    policy = adswitch.make("adswitch-k", 1, horizon=1000)
    choices_on(policy, np.repeat([[0.0], [1.0]], 500, axis=0))
    assert len(policy.changes) == 1
