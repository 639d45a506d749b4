"""Two accounts of the rewards, weighed against each other.

In one, each arm has a rate of its own. In the other, each has a standing beside a level that all share, so
that a fall of the leader says nothing in favour of the rest.
"""

import math

import numpy as np

from adswitch.compiled import Floats, State, kernel, outlined
from adswitch.policies.tracker import constants
from adswitch.policies.tracker.beliefs import Beliefs

WIDEST_LEVEL = 1000.0  # Past this factor the second account has lost its bearings, and starts afresh.
MOST_EVIDENCE = 20.0  # per review, which keeps both probabilities off 0 and 1


@kernel
def scaled(rate: float, odds_factor: float) -> float:
    return rate * odds_factor / (1 - rate + rate * odds_factor)


class Model(State):
    unsaved = ("fits",)

    own: Beliefs
    relative: Beliefs
    level: float  # the factor that turns relative odds into real ones
    shared: float  # the probability of the second account
    means: Floats  # averaged over both
    traffic: Floats  # recent trials
    fits: Floats
    age: float  # in trials
    pooled_wins: float
    pooled_trials: float

    def __init__(self, arms: int) -> None:
        self.own, self.relative = Beliefs(arms, 1.0), Beliefs(arms, constants.RELATIVE_RESTLESSNESS)
        self.level, self.shared = 1.0, constants.SHARED_PRIOR
        self.means = np.full(arms, 0.5)
        self.traffic, self.fits = np.zeros((2, arms))

    @outlined
    def observe(self, trials: Floats, wins: Floats, worth: Floats) -> None:
        """Take in all arms' counts from one stretch of time. One trial counts as `worth` coin flips."""
        count = trials.sum()
        self._pass_time(count, wins.sum())
        for arm in range(len(trials)):
            self.traffic[arm] *= constants.TRAFFIC_MEMORY / (constants.TRAFFIC_MEMORY + count)
            self.traffic[arm] += trials[arm]
        all_traffic, rise, evidence = self.traffic.sum(), 0.0, 0.0
        for arm in range(len(trials)):
            if trials[arm]:
                share, losses = self.traffic[arm] / all_traffic, max(trials[arm] - wins[arm], 0.0)
                self.fits[arm] = self.own.observe(arm, worth[arm] * wins[arm], worth[arm] * losses, share)
                own, relative = self.own.means[arm], self.relative.means[arm]
                rise += share * math.log(own * (1 - relative) / (relative * (1 - own) * self.level))
        self.level *= math.exp(rise)
        if not 1 / WIDEST_LEVEL < self.level < WIDEST_LEVEL:
            self.level = 1.0
            self.relative.adopt(self.own)
        else:
            for arm in range(len(trials)):
                if trials[arm]:
                    share, losses = self.traffic[arm] / all_traffic, max(trials[arm] - wins[arm], 0.0)
                    fit = self._observe_relative(arm, worth[arm] * wins[arm], worth[arm] * losses, share)
                    # The level was fitted to the arm with the traffic, so only the others put it to the test.
                    evidence += constants.TRUST_IN_EVIDENCE * (1 - share) * (fit - self.fits[arm])
        self.own.spread_news()
        self.relative.spread_news()
        self.shared = scaled(self.shared, math.exp(min(max(evidence, -MOST_EVIDENCE), MOST_EVIDENCE)))
        self.summarise()

    def summarise(self) -> None:
        for arm in range(len(self.means)):
            relative = scaled(self.relative.means[arm], self.level)
            self.means[arm] = (1 - self.shared) * self.own.means[arm] + self.shared * relative

    def promise(self, arm: int, leader: int, lag: float) -> tuple[float, float, float]:
        """How far `arm` may be above the leader, how fast trials would tell, and how fast that grows back."""
        own, relative = self.own.promise(arm, leader, lag), self.relative.promise(arm, leader, lag)
        promise = (1 - self.shared) * own[0] + self.shared * relative[0] + 1e-100
        paced = (1 - self.shared) * own[1] + self.shared * relative[1]
        growth = (1 - self.shared) * own[2] + self.shared * relative[2]
        return promise, paced / promise, growth / promise

    def _pass_time(self, count: float, wins: float) -> None:
        kept = self.age / (self.age + count)
        self.pooled_wins = self.pooled_wins * kept + wins
        self.pooled_trials = self.pooled_trials * kept + count
        top, average = (self.pooled_wins + 0.5) / (self.pooled_trials + 1), self.means.sum() / len(self.means)
        typical = average + constants.PRIOR_FROM_TRAFFIC * (top - average)
        span = math.log1p(count / (self.age + constants.WARM_UP / (typical * (1 - typical))))
        self.own.pass_time(count, span, typical, top)
        self.relative.pass_time(count, span, scaled(typical, 1 / self.level), scaled(top, 1 / self.level))
        self.age += count
        switching = constants.SHARED_SWITCHING * count / (self.age + 100)
        self.shared += switching * (constants.SHARED_PRIOR - self.shared)

    def _observe_relative(self, arm: int, wins: float, losses: float, share: float) -> float:
        """Restate the counts as if the level were 1, keeping their surprise and their information."""
        relative = float(self.relative.means[arm])
        rate = scaled(relative, self.level)
        restated_wins, restated_losses = wins * (1 - rate) / (1 - relative), losses * rate / relative
        fit = self.relative.observe(arm, restated_wins, restated_losses, share)
        fit -= restated_wins * math.log(relative) + restated_losses * math.log(1 - relative)
        return fit + wins * math.log(rate) + losses * math.log(1 - rate)
