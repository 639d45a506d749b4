"""Evidence that one arm's rate is above another's, from the periods in which both had traffic.

The arms are compared within each period only, so whatever moves both alike cancels. The method is set out in
docs/statistics.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adswitch.stats.noise import Floats, log_sum, median_row, noise_posterior, rough_noise, storm_variance

# The gaps that are bet on, in standard deviations of a typical period, and their limit as a log odds ratio.
BETS = 2.8 / 2.0 ** np.arange(8)
LARGEST_BET = 3.0
# No period counts for more than this many standard deviations, so one freak day proves nothing.
CLIP = 3.0


@dataclass(frozen=True)
class Contrast:
    """Arrays [noise, period], one row for each size of noise that the data leave plausible.

    A score has mean 0 and variance `information` if the arms are equal, and is positive when the first is
    ahead. `skew` is its third cumulant over its variance.
    """

    periods: NDArray[np.intp]
    score: Floats
    information: Floats
    skew: Floats
    noises: Floats
    log_posterior: Floats

    @property
    def likeliest(self) -> int:
        """The row of the posterior median of the noise."""
        return median_row(self.log_posterior)

    @property
    def noise(self) -> float:
        return float(self.noises[self.likeliest])

    def log_evidence(self, sign: int, first: int, stop: int, log_weights: Floats) -> Floats:
        """After each period of first..stop, the log e-value that the first (1) or second arm (-1) leads.

        `log_weights` shares the stake among the periods at which the lead may have begun.
        """
        typical = self.information.mean(axis=1)
        bets = np.minimum(BETS / np.sqrt(typical)[:, None], LARGEST_BET)[:, :, None]
        score, information, skew = (x[:, None, first:stop] for x in (self.score, self.information, self.skew))
        # Bennett's form of the cumulant function: a rare click on a rarely shown arm is far from normal.
        tilt = np.maximum(bets * sign * skew, 1e-4)
        gains = bets * sign * score - information * bets**2 * (np.expm1(tilt) - tilt) / tilt**2
        total = gains.cumsum(axis=2)
        wealth = total + np.logaddexp.accumulate(log_weights - (total - gains), axis=2)
        by_noise = log_sum(wealth, axis=1) - np.log(len(BETS))
        # A Bayes factor with a shared unknown is the harmonic mean over that unknown's posterior.
        return -log_sum(self.log_posterior[:, None] - by_noise, axis=0)


def contrast(trials: Floats, rewards: Floats) -> Contrast | None:
    """Compare the two columns of arrays [period, 2]. None if no period tells them apart."""
    both, earned = trials.sum(axis=1), rewards.sum(axis=1)
    periods = np.flatnonzero((trials.min(axis=1) > 0) & (earned > 0) & (earned < both) & (both > 1))
    if not len(periods):
        return None
    trials, rewards = trials[periods], rewards[periods]
    share, rate = trials[:, 0] / both[periods], earned[periods] / both[periods]
    # The first arm's reward beyond its share; given both arms' total, its law is hypergeometric.
    excess = rewards[:, 0] - share * earned[periods]
    size = trials.prod(axis=1) / (both[periods] - 1)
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
    # One more reward is allowed, or the clip would cut one side only off small counts.
    limit = CLIP * np.sqrt(variance / weight) + 1
    return Contrast(
        periods=periods,
        score=weight * np.clip(excess, -limit, limit),
        information=weight * variance,
        skew=weight**2 * (1 - 2 * share) * (1 - 2 * rate),
        noises=noises,
        log_posterior=log_posterior,
    )
