"""The compiled side of a scenario: it pays rewards and keeps the score of one run."""

import math

import numpy as np

from adswitch.compiled import Floats, FloatTable, Ints, IntTable, State
from adswitch.simulation.scenario import REWARDS, Scenario
from adswitch.stats.random import Random

BERNOULLI, BETA, AMOUNT = map(REWARDS.index, ("bernoulli", "beta", "amount"))


class World(State):
    """Time is cut into pieces, each within one segment, one best arm's reign and one step of the curves."""

    rewards: int
    concentration: float
    buyers: FloatTable
    order_spread: float
    means: FloatTable
    slopes: FloatTable
    starts: Ints
    pieces: IntTable  # end, segment, best arm, step, whether it opens with a jump

    random: Random
    round: int
    piece: int
    piece_end: int
    segment: int
    segment_start: int
    best: int
    step: int
    last_jump: int

    regret: float
    earned: float
    oracle_earned: float
    curve: Floats  # regret at the end of each step
    pulls: IntTable  # step, arm

    def __init__(self, scenario: Scenario, step_ends: Ints) -> None:
        self.rewards, self.concentration = REWARDS.index(scenario.rewards), scenario.concentration
        self.means, self.slopes, self.starts = scenario.means, scenario.slopes, scenario.starts
        self.buyers, self.order_spread = scenario.buyers, scenario.order_spread
        reign_starts, leaders = scenario.reigns
        firsts = np.unique(np.concatenate([scenario.starts, reign_starts, step_ends[:-1]]))
        self.pieces = np.column_stack(
            [
                np.append(firsts[1:], scenario.horizon),
                scenario.segment_at(firsts),
                leaders[np.searchsorted(reign_starts, firsts, side="right") - 1],
                np.searchsorted(step_ends, firsts, side="right"),
                np.isin(firsts, scenario.jumps),
            ]
        )
        self.curve = np.zeros(len(step_ends))
        self.pulls = np.zeros((len(step_ends), len(scenario.arms)), np.int64)

    def restart(self, random: Random) -> None:
        self.random = random
        self.pulls.fill(0)
        self.round = self.piece = self.piece_end = 0
        self.regret = self.earned = self.oracle_earned = 0.0
        self.last_jump = -1

    def begin_round(self) -> None:
        self._begin_piece()

    def _begin_piece(self) -> None:
        if self.round == self.piece_end:
            piece = self.pieces[self.piece]
            self.piece_end, self.segment, self.best, self.step = piece[0], piece[1], piece[2], piece[3]
            self.segment_start = self.starts[self.segment]
            if piece[4]:
                self.last_jump = self.round
            self.piece += 1

    def pull(self, arm: int) -> float:
        mean, best_mean = self._mean(arm), self._mean(self.best)
        if self.rewards == BERNOULLI:
            # Half a word each keeps the streams of all policies in step, so they meet the same luck.
            word = self.random.word()
            reward = 1.0 * ((word >> 32) < mean * 2.0**32)
            oracle_reward = 1.0 * ((word & 0xFFFFFFFF) < best_mean * 2.0**32)
        else:
            reward, oracle_reward = self._amount(arm, mean), self._amount(self.best, best_mean)
        self.earned += reward
        self.oracle_earned += reward if arm == self.best else oracle_reward
        self.regret = self.curve[self.step] = self.regret + (best_mean - mean)
        self.pulls[self.step, arm] += 1
        self.round += 1
        return reward

    def sample(self, arm: int) -> float:
        mean = self._mean(arm)
        return 1.0 * (self.random.uniform() < mean) if self.rewards == BERNOULLI else self._amount(arm, mean)

    def just_changed(self) -> bool:
        return self.round == self.last_jump

    def _mean(self, arm: int) -> float:
        elapsed = self.round - self.segment_start
        return float(self.means[self.segment, arm] + self.slopes[self.segment, arm] * elapsed)

    def _amount(self, arm: int, mean: float) -> float:
        if self.rewards == AMOUNT:
            buyers, spread = self.buyers[self.segment, arm], self.order_spread
            if self.random.uniform() >= buyers:
                return 0.0
            return max(mean, 0.0) / float(buyers) * math.exp(spread * (self.random.normal() - spread / 2))
        if self.rewards != BETA or not 0 < mean < 1:
            return min(max(mean, 0.0), 1.0)
        return self.random.beta(mean * self.concentration, (1 - mean) * self.concentration)


class Crowd(World):
    """A world with kinds of visitors. Its tables have the rows of one kind after those of another."""

    ends: FloatTable  # [segment, kind]: the running sum of the shares
    kind: int

    def __init__(self, scenario: Scenario, step_ends: Ints) -> None:
        super().__init__(scenario, step_ends)
        visitors = scenario.visitors
        assert visitors
        self.ends, arms = visitors.shares.cumsum(axis=1), len(scenario.arms)
        self.means, self.slopes = (
            x.reshape(-1, arms) for x in (visitors.means, scenario.slopes_of(visitors.means))
        )
        self.buyers = np.tile(scenario.buyers, (len(visitors.contexts), 1))

    def begin_round(self) -> None:
        self._begin_piece()
        segment, draw = self.segment % len(self.ends), self.random.uniform()
        self.kind = 0
        while self.kind < self.ends.shape[1] - 1 and draw >= self.ends[segment, self.kind]:
            self.kind += 1
        self.segment = self.kind * len(self.ends) + segment
        for arm in range(self.means.shape[1]):
            self.best = arm if self._mean(arm) > self._mean(self.best) else self.best
