"""Two views of the rewards, weighed against each other by how well they predict.

In one, each arm has a rate of its own. In the other, all arms move with a shared level, so that a fall of the
leader says nothing in favour of the rest, and only duels tell the arms apart.
"""

import math

import numpy as np

from adswitch.compiled import Floats, State, outlined
from adswitch.policies.state import NO_ARM
from adswitch.policies.tracker.beliefs import Beliefs, separation
from adswitch.policies.tracker.constants import CONSTANTS, Constants
from adswitch.policies.tracker.duels import Duels, scaled, spread
from adswitch.policies.tracker.hypotheses import SMALLEST_SHAPE, log_likelihood, shapes

OLD = 50_000.0  # clicks, roughly
MOST_EVIDENCE = 20.0  # per review, which keeps both probabilities off 0 and 1


class Model(State):
    unsaved = ("constants", "fits", "ranks", "duel_beliefs")

    constants: Constants
    own: Beliefs
    duels: Duels
    duel_beliefs: Beliefs  # the same, typed like `own` so that their shared methods compile once
    shared: float  # the probability of the second view
    means: Floats  # averaged over both
    recent_trials: Floats
    recent_wins: Floats
    fits: Floats
    ranks: Floats  # of the arms' names, so that their order does not even settle a tie
    age: float  # in trials
    pooled_wins: float
    pooled_trials: float
    # With amounts: each arm's mean order, the variance of its logarithm, and one order's relative variance.
    order_values: Floats
    order_doubts: Floats
    order_noise: float

    def __init__(self, arms: int) -> None:
        self.constants, self.own, self.duels = CONSTANTS, Beliefs(arms), Duels(arms)
        self.duel_beliefs = self.duels
        self.shared, self.means = 0.5, np.full(arms, 0.5)
        self.recent_trials, self.recent_wins, self.fits, self.ranks, self.order_doubts = np.zeros((5, arms))
        self.order_values = np.ones(arms)

    @outlined
    def observe(self, trials: Floats, wins: Floats, worth: Floats) -> None:
        """Take in all arms' counts from one stretch of time. One trial counts as `worth` coin flips."""
        constants, own, duels, recent = self.constants, self.own, self.duels, self.recent_trials
        count = trials.sum()
        kept = constants.recent_rounds / (constants.recent_rounds + count)
        kept *= kept
        for arm in range(len(trials)):
            recent[arm] = kept * recent[arm] + trials[arm]
            self.recent_wins[arm] = kept * self.recent_wins[arm] + wins[arm]
        span, all_recent = self._pass_time(count, wins.sum()), recent.sum()
        busiest, seen = 0, own.seen.sum()
        for arm in range(len(trials)):
            if trials[arm]:
                losses = max(trials[arm] - wins[arm], 0.0)
                self.fits[arm] = own.observe(
                    arm, worth[arm] * wins[arm], worth[arm] * losses, recent[arm] / all_recent
                )
            standing = recent[arm], own.means[arm], self.ranks[arm]
            if standing > (recent[busiest], own.means[busiest], self.ranks[busiest]):
                busiest = arm
        own.spread_news()

        if duels.anchor == NO_ARM or recent[duels.anchor] < recent[busiest] / 2:
            duels.move_anchor(busiest)
        anchor, evidence = duels.anchor, 0.0
        level, lately = own.means[anchor], min(self.recent_wins[anchor] / recent[anchor], 1.0)
        self.duel_beliefs.pass_time(count, span, constants.duel_changes, 0.5)
        for arm in range(len(trials)):
            if trials[arm] and arm != anchor:
                won, lost = worth[arm] * wins[arm], worth[arm] * max(trials[arm] - wins[arm], 0.0)
                evidence += self._shared_fit(arm, won, lost) - self.fits[arm]
                # Twice the duels carry the information that the counts have about the odds ratio.
                met = 2 * recent[anchor] / (recent[anchor] + recent[arm])
                won, lost = met * won * (1 - lately), met * lost * lately
                self.duel_beliefs.observe(arm, won, lost, recent[arm] / all_recent)
        duels.hold_anchor()
        evidence *= constants.trust_in_evidence
        # At click rates rivals tell slowly. But a leader that keeps changing is likely on a shared level.
        restless = math.log(max(own.seen.sum(), 1.0) / max(seen, 1.0))
        evidence += constants.restless_evidence * restless / (1 + constants.restless_rate * spread(level))
        evidence = min(max(evidence, -MOST_EVIDENCE), MOST_EVIDENCE)
        self.shared = scaled(self.shared, 1 / (1 + math.exp(-evidence)))
        self.summarise()

    def summarise(self) -> None:
        level = self.own.means[max(self.duels.anchor, 0)]
        for arm in range(len(self.means)):
            self.means[arm] = self._mixed(self.own.means[arm], scaled(level, self.duels.means[arm]))

    def merit(self, arm: int) -> float:
        return float(self.means[arm] * self.order_values[arm])

    def order_edge(self, arm: int, other: int) -> tuple[float, float, float]:
        """What larger orders add to `arm`'s lead on the arcsine scale, and the variance of that.

        The last figure turns the variance of a logarithm into one on that scale.
        """
        if not self.order_noise:
            return 0.0, 0.0, 0.0
        rate = (self.means[arm] + self.means[other]) / 2
        stretch = rate / (1 - rate) / 4
        lead = math.sqrt(stretch) * math.log(self.merit(arm) / self.merit(other))
        doubt = stretch * (self.order_doubts[arm] + self.constants.leader_doubt * self.order_doubts[other])
        return lead - separation(self.means[arm], self.means[other]), doubt, stretch

    def prospects(self, arm: int, leader: int, lag: float) -> tuple[float, float, float, float]:
        """How far `arm` may be above the leader, how fast trials would tell, and how fast that grows back.

        The last is its chance of being ahead.
        """
        own, duels = self.own, self.duel_beliefs
        pace, duel_pace = own.pace(leader), duels.pace(leader)
        # Playing the leader settles doubts about it anyway, unless the rewards are slow to come.
        doubt = pace / 4 * (self.constants.leader_doubt + lag * pace) / (1 + lag * pace)
        edge, edge_doubt, stretch = self.order_edge(arm, leader)
        fresh_doubt = stretch * self.constants.nudge_size**2 / 2
        gain, paced, growth, chance = own.prospects(
            arm, own.means[leader], doubt + edge_doubt, edge, fresh_doubt
        )
        per_trial = 4 * spread(self.means[leader])  # duels
        scale = math.sqrt(per_trial)
        duel_gain, duel_paced, duel_growth, duel_chance = duels.prospects(
            arm,
            duels.means[leader],
            duel_pace / 4 + edge_doubt / per_trial,
            edge / scale,
            fresh_doubt / per_trial,
        )
        paced = self._mixed(paced, scale * per_trial * (duel_paced + duel_gain * duel_pace))
        gain, growth = self._mixed(gain, scale * duel_gain) + 1e-100, self._mixed(growth, scale * duel_growth)
        return gain, paced / gain, growth / gain, self._mixed(chance, duel_chance)

    def _mixed(self, own: float, shared: float) -> float:
        return own + self.shared * (shared - own)

    def _pass_time(self, count: float, wins: float) -> float:
        """Returns the logarithm of the factor by which the age has grown."""
        constants, kept = self.constants, self.age / (self.age + count)
        self.pooled_wins = self.pooled_wins * kept + wins
        self.pooled_trials = self.pooled_trials * kept + count
        typical = (self.pooled_wins + 0.5) / (self.pooled_trials + 1)
        span = min(count / (self.age + constants.warm_up / spread(typical)), constants.longest_span)
        # Overturning a belief takes trials as the logarithm of its age, so an old tracker looks more.
        oldness = math.log(max(self.age * spread(typical), OLD)) / math.log(OLD)
        self.own.pass_time(count, span, oldness * oldness * oldness, typical)
        self.age += count
        self.shared += constants.shared_switching * count / (self.age + 100) * (0.5 - self.shared)
        return span

    def _shared_fit(self, arm: int, wins: float, losses: float) -> float:
        """The log-likelihood of an arm's counts, had it kept its standing and moved with the anchor."""
        anchor = self.duels.anchor
        level = self.own.means[anchor]
        rate = scaled(level, self.duels.means[arm])
        variance = self.duels.log_odds_variance(arm) + self.own.pace(anchor) / spread(level)
        a, b = shapes(rate, variance * spread(rate) ** 2)
        return log_likelihood(max(a, SMALLEST_SHAPE), max(b, SMALLEST_SHAPE), wins, losses)
