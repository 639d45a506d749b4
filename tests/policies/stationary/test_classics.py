import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import adswitch
from tests.tapes import choices_on, constant_tape, random_tape

ROUNDS = 600
tapes = st.builds(
    random_tape, st.integers(0, 9999), st.integers(2, 6), st.just(ROUNDS), amounts=st.booleans()
)
variances = st.sampled_from([0.01, 0.05, 0.25])


def width(pulls, variance):
    return math.sqrt(8 * variance * math.log(ROUNDS) / pulls)


def naive_ucb(tape, variance, lag):
    played = []
    for now in range(len(tape)):
        bounds = []
        for arm in range(tape.shape[1]):
            seen = [tape[then, arm] for then in range(now - lag) if played[then] == arm]
            mean = sum(seen) / len(seen) if seen else 1
            bounds.append(mean + width(played.count(arm), variance) if arm in played else math.inf)
        played.append(bounds.index(max(bounds)))
    return played


def naive_elimination(tape, variance):
    active, played = {arm: [] for arm in range(tape.shape[1])}, []
    while True:
        for arm, seen in active.items():
            if len(played) == len(tape):
                return played
            seen.append(tape[len(played), arm])
            played.append(arm)
        floor = max(np.mean(seen) - width(len(seen), variance) for seen in active.values())
        active = {
            arm: seen for arm, seen in active.items() if np.mean(seen) + width(len(seen), variance) >= floor
        }


def naive_explore_then_exploit(tape, pulls, lag):
    arms = tape.shape[1]
    winner = np.argmax([tape[arm : arms * pulls : arms, arm].sum() for arm in range(arms)])
    return [now % arms if now < arms * pulls + lag else winner for now in range(len(tape))]


@given(tapes, variances, st.sampled_from([0, 0, 9]))
def test_ucb_follows_its_rule(tape, variance, lag):
    policy = adswitch.make("ucb", tape.shape[1], horizon=ROUNDS, variance=variance)
    assert choices_on(policy, tape[:200], lag) == naive_ucb(tape[:200], variance, lag)


@given(tapes, variances)
def test_elimination_follows_its_rule(tape, variance):
    policy = adswitch.make("successive-elimination", tape.shape[1], horizon=ROUNDS, variance=variance)
    assert choices_on(policy, tape) == naive_elimination(tape, variance)


@given(tapes, st.integers(1, 60), st.integers(0, 30))
def test_explore_then_exploit_follows_its_rule(tape, pulls, lag):
    policy = adswitch.make("explore-then-exploit", tape.shape[1], pulls=pulls)
    assert choices_on(policy, tape, lag) == naive_explore_then_exploit(tape, pulls, lag)


@given(tapes, st.integers(1, 100))
def test_elimination_keeps_cycling_while_it_waits(tape, lag):
    played = choices_on(
        adswitch.make("successive-elimination:variance=0.02", tape.shape[1], horizon=ROUNDS), tape, lag
    )
    for now in range(1, ROUNDS):
        skipped = (played[now] - played[now - 1] - 1) % tape.shape[1]
        assert not {(played[now - 1] + 1 + step) % tape.shape[1] for step in range(skipped)} & set(
            played[now:]
        )


@given(tapes)
def test_follow_the_leader_follows_its_rule(tape):
    scenario = adswitch.Scenario(tape, range(ROUNDS), ROUNDS, rewards="constant")
    leaders = np.vstack([0 * tape[0], tape.cumsum(axis=0)[:-1]]).argmax(axis=1)
    result = adswitch.simulate(scenario, "follow-the-leader", runs=1)["follow-the-leader"]
    assert result.reward[0] == tape[range(ROUNDS), leaders].sum()


def test_thompson_plays_each_arm_as_often_as_it_may_be_best():
    policy, counts = adswitch.make("thompson", 3, seed=1), [(3, 9), (30, 70), (1, 1)]
    for arm, (clicks, misses) in enumerate(counts):
        for reward in [1] * clicks + [0] * misses:
            policy.update(arm, reward)
    expected = np.random.default_rng(0).beta(*(np.transpose(counts) + 1), (100_000, 3)).argmax(axis=1)
    played = [policy.choose() for _ in range(100_000)]
    assert np.bincount(played) == pytest.approx(np.bincount(expected), abs=800)


@pytest.mark.parametrize(
    ("spec", "pulls"),
    [
        ("ucb", 26),
        ("ucb:variance=1", 94),
        ("successive-elimination", 116),
        ("successive-elimination:variance=1", 461),
        ("explore-then-exploit", 773),
        ("explore-then-exploit:variance=1", 1226),
        ("explore-then-exploit:pulls=465", 465),
        ("explore-then-exploit:pulls=9000", 5000),
    ],
)
def test_pulls_of_the_worse_arm(spec, pulls):
    assert sum(choices_on(adswitch.make(spec, 2, horizon=10_000), constant_tape([0.9, 0.1], 10_000))) == pulls
