"""How many pulls the identification methods with a fixed schedule make."""

import math
from typing import NamedTuple

from adswitch import checks

SMALLEST_EPSILON = 1e-9


class Phase(NamedTuple):
    arms: int
    pulls: int  # of each arm


def checked_epsilon(name: str, value: object) -> float:
    return checks.number(name, checks.positive(name, value), SMALLEST_EPSILON, 1)


def naive_phases(arms: int, epsilon: float, delta: float, variance: float) -> list[Phase]:
    pulls = math.ceil(8 * variance / epsilon**2 * (math.log(2 * arms) - math.log(delta)))
    return [Phase(arms, pulls)] if arms > 1 else []


def median_elimination_phases(arms: int, epsilon: float, delta: float) -> list[Phase]:
    phases: list[Phase] = []
    tolerance = epsilon / 4
    while arms > 1:
        confidence = math.log(3 * 2 ** (len(phases) + 1)) - math.log(delta)
        phases.append(Phase(arms, math.ceil(4 / tolerance**2 * confidence)))
        arms, tolerance = (arms + 1) // 2, tolerance * 3 / 4
    return phases


def total_pulls(phases: list[Phase]) -> int:
    return sum(phase.arms * phase.pulls for phase in phases)
