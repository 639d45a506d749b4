"""How far a log's trials fall short of being independent, because its users return."""

import numpy as np

from adswitch.logs.log import Log
from adswitch.stats.noise import Floats

FEWEST_USERS = 8  # per arm; with fewer their scatter cannot be measured


def worth(log: Log) -> Floats:
    """What each arm's trials are worth as coin flips: chance's scatter over the users' own."""
    arm, (trials, rewards, users), arms = log.users[0].astype(np.intp), log.users[1:4], len(log.arms)
    if users.sum() < FEWEST_USERS * arms:
        return np.ones(arms)

    def by_arm(values: Floats) -> Floats:
        return np.asarray(np.bincount(arm, users * values, arms), float)

    rate = (by_arm(rewards) / np.maximum(by_arm(trials), 1))[arm]
    scatter = by_arm((rewards - rate * trials) ** 2)
    if log.provenance.amounts:  # One unit for all arms, since a sample holds few large orders.
        by_chance = by_arm(log.users[4] - rate**2 * trials).sum()
        return np.full(arms, min(by_chance / scatter.sum(), 1) if by_chance > 0 and scatter.any() else 1.0)
    chance = by_arm(trials * rate * np.maximum(1 - rate, 1e-3))
    pooled = max(scatter.sum() / max(chance.sum(), 1), 1)
    return np.asarray(1 / np.maximum(scatter / np.maximum(chance, 1), pooled))


def repeats(log: Log) -> float:
    """How many trials the user of a typical trial has."""
    _, trials, _, users = log.users[:4]
    return (
        max(float(users @ trials**2 / max(users @ trials, 1)), 1.0)
        if "visitor" in log.provenance.columns
        else 1.0
    )
