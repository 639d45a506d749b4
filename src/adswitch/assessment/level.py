"""A rate now, from as much of its past as still tells about the present."""

import numpy as np

from adswitch.stats.noise import Floats

# Memories are weighed by how well they predict. The whole past starts ahead by this much log likelihood.
MOVING = 3.0
# The best memory of a moving rate lags by about as much as it scatters, and more where the rate is steep.
LAG_DISCOUNT = 4.0


def level_now(trials: Floats, rewards: Floats) -> tuple[float, float]:
    """The rate, strictly between 0 and 1, and the number of coin flips that would measure it as well."""
    rewards, trials = rewards[trials > 0], trials[trials > 0]
    if not len(trials):
        return 0.5, 1.0
    shown, earned = np.append(0, trials.cumsum()), np.append(0, rewards.cumsum())
    overall = float(np.clip((earned[-1] + 0.1) / (shown[-1] + 0.2), 1e-12, 1 - 1e-12))
    prior = 0.5 / min(overall, 1 - overall)  # trials
    memories = shown[-1] / 2.0 ** np.arange(25)
    memories = memories[memories >= min(8 * prior, shown[-1])][:, None]
    # What each memory holds before each period, and after the last. It never holds less than one period.
    first = np.minimum(np.maximum(shown - memories, 0), np.append(0, shown[:-1]))
    known = shown - first + prior
    rates = np.clip((earned - np.interp(first, shown, earned) + prior * overall) / known, 1e-12, 1 - 1e-12)
    before = rates[:, :-1]
    fits = (rewards * np.log(before) + np.maximum(trials - rewards, 0) * np.log1p(-before)).sum(axis=1)
    fits[0] += MOVING
    weights = np.exp(fits - fits.max()) / np.exp(fits - fits.max()).sum()
    rates, flips = rates[:, -1], known[:, -1] / np.where(np.arange(len(fits)), LAG_DISCOUNT, 1)
    rate = float(weights @ rates)
    return rate, float(rate * (1 - rate) / (weights @ (rates * (1 - rates) / flips + (rates - rate) ** 2)))
