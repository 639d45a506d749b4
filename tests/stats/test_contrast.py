import math

import numpy as np
import pytest
from scipy.stats import hypergeom

from adswitch.stats.betting import STAKE_AT_ONCE, run_bets, stake
from adswitch.stats.contrast import noisy_contrast, randomised_contrast
from benchmarks.verdict import draw, swap

NEVER_SHOWN = 1e90


def randomised(trials, rewards):
    return randomised_contrast(trials[None], rewards[None], 0, [1])


def evidence(pair):
    """The wealth from betting on the first arm."""
    return NEVER_SHOWN / math.exp(run_bets(pair, NEVER_SHOWN).lacking[0])


def naive_evidence(pair):
    """Every size of noise, bet and first period, one at a time."""
    inverse = 0.0
    for row, posterior in enumerate(pair.posterior):
        wealth = 0.0
        for bet, share in zip(pair.bets[row], pair.shares, strict=True):
            gains = [
                bet * score - information * (math.expm1(bet * skew) - bet * skew) / skew**2
                for score, information, skew in zip(
                    pair.opening_score[0, row], pair.information[0, row], pair.skew[0, row], strict=True
                )
            ]
            wealth += share * sum(
                stake(first, STAKE_AT_ONCE) * math.exp(sum(gains[first:])) for first in range(len(gains))
            )
        inverse += posterior / wealth
    return 1 / inverse


@pytest.mark.parametrize("contrast", [noisy_contrast, randomised])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_evidence_is_that_of_the_naive_sum(contrast, order):
    trials, rewards = draw(np.random.default_rng(1), swap(8, 6), [5000, 400], noise=0.1)
    pair = contrast(trials[:, order].astype(float), rewards[:, order].astype(float))
    assert evidence(pair) == pytest.approx(naive_evidence(pair), rel=1e-3)


@pytest.mark.parametrize(
    ("trials", "clicks"), [((1000, 5), 20), ((300, 10), 90), ((40, 40), 3), ((9000, 900), 200)]
)
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
@pytest.mark.parametrize("contrast", [noisy_contrast, randomised])
def test_betting_on_equal_arms_gains_nothing_on_average(trials, clicks, order, contrast):
    law = hypergeom(sum(trials), trials[1], clicks)
    outcomes = np.arange(min(clicks, trials[1]) + 1)
    pairs = (
        contrast(np.array([trials], float)[:, order], np.array([[clicks - n, n]], float)[:, order])
        for n in outcomes
    )
    assert law.pmf(outcomes) @ [evidence(pair) / STAKE_AT_ONCE for pair in pairs] <= 1.01


def test_the_stakes_never_sum_past_one():
    assert 0.99 < sum(stake(periods, STAKE_AT_ONCE) for periods in range(10**4)) < 1


@pytest.mark.parametrize("noise", [0.05, 0.3])
def test_the_noise_is_measured_across_a_swap(noise):
    trials, rewards = draw(np.random.default_rng(2), swap(100, 100), 10**6, noise=noise)
    assert noisy_contrast(trials.astype(float), rewards.astype(float)).noise == pytest.approx(
        noise * 2**0.5, rel=0.3
    )
