import math

import numpy as np
import pytest
from scipy.stats import hypergeom

from adswitch.stats.contrast import BETS, LARGEST_BET, contrast
from adswitch.stats.leads import start_weights
from benchmarks.verdict import draw, swap


def naive_evidence(pair, sign, weights):
    """Every size of noise, bet and first period, one at a time."""
    inverse = 0.0
    for row, log_posterior in enumerate(pair.log_posterior):
        wealth = 0.0
        for bet in np.minimum(BETS / math.sqrt(pair.information[row].mean()), LARGEST_BET):
            gains = []
            for score, information, skew in zip(
                pair.score[row], pair.information[row], pair.skew[row], strict=True
            ):
                scale = max(sign * skew, 1e-4 / bet)
                gains.append(
                    sign * bet * score - information * (math.expm1(bet * scale) - bet * scale) / scale**2
                )
            wealth += sum(weight * math.exp(sum(gains[first:])) for first, weight in enumerate(weights))
        inverse += math.exp(log_posterior) / (wealth / len(BETS))
    return -math.log(inverse)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_evidence_is_that_of_the_naive_sum(sign):
    trials, rewards = draw(np.random.default_rng(1), swap(8, 6), [5000, 400], noise=0.1)
    pair, weights = contrast(trials.astype(float), rewards.astype(float)), start_weights(14)
    assert pair.log_evidence(sign, 0, 14, weights)[-1] == pytest.approx(
        naive_evidence(pair, sign, np.exp(weights))
    )


@pytest.mark.parametrize(
    ("trials", "clicks"), [((1000, 5), 20), ((300, 10), 90), ((40, 40), 3), ((9000, 900), 200)]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_betting_on_equal_arms_gains_nothing_on_average(trials, clicks, sign):
    law = hypergeom(sum(trials), trials[1], clicks)
    outcomes = np.arange(min(clicks, trials[1]) + 1)
    pairs = (contrast(np.array([trials], float), np.array([[clicks - n, n]], float)) for n in outcomes)
    assert (
        law.pmf(outcomes) @ [math.exp(pair.log_evidence(sign, 0, 1, np.zeros(1))[0]) for pair in pairs]
        <= 1.01
    )


def test_the_stakes_never_sum_past_one():
    assert 0.9 < np.exp(start_weights(10**6)).sum() < 1


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_the_noise_is_measured_across_a_swap(noise):
    trials, rewards = draw(np.random.default_rng(2), swap(100, 100), 10**6, noise=noise)
    assert contrast(trials.astype(float), rewards.astype(float)).noise == pytest.approx(
        noise * 2**0.5, rel=0.3
    )
