import numpy as np
import pandas as pd
import pytest

import adswitch
from adswitch import replay


def logged(count=20_000, shares=(0.8, 0.2), rates=(0.1, 0.3), seed=0):
    random = np.random.default_rng(seed)
    arm = random.choice(len(shares), count, p=shares)
    reward = (random.random(count) < np.array(rates)[arm]).astype(int)
    return pd.DataFrame(
        {"time": range(count), "arm": arm, "reward": reward, "probability": np.array(shares)[arm]}
    )


class Last:
    """Always plays the last arm."""

    def __init__(self, arms, horizon=None, seed=None):
        self.arm = arms - 1

    def choose(self):
        return self.arm

    def update(self, arm, reward):
        assert arm == self.arm


def test_the_estimates_are_the_textbook_ones():
    log = logged()
    weights = 0.5 / log.probability
    value = replay(log, "uniform")["uniform"]
    assert value.ips.rate == pytest.approx((weights * log.reward).mean())
    assert value.snips.rate == pytest.approx(np.average(log.reward, weights=weights))
    assert value.effective_sample_size == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert value.rounds == pytest.approx(0.2 * len(log), rel=0.05)


def test_the_compiled_replay_is_the_naive_one():
    log = logged(4000, (0.5, 0.5))
    policy, earned = adswitch.make("ucb", 2, horizon=2000), []
    choice = policy.choose()
    for arm, reward in zip(log.arm, log.reward, strict=True):
        if arm == choice:
            policy.update(choice, float(reward))
            earned.append(reward)
            choice = policy.choose()
    value = replay(log.sample(frac=1, random_state=1), "ucb")["ucb"]
    assert (value.rounds, value.rejection.rate) == (len(earned), pytest.approx(np.mean(earned)))


def test_the_intervals_cover_the_truth():
    values = [replay(logged(1500, seed=seed), "uniform", seed=seed)["uniform"] for seed in range(60)]
    for name in ("ips", "snips", "rejection"):
        rates = [getattr(value, name) for value in values]
        assert sum(rate.low <= 0.2 <= rate.high for rate in rates) >= 53
        assert np.mean([rate.rate for rate in rates]) == pytest.approx(0.2, abs=0.008)


def test_a_learner_earns_near_the_best_arm_and_a_seed_repeats():
    first, again = (replay(logged(), ["tracker", "thompson"], seed=4) for _ in range(2))
    assert first.as_json() == again.as_json()
    assert first.logged.rate == pytest.approx(0.14, abs=0.01)
    assert [value.snips.rate for value in first.policies.values()] == pytest.approx([0.3, 0.3], abs=0.025)


def test_a_policy_in_plain_python(monkeypatch):
    monkeypatch.setitem(adswitch.policies.registry._POLICIES, "last", Last)
    log = logged(2000)
    assert replay(log, "last")["last"].snips.rate == pytest.approx(log.reward[log.arm == 1].mean())


def test_some_of_the_arms():
    value = replay(logged(shares=(0.2, 0.2, 0.6), rates=(0.1, 0.3, 0.9)), "uniform", arms="0,1")["uniform"]
    assert (value.ips.rate, value.snips.rate) == pytest.approx((0.2, 0.2), abs=0.015)


def test_bad_probabilities_are_set_aside_and_percentages_read():
    log = logged(2000)
    log["probability"] = ["0", "1.5", "", *(f"{share:.0%}" for share in log.probability[3:])]
    result = replay(log, "uniform")
    assert result.provenance.set_aside[0].lines == (1, 2, 3)
    assert result["uniform"].largest_weight == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log: log.drop(columns="probability"), "--probability"),
        (lambda log: log.assign(probability=1), "did not randomise"),
        (lambda log: log[log.arm == 0], "one arm only"),
        (lambda log: log.assign(arm=log.time // 10_000, probability=0.5), "not randomised.*never shown"),
        (lambda log: log.assign(probability=log.probability / 3), "weights average"),
        (lambda log: log[:25], "effective sample size"),
        (lambda log: log.assign(trials=5), "one row per decision"),
        (lambda log: logged(20_000, (0.9998, 0.0002)), "cannot support"),
    ],
)
def test_a_log_that_cannot_support_an_estimate_is_refused(change, cause):
    with pytest.raises(ValueError, match=cause):
        replay(change(logged()), "uniform")


def test_a_learner_that_would_hardly_learn_is_refused():
    with pytest.raises(ValueError, match="would learn from only"):
        replay(logged(400, [0.02] * 50, [0.1] * 50), "tracker")
