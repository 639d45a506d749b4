"""Evidence that one arm's rate is above another's, from the periods in which both had traffic.

The arms are compared within each period only, so whatever moves both alike cancels. The method is set out in
docs/statistics.md.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Candidate sizes of the noise between periods, as a standard deviation of the log odds ratio. The prior is
# flat in the logarithm and fades above 1/2, where one arm's odds already swing by two thirds for no reason.
NOISES = 0.002 * np.sqrt(2.0) ** np.arange(23)
NOISE_PRIOR = 1 / (1 + (NOISES / 0.5) ** 2)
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
    log_posterior: Floats

    @property
    def likeliest(self) -> int:
        """The row of the posterior median of the noise."""
        return int(np.searchsorted(np.exp(self.log_posterior).cumsum(), 0.5))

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
        by_noise = _log_sum(wealth, axis=1) - np.log(len(BETS))
        # A Bayes factor with a shared unknown is the harmonic mean over that unknown's posterior.
        return -_log_sum(self.log_posterior[:, None] - by_noise, axis=0)


def contrast(trials: Floats, rewards: Floats) -> Contrast | None:
    """Compare the two columns of arrays [period, 2]. None if no period tells them apart."""
    both, earned = trials.sum(axis=1), rewards.sum(axis=1)
    periods = np.flatnonzero((trials.min(axis=1) > 0) & (earned > 0) & (earned < both) & (both > 1))
    if not len(periods):
        return None
    both, earned = both[periods], earned[periods]
    share, rate = trials[periods, 0] / both, earned / both
    # The moments of the first arm's reward, given both arms' total: those of the hypergeometric law.
    excess = rewards[periods, 0] - share * earned
    variance = share * (1 - share) * rate * (1 - rate) * both**2 / (both - 1)
    noises, log_posterior = noise_posterior(excess / variance, 1 / variance)
    weight = 1 / (1 + variance * noises[:, None] ** 2)
    # One more reward is allowed, or the clip would cut one side only off small counts.
    limit = CLIP * np.sqrt(variance / weight) + 1
    return Contrast(
        periods=periods,
        score=weight * np.clip(excess, -limit, limit),
        information=weight * variance,
        skew=weight * (1 - 2 * share) * (1 - 2 * rate),
        log_posterior=log_posterior,
    )


def noise_posterior(values: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The plausible sizes of the noise that `values` have beyond `variances`, and their log posterior.

    It is read from the steps between neighbours, which a lasting shift disturbs only once.
    """
    # Sizes too small to show beside the sampling error are all one case.
    first = max(int(np.searchsorted(NOISES**2, 0.05 * variances.min())) - 1, 0)
    noises, prior = NOISES[first:], NOISE_PRIOR[first:].copy()
    prior[0] += NOISE_PRIOR[:first].sum()
    spread = variances[1:] + variances[:-1] + 2 * noises[:, None] ** 2
    squares = np.diff(values) ** 2 / spread
    # One step in fifty may be a real shift or a freak, and follow a Cauchy law five times as wide.
    density = 0.98 * np.exp(-squares / 2) / np.sqrt(2 * np.pi) + 0.02 / (5 * np.pi * (1 + squares / 25))
    # Neighbouring steps share a value, which leaves them two thirds of their degrees of freedom.
    log_posterior = np.log(prior) + 2 / 3 * np.log(density / np.sqrt(spread)).sum(axis=1)
    log_posterior -= _log_sum(log_posterior, axis=0)
    plausible = log_posterior > -25
    return noises[plausible], log_posterior[plausible]


def _log_sum(logs: Floats, axis: int) -> Floats:
    top = logs.max(axis=axis, keepdims=True)
    total: Floats = np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
    return total
