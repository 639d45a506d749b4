"""How far one arm is ahead of another in each period.

Arms are compared within a period only, so whatever moves them alike cancels. Quiet periods are first joined
until they hold about ten trials per arm. In each period, x is the first arm's reward beyond its share of both
arms' total, and V is the hypergeometric variance of x, as in the Mantel-Haenszel test. Then x/V estimates the
log odds ratio with variance 1/V + τ², where τ is the noise between periods. With the weight u = 1/(1 + Vτ²),
the period has the score ux and the information uV, which stays below 1/τ² however many trials it has. x is
clipped at three standard deviations plus one reward, so that a freak day counts for no more than a clear one.
"""

from dataclasses import dataclass

import numpy as np

from adswitch.stats.noise import Floats, median_row, noise_posterior, rough_noise, storm_variance

# The gaps that are bet on in a noisy log, in standard deviations of a typical period, and their limit.
NOISY_BETS = 2.8 / 2.0 ** np.arange(8)
LARGEST_BET = 3.0
# Those in a randomised log, as log odds ratios, and how a stake is shared among them.
RANDOMISED_BETS = 1.8 / 2.0 ** np.arange(12)
RANDOMISED_SHARES = np.array([9, 20, 32, 20, 9, 4, 2.5, 1.5, 1, 0.5, 0.25, 0.25]) / 100
# No period counts for more than this many standard deviations, so one freak day proves nothing.
CLIP = 3.0
# Nor for more than this towards a noisy log's first lead, which the first days of a storm would imitate.
OPENING_CLIP = 2.3
PLAINLY = 2.0  # standard errors
FEW_PERIODS = 16  # With fewer, a randomised log is not clipped: each may hold much of its evidence.


@dataclass(frozen=True)
class Contrast:
    """Arrays [pair, noise, period], with one row for each size of noise that the data leave plausible.

    A score has mean 0 and variance `information` if the arms are equal, and is positive when the first is
    ahead. `skew` is its third cumulant over its variance. A period with no information is to be passed over.
    """

    score: Floats
    opening_score: Floats  # counts until a lead is shown
    information: Floats
    skew: Floats
    noises: Floats
    posterior: Floats
    bets: Floats  # [noise, bet]
    shares: Floats
    lately_behind: tuple[bool, bool] = (False, False)  # whether each arm plainly trailed in the last periods

    @property
    def likeliest(self) -> int:
        """The row of the posterior median of the noise."""
        return median_row(np.log(self.posterior))

    @property
    def noise(self) -> float:
        return float(self.noises[self.likeliest])


def randomised_contrast(
    trials: Floats, rewards: Floats, arm: int, rivals: list[int], centred: bool = False
) -> Contrast:
    """Compare `arm` with each rival in arrays [group, period, arm] whose only noise is that of sampling.

    Freak periods are clipped towards a gap of 0 or, if `centred`, towards the pair's usual gap. Only then
    can a move between two wide gaps be seen.
    """
    own, others = trials[..., arm, None], trials[..., rivals]
    both, earned = own + others + 1e-300, rewards[..., arm, None] + rewards[..., rivals]
    share, rate = own / both, np.minimum(earned / np.maximum(both, 1), 1)
    # The arm's reward beyond its share; given the total of both, its law is hypergeometric.
    variance = share * (others / both) * earned * np.minimum((1 - rate) * both / np.maximum(both - 1, 1), 1)
    excess = (rewards[..., arm, None] - share * earned) * (variance > 0)
    third = variance * (1 - 2 * share) * (1 - 2 * rate)
    score, information, third = (x.sum(axis=0).T[:, None] for x in (excess, variance, third))
    if score.shape[-1] >= FEW_PERIODS:
        usual = (
            information
            * score.sum(axis=-1, keepdims=True)
            / (information.sum(axis=-1, keepdims=True) + 1e-300)
            if centred
            else 0.0
        )
        score = usual + _clipped(score - usual, information, CLIP, 1.0)
    skew = third / (information + 1e-300)
    return Contrast(
        score, score, information, skew, np.zeros(1), np.ones(1), RANDOMISED_BETS[None], RANDOMISED_SHARES
    )


def noisy_contrast(trials: Floats, rewards: Floats) -> Contrast | None:
    """Compare the two columns of arrays [period, 2], whose rates may swing from period to period.

    None if no period tells them apart.
    """
    both, earned = trials.sum(axis=1), rewards.sum(axis=1)
    telling = (trials.min(axis=1) > 0) & (earned > 0) & (earned < both) & (both > 1)
    if not telling.any():
        return None
    trials, rewards, both, earned = (x[telling] for x in (trials, rewards, both, earned))
    share, rate = trials[:, 0] / both, earned / both
    excess = rewards[:, 0] - share * earned
    size = trials.prod(axis=1) / (both - 1)
    variance = size * rate * (1 - rate)
    rough = rough_noise(excess / variance, 1 / variance)
    # Under noise the pooled rate is mostly the busier arm's, and dividing by it would favour the other.
    precision = 1 / (1 / (trials * (rate * (1 - rate))[:, None]) + rough**2 / 2)
    rate = (precision * rewards / trials).sum(axis=1) / precision.sum(axis=1)
    variance = size * rate * (1 - rate)
    gap = excess / variance  # about the log odds ratio

    noises, log_posterior = noise_posterior(gap, 1 / variance, rough)
    storms = storm_variance(gap, 1 / variance + noises[median_row(log_posterior)] ** 2)
    weight = 1 / (1 + variance * (noises[:, None] ** 2 + storms))
    score, information = weight * excess, weight * variance
    rows = np.zeros((4, 1, len(noises), len(telling)))
    rows[:, 0, :, telling] = np.transpose(
        [
            _clipped(score, information, CLIP, weight),
            _clipped(score, information, OPENING_CLIP, weight),
            information,
            weight**2 * (1 - 2 * share) * (1 - 2 * rate),
        ],
        (2, 0, 1),
    )
    bets = np.minimum(NOISY_BETS / np.sqrt(information.mean(axis=1))[:, None], LARGEST_BET)
    return Contrast(
        rows[0],
        rows[1],
        rows[2],
        rows[3],
        noises,
        np.exp(log_posterior),
        bets,
        np.full(len(NOISY_BETS), 1 / len(NOISY_BETS)),
        _lately_behind(gap, 1 / (1 / variance + rough**2)),
    )


def _clipped(score: Floats, information: Floats, deviations: float, one_reward: Floats | float) -> Floats:
    """One more reward is allowed, or the clip would cut one side only off small counts."""
    limit = deviations * np.sqrt(information) + one_reward
    return np.asarray(np.minimum(np.maximum(score, -limit), limit))


def _lately_behind(gap: Floats, precision: Floats) -> tuple[bool, bool]:
    """A fresh swap raises the estimate of the noise and hides in it, so this goes by the rough estimate."""
    last = slice(-1, -1 - FEW_PERIODS // 2, -1)
    errors = (gap * precision)[last].cumsum() / np.sqrt(precision[last].cumsum())
    return bool(errors.min() < -PLAINLY), bool(errors.max() > PLAINLY)
