"""Visitors until an experiment with default settings confirms the one arm that is ahead of all others."""

import math

from adswitch.assessment.split import RIVAL_WEIGHT
from adswitch.stats.verdict import threshold

# Fitted to simulations: the slowest rival's extra need for evidence, and the bad luck of one run in ten.
SLOWEST_RIVAL = 1.1
BAD_LUCK = 1.3


def visitors_to_confirm(
    low: float, high: float, arms: int, delta: float, noise: float
) -> tuple[float, float]:
    """In half of the runs, and in nine of ten. `noise` is an order's relative variance, and 0 for clicks."""
    rate, weight = (low + high) / 2, RIVAL_WEIGHT / math.sqrt(arms - 1)
    compared = (
        weight / (1 + weight) / (1 + (arms - 1) * weight)
    )  # the part of the traffic that a pair is worth
    per_visitor = compared * (high - low) ** 2 / (2 * rate * (1 - rate + noise))
    evidence = math.log(threshold(arms, delta, randomised=True)) + SLOWEST_RIVAL * math.log(arms - 1)
    return evidence / per_visitor, (math.sqrt(evidence) + BAD_LUCK) ** 2 / per_visitor
