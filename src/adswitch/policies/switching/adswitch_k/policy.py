"""The schedule of pulls, and the episodes."""

import math

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats, Ints, kernel, outlined
from adswitch.policies.policy import Policy
from adswitch.policies.state import NO_ARM, PolicyState
from adswitch.policies.switching.adswitch_k.bands import Bands
from adswitch.policies.switching.adswitch_k.contest import Contest
from adswitch.stats.ranking import Ranking

DEFAULT_C1 = 4.0  # measured by benchmarks/adswitch_k_constant.py
FINEST_SCALE = 40  # Its obligation would outlast any run.


@kernel
def obligation(scale: int, log_horizon: float) -> int:
    return math.ceil(min(2.0 ** (2 * scale + 1) * log_horizon, 1e18))


class AdSwitchKState(PolicyState):
    horizon: int
    log_horizon: float
    episode: int
    episode_start: int
    bands: Bands
    contest: Contest

    last_chosen: Floats  # round, by arm
    pending: Ints  # by arm: choices without a reward yet
    queue: Ranking  # The arms that are good or in debt, with the least recently chosen on top.
    gaps: Floats  # by arm: the gap at its eviction, or 0 while it is good
    debts: Ints
    bad: Ints  # The first `bad_count` entries, in the order of their evictions.
    bad_count: int
    tested: int  # how many of them have been held against their bands

    # Obligations are the events of a Poisson process, so a round costs no draw. At these rates, each bad arm
    # and scale has an event in a round with just the prescribed probability.
    rates: Floats  # summed up to each scale
    wait: float  # until the next event, in units of the rate

    def __init__(self, arms: int, horizon: int, c1: float) -> None:
        self.horizon, self.log_horizon = horizon, math.log(horizon)
        self.bands, self.contest = Bands(arms, self.log_horizon), Contest(arms, c1 * self.log_horizon)
        self.last_chosen, self.queue = np.arange(-arms, 0.0), Ranking(arms, -math.inf)
        self.pending, self.debts, self.bad = np.zeros((3, arms), np.int64)
        self.gaps, self.rates = np.zeros(arms), np.zeros(FINEST_SCALE + 1)

    def choose(self) -> int:
        if not self.episode:
            self._begin_episode()
        self.wait -= self.bad_count * self.rates[FINEST_SCALE]
        if self.wait < 0:
            self._oblige()
        arm = self.queue.top()
        self.last_chosen[arm] = self.choices
        self.pending[arm] += 1
        self.debts[arm] = max(self.debts[arm] - 1, 0)
        self.queue.rescore(arm, -1.0 * self.choices if self.gaps[arm] == 0 or self.debts[arm] else -math.inf)
        return arm

    def expects(self, arm: int) -> bool:
        in_turn = self.updates >= self.episode_start and self.gaps[arm] == 0
        return self.pending[arm] > 0 and (not in_turn or arm == self.contest.order[self.contest.turn])

    def update(self, arm: int, reward: float) -> None:
        self.pending[arm] -= 1
        if self.updates < self.episode_start:
            return
        bands, contest, good = self.bands, self.contest, self.gaps[arm] == 0
        bands.append(arm, reward)
        if bands.paths.crowded:
            self.ask_for_room()
        changed = bands.breached(arm) and (not good or bands.crossed(arm))
        if changed or (self.tested < self.bad_count and self._test_newly_bad()):
            self.report_change(self._best_good_arm(), NO_ARM)
            self._begin_episode()
        elif good and contest.size > 1:
            if contest.history.append(arm, reward):
                self.ask_for_room()
            if contest.judge(arm):
                self._evict()
            contest.end_turn()

    def make_room(self) -> None:
        self.bands.paths.make_room()
        self.contest.make_room()

    @outlined
    def _begin_episode(self) -> None:
        self.episode, self.episode_start = self.episode + 1, self.choices
        self.bad_count = self.tested = 0
        for arm in range(self.arms):
            self.gaps[arm], self.debts[arm] = 0.0, 0
            self.bands.reset(arm)
            self._queue(arm, True)
        for turn in range(self.arms):
            self.contest.order[turn] = self.queue.top()
            self._queue(self.queue.top(), False)
        for arm in range(self.arms):
            self._queue(arm, True)
        self.contest.reset()
        # The cap matters only far past the horizon.
        chance = min(math.sqrt(self.episode / (self.log_horizon * self.arms * self.horizon)), 1.0)
        for scale in range(1, FINEST_SCALE + 1):
            self.rates[scale] = self.rates[scale - 1] - math.log1p(-chance * 0.5**scale)
        self.wait = -math.log1p(-self.random.uniform())

    @outlined
    def _queue(self, arm: int, eligible: bool) -> None:
        self.queue.rescore(arm, -self.last_chosen[arm] if eligible else -math.inf)

    @outlined
    def _oblige(self) -> None:
        while self.wait < 0:
            arm = self.bad[self.random.below(self.bad_count)]
            draw, scale = self.random.uniform() * self.rates[FINEST_SCALE], 1
            while draw > self.rates[scale]:
                scale += 1
            if 0.5**scale >= self.gaps[arm] / 16:
                self.debts[arm] = max(self.debts[arm], obligation(scale, self.log_horizon))
                self._queue(arm, True)
            self.wait -= math.log1p(-self.random.uniform())

    @outlined
    def _test_newly_bad(self) -> bool:
        """An old suffix can breach a new band, although its arm is not pulled."""
        changed = False
        for position in range(self.tested, self.bad_count):
            changed |= self.bands.breached(self.bad[position])
        self.tested = self.bad_count
        return changed

    @outlined
    def _best_good_arm(self) -> int:
        best, highest = 0, -1.0
        for arm in range(self.arms):
            if self.gaps[arm] == 0 and self.bands.mean(arm) > highest:
                best, highest = arm, self.bands.mean(arm)
        return best

    @outlined
    def _evict(self) -> None:
        contest, losers = self.contest, 0
        for arm in range(self.arms):
            losers += contest.gaps[arm] > 0
        if losers == contest.size:
            contest.gaps[self._best_good_arm()] = 0.0
        for arm in range(self.arms):
            gap = contest.gaps[arm]
            if gap > 0:
                self.gaps[arm], self.bad[self.bad_count] = gap, arm
                self.bad_count += 1
                self.bands.fix(arm, contest.means[arm] + gap / 4, contest.means[arm] - gap / 4)
                self._queue(arm, False)
        contest.drop_losers()


class AdSwitchK(Policy):
    """Plays the good arms in turn, evicts those that fall behind, and samples them again at random.

    It restarts when any arm's mean has moved, abruptly or by drift. Each restart is an entry of `changes`,
    whose `previous` is the good arm with the best mean and whose `best` is None.

    Args:
        arms: Their names, or a count.
        horizon: T, the number of rounds that you expect.
        seed: Makes the choices repeatable.
        c1: How much evidence an eviction needs. It hardly changes the regret. 4 is the smallest that made no
            false restart in `benchmarks.adswitch_k_constant`, and the proof takes 32. Far below 1 it is slow.

    >>> policy = AdSwitchK(["red", "green", "blue"], horizon=10_000, seed=1)
    >>> for round in range(10_000):
    ...     arm = policy.choose()
    ...     policy.update(arm, arm == ("red" if round < 5000 else "blue"))
    >>> [(change.previous, 5000 < change.round < 5100) for change in policy.changes]
    [('red', True)]
    """

    name = "adswitch-k"
    keeps_history = True

    def __init__(
        self, arms: Arms, *, horizon: int | None = None, seed: int | None = None, c1: float = DEFAULT_C1
    ) -> None:
        super().__init__(arms, horizon, seed, c1=c1)
        self._start(AdSwitchKState(len(self.arms), self._needed_horizon(), checks.positive("c1", c1, 1e9)))
