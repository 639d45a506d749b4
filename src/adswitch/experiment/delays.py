"""How long rewards take, and so how much of a young view's reward has had time to come.

This is Vernade, Cappé and Perchet's estimator, with the distribution of the delays learned as they come.
"""

import math

import numpy as np

from adswitch.stats.noise import Floats

# Delays are counted in bins that end at these seconds: the first holds the instant ones, and the last all
# that are longer than two years.
ENDS = 0.05 * 2.0 ** (np.arange(122) / 4)
# An arm's own delays are told from the shared ones in this many bins together, and are the underdog.
COARSE = 6
OWN_LOG_ODDS = -4.0
_log_gamma = np.vectorize(math.lgamma, otypes=[float])


def no_ranges() -> Floats:
    """For each bin, its longest delay and minus its shortest."""
    return np.full((2, len(ENDS)), -np.inf)


def with_delays(counts: Floats, ranges: Floats, arms: Floats, delays: Floats) -> tuple[Floats, Floats]:
    """Add rewards to the counts [bin, arm], and to the bins' ranges."""
    counts, ranges, bins = counts.copy(), ranges.copy(), np.searchsorted(ENDS[:-1], delays)
    np.add.at(counts, (bins, arms.astype(np.intp)), 1.0)
    for bounds, values in zip(ranges, (delays, -delays), strict=True):
        np.maximum.at(bounds, bins, values)
    return counts, ranges


def maturity(
    counts: Floats, ranges: Floats, views: Floats, oldest: Floats, youngest: Floats, untimed: Floats
) -> Floats:
    """The share of the reward that has come, [period, arm].

    Args:
        counts: The rewards so far, [bin, arm].
        ranges: What the delays in each bin really span, which is next to nothing for a fixed delay.
        views: The views [period, arm], spread evenly between the ages `oldest` and `youngest`.
        untimed: Each arm's first views, for which no delays were counted.
    """
    bins = np.flatnonzero(counts.any(axis=1))
    if not len(bins):
        return np.full_like(views, untimed.any())
    counts, shares = counts[bins], np.ones_like(views)
    first = int(np.argmax(np.append(youngest, 0) < ENDS[bins[-1]]))  # Older periods have passed every bin.
    oldest, youngest = oldest[first:, None], youngest[first:, None]
    # A view whose reward would be instant counts in full.
    longest, shortest = ranges[0, bins] * (bins > 0), -ranges[1, bins] - ENDS[0]
    passed = np.minimum(np.maximum((oldest - shortest) / (oldest - youngest + longest - shortest), 0), 1)
    exposed = np.maximum(passed.T @ views[first:] + (views[:first].sum(axis=0) - untimed), 0)
    # Long delays show only in old views, so each bin's rewards are set against the views that passed it.
    one_reward = (exposed[0].sum() + 1) / counts.sum()
    intensity = (counts.sum(axis=1) / (exposed.sum(axis=1) + min(one_reward, 100)))[:, None]
    intensity = intensity * _own_pace(counts, exposed * intensity, bins)
    shares[first:] = passed @ (intensity / intensity.sum(axis=0))
    return shares


def _own_pace(counts: Floats, expected: Floats, bins: np.ndarray) -> Floats:
    """The factor by which each arm's rewards in each bin differ from the shared pattern, if they do."""
    coarse = bins // COARSE
    opens = np.flatnonzero(np.append(True, coarse[1:] != coarse[:-1]))
    seen, due = np.add.reduceat(counts, opens), np.add.reduceat(expected, opens)
    due *= seen.sum(axis=0) / (due.sum(axis=0) + 1e-300)
    if ((seen - due) ** 2 / (due + 1)).max() < 2:
        return np.ones_like(counts)
    # A Bayes factor for factors that are exponential with a mean of 1, against all being 1.
    evidence = (_log_gamma(seen + 1) - (seen + 1) * np.log1p(due) + due).sum(axis=0)
    belief = (1 + np.tanh((evidence + OWN_LOG_ODDS) / 2)) / 2
    return np.asarray((1 + belief * ((seen + 1) / (due + 1) - 1))[np.searchsorted(coarse[opens], coarse)])
