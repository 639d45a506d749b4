"""Play a policy along logged decisions, compiled.

The pace is the log's smallest probability, ignoring the slimmest 5% of the chances to show an arm, and the
policy's horizon is the pace times the rows. A row has the weight π/p, where p is its logged probability and π
the chance that the policy's waiting choice had of being the row's arm. Where π has no closed form, it is 1 if
the choice is that arm and otherwise 0.
"""

import math
import random
from functools import partial
from typing import Any, cast

import numpy as np

from adswitch.compiled import Floats, Ints, State, bind
from adswitch.logs.log import Decisions
from adswitch.policies.state import NO_ARM, PolicyState
from adswitch.progress import Progress
from adswitch.simulation.play import PlainPolicy, is_compiled
from adswitch.stats.random import Random

SLICE = 1 << 17  # rows between turns for progress and Ctrl-C


class Tape(State):
    """The policy's choice waits for a row that shows that arm, which is accepted with chance pace / p.

    So every arm is accepted at the same pace, and the policy meets its live traffic, only thinned.
    """

    random: Random
    pace: float
    arm: Ints
    reward: Floats
    probability: Floats
    chosen: int
    chances: Floats  # with which the waiting choice was made
    rounds: int
    # For each row: its inverse-propensity weight, and its weight in rejection replay (0 if rejected).
    weight: Floats
    accepted: Floats

    def __init__(self, log: Decisions, pace: float, seed: int) -> None:
        self.random, self.pace, self.chosen = Random(seed, "replay"), pace, NO_ARM
        self.arm, self.reward, self.probability = log.arm.astype(np.int64), log.reward, log.probability
        self.chances = np.zeros(len(log.arms))
        self.weight, self.accepted = np.zeros(len(log.arm)), np.zeros(len(log.arm))


def play_rows(tape: Tape, policy: PolicyState, first: int, stop: int) -> int:
    """Play until row `stop` or a signal of the policy, and return the row reached."""
    for row in range(first, stop):
        if policy.signals:
            return row
        if tape.chosen == NO_ARM:
            for arm in range(policy.arms):
                tape.chances[arm] = policy.chance(arm)
            tape.chosen = policy.next_arm()
        shown, probability = tape.arm[row], tape.probability[row]
        chance = tape.chances[shown]
        if chance != chance:  # Without a closed form, the choice itself is an unbiased stand-in.
            chance = 1.0 if shown == tape.chosen else 0.0
        tape.weight[row] = chance / probability
        if shown == tape.chosen and tape.random.uniform() * probability < tape.pace:
            tape.accepted[row] = max(1.0, tape.pace / probability)
            policy.learn(tape.chosen, tape.reward[row])
            tape.chosen = NO_ARM
            tape.rounds += 1
    return stop


class _Uncompiled(PlainPolicy):
    """A user's policy in plain Python."""

    def chance(self, arm: int) -> float:
        return math.nan


def play_with_attributes(tape: Tape, policy: Any, log: Decisions, progress: Progress | None) -> None:
    """A choice is for one visitor, and cannot wait. So a row is accepted in proportion to its weight."""
    names, dice = [column.name for column in log.context], random.Random(tape.random.a)
    for first in range(0, len(log.arm), SLICE // 8):
        part = slice(first, first + SLICE // 8)
        cells = [
            (
                each.cells[part]
                if each.values is None
                else np.array([None, *each.values], object)[each.cells[part]]
            ).tolist()
            for each in log.context
        ]
        logged = (x[part].tolist() for x in (log.arm, log.reward, log.probability))
        for row, (shown, reward, probability, *values) in enumerate(zip(*logged, *cells, strict=True), first):
            context = dict(zip(names, values, strict=True))
            tape.weight[row] = weight = policy.probabilities(context=context)[shown] / probability
            if dice.random() < tape.pace * weight:
                tape.accepted[row] = max(1.0, tape.pace * weight)
                policy.update(shown, reward, context)
                tape.rounds += 1
        if progress:
            progress(min(part.stop / len(log.arm), 1))


def play(tape: Tape, policy: Any, progress: Progress | None) -> None:
    if compiled := is_compiled(policy):
        rows = bind(play_rows, tape, policy.state, nogil=True)
    else:
        rows = partial(play_rows, tape, cast(PolicyState, _Uncompiled(policy, len(tape.chances))))
    reached, count = 0, len(tape.arm)
    while reached < count:
        reached = rows(reached, min(reached + SLICE, count))
        if compiled:
            policy.attend()
        if progress:
            progress(reached / count)
