"""Reward tapes: tape[round, arm] is what that arm pays in that round."""

import numpy as np


def random_tape(seed, arms, rounds, changes=0, amounts=False):
    luck = np.random.default_rng(seed)
    means = luck.random((changes + 1, arms)).repeat(-(-rounds // (changes + 1)), axis=0)[:rounds]
    if amounts:
        # Sixteenths add up exactly, so a reference that sums in another order meets the same ties.
        return luck.binomial(16, means) / 16
    return (luck.random(means.shape) < means).astype(float)


def constant_tape(means, rounds):
    return np.tile(means, (rounds, 1)).astype(float)


def choices_on(policy, tape, lag=0):
    played = []
    for index in range(len(tape)):
        played.append(policy.choose())
        if index >= lag:
            policy.update(played[index - lag], tape[index - lag, played[index - lag]])
    return played
