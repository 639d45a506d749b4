"""How much a series swings from period to period beyond its sampling error, apart from lasting shifts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

# Candidate sizes of the noise, as a standard deviation of the log odds ratio. The prior expects noise:
# it peaks near 1/2, where one arm's odds swing by two thirds for no reason, and calm has to be shown.
NOISES = 0.002 * np.sqrt(2.0) ** np.arange(23)
PRIOR = NOISES**0.7 / (1 + (NOISES / 0.7) ** 2)
# A shift counts as real from this many standard errors.
SHIFT = 4.0
# Numbers of neighbouring steps, each with the median squared step that steady noise seldom exceeds.
STORMS = ((3, 5.0), (5, 3.5), (9, 2.2))
MEDIAN_SQUARE = 0.455  # of a standard normal


def rough_noise(values: Floats, variances: Floats) -> float:
    """A first estimate, from the steps between neighbours, which a lasting shift disturbs only once."""
    spread = variances[1:] + variances[:-1] + 2 * NOISES[:, None] ** 2
    return float(NOISES[median_row(_log_posterior(PRIOR, np.diff(values), spread))])


def noise_posterior(values: Floats, variances: Floats, rough: float) -> tuple[Floats, Floats]:
    """The plausible sizes of the noise, and their log posterior.

    Each value is set against the mean of those before it since the last shift. These surprises are
    independent, so none of the data's degrees of freedom is lost.
    """
    # Sizes too small to show beside the sampling error are all one case.
    first = max(int(np.searchsorted(NOISES**2, 0.05 * variances.min())) - 1, 0)
    noises, prior = NOISES[first:], np.append(PRIOR[: first + 1].sum(), PRIOR[first + 1 :])
    opened = _last_shift(values, variances + rough**2)
    later = np.flatnonzero(opened < np.arange(len(values)))
    precision = 1 / (variances + noises[:, None] ** 2)
    before = [x.cumsum(axis=1) - x for x in (precision, precision * values)]
    known, total = (x[:, later] - x[:, opened[later]] for x in before)
    log_posterior = _log_posterior(prior, values[later] - total / known, 1 / precision[:, later] + 1 / known)
    plausible = log_posterior > -25
    return noises[plausible], log_posterior[plausible]


def storm_variance(values: Floats, variances: Floats) -> Floats:
    """What must be added to `variances` in stretches that are plainly noisier than the rest."""
    squares = np.diff(values) ** 2 / (variances[1:] + variances[:-1])
    factor = np.ones(len(values))
    # A storm has raised `variances` already, so it is recognised against the typical step.
    calm = min(np.median(squares) / MEDIAN_SQUARE, 1) if len(squares) else 1
    for width, limit in STORMS:
        if len(squares) > width:
            medians = np.partition(sliding_window_view(squares, width), width // 2, axis=1)[:, width // 2]
            # Each period takes the worst of the runs that it is part of.
            raised = np.pad((medians > limit * calm) * medians / MEDIAN_SQUARE, width)
            factor = np.maximum(factor, sliding_window_view(raised, width + 1).max(axis=1))
    return (factor - 1) * variances


def median_row(log_posterior: Floats) -> int:
    return int(np.searchsorted(np.exp(log_posterior).cumsum(), 0.5))


def log_sum(logs: Floats, axis: int) -> Floats:
    top = logs.max(axis=axis, keepdims=True)
    total: Floats = np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
    return total


def sides(score: Floats, information: Floats) -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """Summed score and information before and after each cut between two periods."""
    return (
        (score.cumsum()[:-1], information.cumsum()[:-1]),
        (score[::-1].cumsum()[-2::-1], information[::-1].cumsum()[-2::-1]),
    )


def _log_posterior(prior: Floats, surprises: Floats, spread: Floats) -> Floats:
    squares = surprises**2 / spread
    # One surprise in fifty may be a shift or a freak, and follow a Cauchy law five times as wide.
    density = 0.98 * np.exp(-squares / 2) / np.sqrt(2 * np.pi) + 0.02 / (5 * np.pi * (1 + squares / 25))
    logs: Floats = np.log(prior) + np.log(density / np.sqrt(spread)).sum(axis=1)
    return logs - log_sum(logs, axis=0)


def _last_shift(values: Floats, variances: Floats) -> NDArray[np.intp]:
    """For each period, the one in which its level began, by cutting at the clearest shift again and again."""
    opened = np.zeros(len(values), dtype=np.intp)
    stretches = [(0, len(values))]
    while stretches:
        first, stop = stretches.pop()
        # Shorter stretches have too few values to tell a shift from noise.
        if stop - first > 5:
            precision = 1 / variances[first:stop]
            (before, known_before), (after, known_after) = sides(precision * values[first:stop], precision)
            gaps = np.abs(before / known_before - after / known_after)
            shifts = gaps / np.sqrt(1 / known_before + 1 / known_after)
            if shifts.max() > SHIFT:
                cut = first + 1 + int(shifts.argmax())
                opened[cut] = cut
                stretches += [(first, cut), (cut, stop)]
    return np.maximum.accumulate(opened)
