"""K-arm AdSwitch as printed: it stores every reward and scans every suffix in every round."""

import math
from collections import Counter, deque

import numpy as np

from adswitch.stats.random import Random


class BruteForce:
    def __init__(self, arms, horizon, c1, seed):
        self.arms, self.horizon, self.c1, self.log = arms, horizon, c1, math.log(horizon)
        self.random, self.events, self.restarts = Random(seed), Counter(), []
        self.last_pull, self.round, self.episode, self.made_in = [-1] * arms, 0, 0, deque()
        self.restart()

    def restart(self):
        self.episode += 1
        self.bad, self.debts = {}, [0] * self.arms
        self.pulled, self.paid = np.zeros((2, 0, self.arms))
        self.lows, self.highs = [[-math.inf] for _ in self.debts], [[math.inf] for _ in self.debts]
        self.wait = -math.log1p(-self.random.uniform())

    def new_obligations(self):
        """The same draws as the policy's. Their distribution has a test of its own."""
        chance = math.sqrt(self.episode / (self.arms * self.horizon * self.log))
        rates = np.cumsum(-np.log1p(-chance * 0.5 ** np.arange(1, 41)))
        self.wait -= len(self.bad) * rates[-1]
        while self.wait < 0:
            arm = list(self.bad)[self.random.below(len(self.bad))]
            yield arm, 1 + int(rates.searchsorted(self.random.uniform() * rates[-1]))
            self.wait -= math.log1p(-self.random.uniform())

    def choose(self):
        for arm, scale in self.new_obligations():
            if 2**-scale >= self.bad[arm][1] / 16:
                self.debts[arm] = max(self.debts[arm], math.ceil(2 ** (2 * scale + 1) * self.log))
                self.events["obligation"] += 1
        eligible = [arm for arm in range(self.arms) if arm not in self.bad or self.debts[arm]]
        arm = min(eligible, key=self.last_pull.__getitem__)
        self.debts[arm], self.last_pull[arm] = max(self.debts[arm] - 1, 0), self.round
        self.round += 1
        self.made_in.append(self.episode)
        return arm

    def update(self, arm, reward):
        if self.made_in.popleft() != self.episode:
            return
        # Row s holds each arm's pulls and rewards from round s of the episode until now.
        self.pulled, self.paid = (
            np.vstack([table, np.zeros(self.arms)]) for table in (self.pulled, self.paid)
        )
        self.pulled[:, arm] += 1
        self.paid[:, arm] += reward
        with np.errstate(all="ignore"):
            means, radii = self.paid / self.pulled, np.sqrt(2 * self.log / self.pulled)
            needed = np.where(self.pulled >= 2, np.sqrt(self.c1 * self.log / (self.pulled - 1)), np.inf)
        # Every window was a suffix in the round of its last pull.
        self.lows[arm].append((means - radii)[:, arm].max())
        self.highs[arm].append((means + radii)[:, arm].min())
        good = [each for each in range(self.arms) if each not in self.bad]
        if arm in good and (
            self.lows[arm][-1] > min(self.highs[arm]) or self.highs[arm][-1] < max(self.lows[arm])
        ):
            self.changed("good arm moved")
        elif any(
            (abs(means[:, a] - mean) > gap / 4 + radii[:, a]).any() for a, (mean, gap) in self.bad.items()
        ):
            self.changed("bad arm moved")
        else:
            self.evict(good, means, needed)

    def changed(self, cause):
        self.events[cause] += 1
        self.restarts.append(self.round)
        self.restart()

    def evict(self, good, means, needed):
        gaps = np.fmax.reduce(means[:, good], axis=1)[:, None] - means
        evicts = gaps > needed
        losers = [arm for arm in good if evicts[:, arm].any()]
        if losers == good:
            losers.remove(max(good, key=lambda arm: means[0, arm]))
            self.events["last arm kept"] += 1
        for arm in losers:
            longest = evicts[:, arm].argmax()
            self.bad[arm] = means[longest, arm], gaps[longest, arm]
            self.events["eviction"] += 1
