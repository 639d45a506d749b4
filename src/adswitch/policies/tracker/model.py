"""Two accounts of the rewards, weighed against each other.

In one, each arm has a rate of its own. In the other, each has a fixed standing beside a level that all
share, so that a fall of the leader says nothing in favour of the rest.
"""

import math

import numpy as np

from adswitch.compiled import Floats, State, kernel, outlined
from adswitch.policies.tracker import constants
from adswitch.policies.tracker.beliefs import Beliefs


@kernel
def scaled(rate: float, odds_factor: float) -> float:
    return rate * odds_factor / (1 - rate + rate * odds_factor)


class Model(State):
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
    prior_rate: float

    def __init__(self, arms: int) -> None:
        self.own, self.relative = Beliefs(arms), Beliefs(arms)
        self.level, self.shared = 1.0, constants.SHARED_PRIOR
        self.means = np.full(arms, 0.5)
        self.traffic, self.fits = np.zeros((2, arms))

    @outlined
    def observe(self, trials: Floats, wins: Floats) -> None:
        """Take in all arms' counts from one stretch of time."""
        count = trials.sum()
        self._pass_time(count, wins.sum())
        for arm in range(len(trials)):
            self.traffic[arm] *= constants.TRAFFIC_MEMORY / (constants.TRAFFIC_MEMORY + count)
            self.traffic[arm] += trials[arm]
        all_traffic, rise, evidence = self.traffic.sum(), 0.0, 0.0
        for arm in range(len(trials)):
            if trials[arm]:
                share = self.traffic[arm] / all_traffic
                self.fits[arm] = self.own.observe(arm, wins[arm], trials[arm] - wins[arm], share)
                own, relative = self.own.means[arm], scaled(self.relative.means[arm], self.level)
                rise += share * math.log(own * (1 - relative) / (relative * (1 - own)))
        self.level *= math.exp(rise)
        for arm in range(len(trials)):
            if trials[arm]:
                share = self.traffic[arm] / all_traffic
                fit = self._observe_relative(arm, wins[arm], trials[arm] - wins[arm], share)
                # The level was fitted to the arm with the traffic, so only the others put it to the test.
                evidence += (1 - share) * (fit - self.fits[arm])
        self.shared = scaled(self.shared, math.exp(min(max(evidence, -20.0), 20.0)))
        self.summarise()

    def summarise(self) -> None:
        for arm in range(len(self.means)):
            relative = scaled(self.relative.means[arm], self.level)
            self.means[arm] = (1 - self.shared) * self.own.means[arm] + self.shared * relative

    def promise(self, arm: int, leader: int) -> tuple[float, float]:
        own, own_paced = self.own.promise(arm, leader)
        relative, relative_paced = self.relative.promise(arm, leader)
        promise = own + self.shared * (relative - own) + 1e-200
        return promise, (own_paced + self.shared * (relative_paced - own_paced)) / promise

    def _pass_time(self, count: float, wins: float) -> None:
        kept = self.age / (self.age + count)
        self.pooled_wins = self.pooled_wins * kept + wins
        self.pooled_trials = self.pooled_trials * kept + count
        average = self.means.sum() / len(self.means)
        rate = average + constants.PRIOR_FROM_TRAFFIC * (
            (self.pooled_wins + 0.5) / (self.pooled_trials + 1) - average
        )
        spread = rate * (1 - rate)
        if abs(rate - self.prior_rate) > 0.05 * spread:
            self.prior_rate = rate
            self.own.set_prior(rate)
            self.relative.set_prior(rate)
        span = math.log1p(count / (self.age + constants.WARM_UP / spread))
        self.own.age(span)
        self.relative.age(span)
        self.age += count
        self.shared += (
            constants.SHARED_SWITCHING * count / (self.age + 100) * (constants.SHARED_PRIOR - self.shared)
        )

    def _observe_relative(self, arm: int, wins: float, losses: float, share: float) -> float:
        """Restate the counts as if the level were 1, keeping their surprise and their information."""
        relative = float(self.relative.means[arm])
        rate = scaled(relative, self.level)
        restated_wins, restated_losses = wins * (1 - rate) / (1 - relative), losses * rate / relative
        fit = self.relative.observe(arm, restated_wins, restated_losses, share)
        fit -= restated_wins * math.log(relative) + restated_losses * math.log(1 - relative)
        return fit + wins * math.log(rate) + losses * math.log(1 - rate)
