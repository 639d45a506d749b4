"""A fixed schedule of phases, after each of which only the arms that did best in it go on.

While a phase's rewards are late, its arms are played in turn, and the rewards of those extra choices are
ignored.
"""

import math

import numpy as np

from adswitch import checks
from adswitch.compiled import Floats, Ints, IntTable, outlined
from adswitch.policies.identification.identifier import NO_BUDGET, Identifier, IdentifierState
from adswitch.stats.ranking import Ranking
from adswitch.stats.sample_sizes import Phase, checked_epsilon, total_pulls

DEFAULT_EPSILON = 0.05


class EliminationState(IdentifierState):
    phases: IntTable  # arms, pulls of each; the last row is the winner alone
    phase: int
    phase_start: int  # Earlier choices were made while the last phase awaited rewards, and do not count.
    phase_end: int
    active: Ints  # The first `survivors` entries, in order.
    survivors: int
    turn: int  # position in `active` of the next choice
    rewarded: int  # and of the next reward
    scores: Floats  # in this phase, by position in `active`
    ranking: Ranking

    def __init__(self, arms: int, budget: int, phases: list[Phase]) -> None:
        super().__init__(arms, budget)
        self.phases = np.array([*phases, Phase(1, 0)])
        self.active, self.scores, self.ranking = np.arange(arms), np.zeros(arms), Ranking(arms, -math.inf)
        self._begin_phase()

    def sample(self) -> int:
        arm = self.active[self.turn]
        self.turn = self.turn + 1 if self.turn + 1 < self.survivors else 0
        return int(arm)

    def expects(self, arm: int) -> bool:
        counts = not self.done and self.updates >= self.phase_start
        return self.updates < self.choices and (not counts or arm == self.active[self.rewarded])

    def weigh(self, arm: int, reward: float) -> None:
        if self.updates >= self.phase_start:
            self.scores[self.rewarded] += reward
            self.rewarded = self.rewarded + 1 if self.rewarded + 1 < self.survivors else 0
            if self.updates + 1 == self.phase_end:
                self._end_phase()

    @outlined
    def front_runner(self) -> int:
        best, highest = 0, -1.0
        for arm in self.active[: self.survivors]:
            mean = self.totals[arm] / max(self.pulls[arm], 1.0)
            if mean > highest:
                best, highest = int(arm), mean
        return best

    def _begin_phase(self) -> None:
        self.survivors, self.turn, self.phase_start = self.phases[self.phase, 0], 0, self.choices
        self.phase_end = self.choices + self.survivors * self.phases[self.phase, 1]

    @outlined
    def _end_phase(self) -> None:
        self.phase += 1
        for position in range(self.arms):
            self.ranking.rescore(position, self.scores[position] if position < self.survivors else -math.inf)
        for _ in range(self.phases[self.phase, 0]):
            self.scores[self.ranking.top()] = math.inf
            self.ranking.rescore(self.ranking.top(), -math.inf)
        kept = 0
        for position in range(self.survivors):
            if self.scores[position] == math.inf:
                self.active[kept] = self.active[position]
                kept += 1
            self.scores[position] = 0.0
        self.decided = kept == 1
        self._begin_phase()


class Elimination(Identifier):
    """An identifier that returns an arm within `epsilon` of the best after `planned_pulls` pulls."""

    def _tolerate(self, epsilon: float | None, gap: float | None) -> None:
        if epsilon is not None and gap is not None:
            raise ValueError(f"{self.name} takes epsilon or gap, not both")
        if gap is None:
            self.epsilon = checked_epsilon("epsilon", DEFAULT_EPSILON if epsilon is None else epsilon)
        else:
            self.epsilon = checked_epsilon("gap", gap)

    def _schedule(self, phases: list[Phase]) -> None:
        self.planned_pulls = total_pulls(phases)
        if self.planned_pulls > checks.MOST_ROUNDS:
            raise ValueError(
                f"{self.name} would need {self.planned_pulls:.1e} pulls, and the limit is "
                f"{checks.MOST_ROUNDS:.0e}: raise epsilon or gap"
            )
        self._start(EliminationState(len(self.arms), self.budget or NO_BUDGET, phases))
