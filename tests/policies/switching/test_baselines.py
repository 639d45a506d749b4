import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adswitch
from tests.policies import naive
from tests.tapes import choices_on, constant_tape, random_tape

ROUNDS = 300
tapes = st.builds(
    random_tape, st.integers(0, 9999), st.integers(2, 6), st.just(ROUNDS), st.just(2), st.booleans()
)
lags = st.sampled_from([0, 0, 9, 60])
INDEX_POLICIES = ["klucb", "glr-klucb", "m-klucb", "cusum-klucb", "sliding-window-klucb", "discounted-klucb"]
SWITCHING = [*INDEX_POLICIES[1:], "discounted-thompson", "exp3s"]


def assert_follows_klucb(spec, tape, lag, weight_at):
    """`weight_at(ages)` is what a choice or a reward counts for when that many others have followed it."""
    arms = tape.shape[1]
    played = choices_on(adswitch.make(spec, arms, seed=1), tape, lag)
    chose, evidence = np.eye(arms)[played], []
    for now in range(len(tape)):
        known = max(now - lag, 0)
        pulls = weight_at(np.arange(now)[::-1]) @ chose[:now]
        weights = weight_at(np.arange(known)[::-1])[:, None] * chose[:known]
        on_account = chose[known:now].any(axis=0) * weights.max(axis=0, initial=0)
        means = map(
            naive.mean_of, (weights * tape[:known]).sum(axis=0), weights.sum(axis=0), on_account, strict=True
        )
        evidence.append([(*each, math.log(max(pulls.sum(), 1))) for each in zip(pulls, means, strict=True)])
    naive.assert_largest(played, evidence)


@given(tapes, lags)
def test_klucb_follows_its_rule(tape, lag):
    assert_follows_klucb("klucb", tape, lag, np.ones_like)


@pytest.mark.parametrize("rate", [0.01, 0.5])
def test_klucb_follows_its_rule_among_many_equal_arms(rate):
    tape = 1.0 * (np.random.default_rng(0).random((1000, 40)) < rate)
    assert_follows_klucb("klucb", tape, 0, np.ones_like)


@given(tapes, lags, st.sampled_from([1, 7, 50]))
def test_sliding_window_follows_its_rule(tape, lag, window):
    assert_follows_klucb(
        f"sliding-window-klucb:window={window}", tape, lag, lambda ages: 1.0 * (ages < window)
    )


def test_rewards_leave_a_sliding_window_without_a_trace():
    policy = adswitch.make("sliding-window-klucb:window=10", 2)
    for reward in [*np.random.default_rng(0).random(1000), *[0] * 10]:
        policy.update(0, reward)
    assert policy.state.totals[0] == 0


@given(tapes, lags, st.sampled_from([0.8, 0.99, 1]))
def test_discounted_klucb_follows_its_rule(tape, lag, gamma):
    # The closer a mean comes to 1, the more its rounding moves the index.
    assert_follows_klucb(f"discounted-klucb:gamma={gamma}", tape * 0.9, lag, lambda ages: gamma**ages)


@pytest.mark.parametrize("means", [(1, 0.5), (0.9, 0)])
def test_discounting_survives_the_range_of_floats(means):
    policy = adswitch.make("discounted-klucb:gamma=0.5", 2, seed=1)
    played = choices_on(policy, constant_tape(means, 5000))
    assert 0 < sum(played[-1000:]) < 500
    assert np.isfinite([policy.state.pulls, policy.state.indices.means]).all()


@settings(max_examples=10)
@given(st.integers(0, 9999), st.sampled_from([0.5, 0.99]))
def test_discounted_thompson_follows_its_rule(seed, gamma):
    policy = adswitch.make("discounted-thompson", 3, seed=seed, gamma=gamma)
    tape, counts = random_tape(seed, 3, ROUNDS, changes=2), np.zeros((2, 3))
    for rewards, arm in zip(tape, choices_on(policy, tape), strict=True):
        counts *= gamma
        counts[:, arm] += rewards[arm], 1 - rewards[arm]
    np.testing.assert_allclose([policy.state.successes, policy.state.failures], counts, atol=1e-12)
    expected = np.random.default_rng(seed).beta(*(1 + counts), (20_000, 3)).argmax(axis=1)
    drawn = [policy.choose() for _ in expected]
    np.testing.assert_allclose(np.bincount(drawn, minlength=3), np.bincount(expected, minlength=3), atol=450)


@settings(max_examples=20)
@given(tapes, st.sampled_from([1, 1, 30]))
def test_exp3s_follows_its_rule_at_once_and_in_batches(tape, batch):
    arms, horizon = tape.shape[1], 5000
    policy, weights = adswitch.make("exp3s:changes=2", arms, horizon=horizon, seed=1), np.full(arms, 1 / arms)
    gamma = math.sqrt(arms * (2 * math.log(arms * horizon) + math.e) / ((math.e - 1) * horizon))
    for rows in tape.reshape(-1, batch, arms):
        chances = (1 - gamma) * weights + gamma / arms
        assert list(policy.probabilities().values()) == pytest.approx(chances)
        for rewards, arm in [(rewards, policy.choose()) for rewards in rows]:
            policy.update(arm, rewards[arm])
            weights[arm] *= math.exp(gamma * rewards[arm] / (arms * chances[arm]))
            weights += math.e / horizon / arms
            weights /= weights.sum()


def test_the_oracle_starts_klucb_afresh_at_each_change():
    means = [[0.9, 0.5, 0.2], [0.1, 0.4, 0.6]]
    parts = [adswitch.Scenario(each, horizon=700, rewards="constant") for each in means]
    whole = adswitch.Scenario(means, [0, 700], 1400, rewards="constant")
    result = adswitch.simulate(whole, ["oracle-restart-klucb"], runs=1)["oracle-restart-klucb"]
    afresh = sum(adswitch.simulate(part, ["klucb"], runs=1)["klucb"].regret[0] for part in parts)
    assert result.regret[0] == pytest.approx(afresh)
    assert [list(rounds) for rounds in result.changes] == [[701]]


@pytest.mark.parametrize("name", INDEX_POLICIES)
def test_one_lucky_click_does_not_win_a_whole_batch(name):
    policy = adswitch.make(name, 4, horizon=10**6, seed=1)
    for arm in [policy.choose() for _ in range(4)]:
        policy.update(arm, arm == 0)
    assert min(np.bincount([policy.choose() for _ in range(1000)], minlength=4)) >= 8


@pytest.mark.parametrize("name", SWITCHING)
def test_a_change_long_past_the_horizon_is_followed(name):
    policy = adswitch.make(name, 2, horizon=5000, seed=1)
    choices_on(policy, constant_tape([0.9, 0.1], 20_000))
    assert np.mean(choices_on(policy, constant_tape([0.1, 0.9], 10_000))[-2000:]) > 0.85


@pytest.mark.parametrize("name", SWITCHING)
def test_the_shortest_horizon_gives_valid_defaults(name):
    assert set(choices_on(adswitch.make(name, 2, horizon=2, seed=1), random_tape(0, 2, 200))) == {0, 1}


@pytest.mark.parametrize(
    ("spec", "horizon", "cause"),
    [
        *((name, None, "needs a horizon") for name in SWITCHING if name != "discounted-thompson"),
        ("glr-klucb:restart=all", 100, "unknown restart"),
        ("glr-klucb:alpha0=-1", 100, "alpha0"),
        ("glr-klucb:delta=1", 100, "delta"),
        ("m-klucb:window=7", 100, "even"),
        ("m-klucb:window=1e12", 100, "window"),
        ("m-klucb:changes=0", 100, "changes"),
        ("cusum-klucb:warmup=0", 100, "warmup"),
        ("cusum-klucb:threshold=nan", 100, "threshold"),
        ("sliding-window-klucb:window=0", 100, "window"),
        ("discounted-klucb:gamma=1.1", 100, "gamma"),
        ("discounted-thompson:gamma=0", 100, "gamma"),
        ("exp3s:alpha=many", 100, "alpha"),
        ("oracle-restart-klucb", 100, "simulation only"),
    ],
)
def test_bad_parameters_are_named(spec, horizon, cause):
    with pytest.raises(ValueError, match=cause):
        adswitch.make(spec, 2, horizon=horizon)
