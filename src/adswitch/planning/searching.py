"""Visitors needed to find the one arm whose click rate is `high` while all others have `low`."""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr

from adswitch import bounds
from adswitch.policies.identification.track_and_stop import stopping_level

# The root of the evidence has a standard deviation of at most √½, and this is the normal 90% point of that.
BAD_LUCK = 0.906


def one_ahead(low: float, high: float, arms: int) -> list[float]:
    return [low] * (arms - 1) + [high]


def track_and_stop_visitors(
    low: float, high: float, arms: int, delta: float, proven: bool = True
) -> tuple[float, float]:
    """On average, and what suffices nine times in ten. A visitor adds 1 / T* to the evidence."""
    time = bounds.characteristic_time(one_ahead(low, high, arms))

    def visitors(luck: float) -> float:
        pulls = float(arms)
        for _ in range(10):
            level = stopping_level(pulls, arms, math.log(delta), proven)
            pulls = max(time * (math.sqrt(level) + luck) ** 2, arms)
        return pulls

    return visitors(0.0), visitors(BAD_LUCK)


def fixed_split_pulls(low: float, high: float, arms: int, delta: float) -> int:
    """Per arm, for the best one to end strictly ahead with probability 1 - `delta`, by the normal curve."""
    luck, density = np.polynomial.hermite_e.hermegauss(200)

    def excess_risk(log_pulls: float) -> float:
        pulls = math.exp(log_pulls)
        lead = pulls * (high - low) + luck * math.sqrt(pulls * high * (1 - high)) - 0.5
        all_behind = (arms - 1) * log_ndtr(lead / math.sqrt(pulls * low * (1 - low)))
        return float(np.average(-np.expm1(all_behind), weights=density)) - delta

    return math.ceil(math.exp(brentq(excess_risk, 0, 100))) if excess_risk(0) > 0 else 1
