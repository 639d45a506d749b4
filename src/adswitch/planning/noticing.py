"""How long AdSwitch, with its default constants, takes to find its leader and to notice a change.

One arm has the click rate `high` and all others `low`, until it trades rates with one of them halfway
through the horizon. These are approximations, which docs/claims.md holds against simulation.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri

from adswitch.policies.switching import adswitch as two_arms
from adswitch.policies.switching.adswitch_k import policy as many_arms

EVENLY = (np.arange(40) + 0.5) / 40
# A test that picks its window and its moment finds noise in its favour: this many standard deviations.
# The figure is fitted to simulations.
HEAD_START = 0.4


def rounds_to_learn(low: float, high: float, arms: int, horizon: float) -> float:
    level = two_arms.DEFAULT_C1 if arms == 2 else arms * many_arms.DEFAULT_C1
    return level * math.log(horizon) / (high - low) ** 2


def rounds_to_notice(low: float, high: float, arms: int, horizon: float) -> float:
    if arms > 2:
        return _many_arms(low, high, arms, horizon)
    # The gap that it froze decides which checks it makes.
    needed = math.sqrt(two_arms.DEFAULT_C1 * math.log(horizon) / 2)
    frozen = (high - low) * needed / (needed - (HEAD_START + ndtri(EVENLY)) * _noise(low, high))
    return float(np.mean([_two_arms(low, high, min(gap, 1.0), horizon) for gap in frozen]))


def _noise(low: float, high: float) -> float:
    """The standard deviation of the difference between two arms' clicks."""
    return math.sqrt(low * (1 - low) + high * (1 - high))


def _two_arms(low: float, high: float, frozen: float, horizon: float) -> float:
    """The rest of the check under way and, unless that notices, all rounds until a later one does."""
    finest = math.floor(-math.log2(frozen))
    scales = range(min(1, finest), finest + 1)
    widths = 0.5 ** np.array(scales)[:, None]
    lengths = np.array([[two_arms.check_length(i, two_arms.DEFAULT_C2, math.log(horizon))] for i in scales])
    chances, after = widths / math.sqrt(horizon), np.append(EVENLY, 1.0)
    # By scale, and by the share of the check that falls after the change.
    shift, spread = frozen - (high - low) * (1 - 2 * after), _noise(low, high) / np.sqrt(lengths / 2)
    notices = ndtr((shift - widths / 4) / spread) + ndtr((-shift - widths / 4) / spread)
    cycle = 1 + (chances * lengths).sum()  # rounds per round outside a check
    wait = cycle / (chances * notices[:, -1:]).sum()
    rest = (EVENLY * lengths + (1 - notices[:, :-1]) * wait).mean(axis=1, keepdims=True)
    return float((wait + (chances * lengths * rest).sum()) / cycle)


def _many_arms(low: float, high: float, arms: int, horizon: float) -> float:
    """The fallen leader gives the change away or, if it is in debt and that is quicker, the risen arm."""
    log_horizon, gap = math.log(horizon), high - low
    learning = rounds_to_learn(low, high, arms, horizon)
    settled, chance = horizon / 2 - learning, 1 / math.sqrt(arms * horizon * log_horizon)
    scales = range(1, math.floor(math.log2(16 / gap)) + 1)
    lap, indebted = 1.0, 0.0  # rounds per pull of the leader, and the share of the bad arms in debt
    for _ in range(30):
        owed = sum(chance / 2**i * min(many_arms.obligation(i, log_horizon) * lap, settled) for i in scales)
        indebted = -math.expm1(-owed)
        lap = 1 + (arms - 1) * indebted
    radius = math.sqrt(2 * log_horizon) - HEAD_START * _noise(low, high) / math.sqrt(2)  # times √pulls
    fallen = (radius / (gap - radius / math.sqrt(learning / arms + settled / lap))) ** 2
    risen = (radius / (0.75 * gap)) ** 2
    return lap * (fallen - indebted * max(fallen - risen, 0.0))
