"""The identification rules as printed, with no care for speed."""

import math
from collections import deque

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr


def kl(p, q):
    return rel_entr(p, q) + rel_entr(1 - p, 1 - q)


def nested_weights(means):
    """The weights and the characteristic time, by one root search inside another."""
    best = max(means)
    if list(means).count(best) > 1:
        return (np.array(means) == best) / list(means).count(best), math.inf
    rivals = [mean for mean in means if mean != best]

    def divergences(mean, ratio):
        pooled = (best + ratio * mean) / (1 + ratio)
        return kl(best, pooled), kl(mean, pooled)

    def evidence(mean, ratio):
        return np.dot(divergences(mean, ratio), (1, ratio))

    def ratio_for(mean, level):
        return brentq(lambda ratio: evidence(mean, ratio) - level, 1e-13, 1e3, xtol=1e-15)

    def odds(level):
        return sum(np.divide(*divergences(mean, ratio_for(mean, level))) for mean in rivals) - 1

    highest = evidence(max(rivals), 10)
    level = brentq(odds, highest / 1000, highest, xtol=1e-18)
    ratios = np.array([1 if mean == best else ratio_for(mean, level) for mean in means])
    return ratios / ratios.sum(), ratios.sum() / level


class Phased:
    """`pulls(phase)` rewards from each arm, after which `keep(count)` arms go on."""

    def __init__(self, arms, pulls, keep):
        self.active, self.pulls, self.keep = list(range(arms)), pulls, keep
        self.phase, self.turn, self.rewards, self.made_in, self.best = 0, 0, [], deque(), None

    def choose(self):
        self.made_in.append(self.phase)
        self.turn += 1
        return self.active[(self.turn - 1) % len(self.active)]

    def update(self, arm, reward):
        if self.made_in.popleft() != self.phase or self.best is not None:
            return
        self.rewards.append((arm, reward))
        if len(self.rewards) == self.pulls(self.phase) * len(self.active):
            ranked = sorted(
                self.active, key=lambda one: -sum(paid for arm, paid in self.rewards if arm == one)
            )
            self.active = sorted(ranked[: self.keep(len(ranked))])
            self.phase, self.turn, self.rewards = self.phase + 1, 0, []
            self.best = self.active[0] if len(self.active) == 1 else None


def naive(arms, epsilon, delta):
    return Phased(arms, lambda _: math.ceil(2 / epsilon**2 * math.log(2 * arms / delta)), lambda _: 1)


def median_elimination(arms, epsilon, delta):
    def pulls(phase):
        return math.ceil(4 / (epsilon / 4 * 0.75**phase) ** 2 * math.log(3 / (delta / 2 / 2**phase)))

    return Phased(arms, pulls, lambda count: math.ceil(count / 2))


class TrackAndStop:
    def __init__(self, arms, delta, threshold):
        self.delta, self.threshold, self.best = delta, threshold, None
        self.chosen, self.pulls, self.totals = np.zeros((3, arms))

    def choose(self):
        if self.best is not None:
            return self.best
        rounds, arm = self.chosen.sum(), self.chosen.argmin()
        if self.pulls.all() and self.chosen[arm] >= math.sqrt(rounds) - len(self.chosen) / 2:
            arrears = rounds * nested_weights(self.totals / self.pulls)[0] - self.chosen
            arm = np.argmax(arrears > arrears.max() - 1e-7)
        self.chosen[arm] += 1
        return arm

    def update(self, arm, reward):
        self.pulls[arm] += 1
        self.totals[arm] += reward
        if self.best is not None or not self.pulls.all():
            return
        means, rounds = self.totals / self.pulls, self.pulls.sum()
        leader = means.argmax()
        pooled = (self.totals + self.totals[leader]) / (self.pulls + self.pulls[leader])
        evidence = self.pulls[leader] * kl(means[leader], pooled) + self.pulls * kl(means, pooled)
        growth = 2 * rounds * (len(means) - 1) if self.threshold == "proven" else math.log(rounds) + 1
        if np.delete(evidence, leader).min() > math.log(growth / self.delta):
            self.best = leader
