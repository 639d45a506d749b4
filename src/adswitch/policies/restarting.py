"""Join a change detector to a policy that can forget.

A pair is a subclass of `RestartingState` that only annotates `inner` and `detector`; the tests do that for
Thompson sampling. Every restart is an entry of `changes`, even if the best arm stayed the same. Its
`previous` is the arm with the most rewards on record, and its `best` is None.
"""

import math

from adswitch import checks
from adswitch.compiled import State, outlined
from adswitch.policies.policy import Policy
from adswitch.policies.state import NO_ARM, PolicyState
from adswitch.stats.random import Random


class Detector(State):
    """Watches each arm's rewards for a change."""

    def fires(self, arm: int, reward: float) -> bool:
        """Take the arm's next reward, and say whether its mean has changed."""
        raise NotImplementedError

    def forget(self, arm: int) -> None:
        raise NotImplementedError

    def crowded(self) -> bool:
        """Whether `make_room` must run before the next reward."""
        return False

    def make_room(self) -> None:
        pass


class RestartableState(PolicyState):
    def forget(self, arm: int) -> None:
        """Drop the rewards that `arm` has paid."""
        raise NotImplementedError

    def impose(self, arm: int) -> None:
        """Take note of a choice that was made to explore."""

    def favourite(self) -> int:
        """The arm to name as the best one before a change."""
        return NO_ARM


class RestartingState(PolicyState):
    inner: RestartableState
    detector: Detector
    local: bool  # A restart clears only the arm that changed.
    at_random: bool  # Exploration is drawn, not scheduled.
    rising: bool  # The share grows with the square root of the episode's number.
    first_share: float
    share: float  # of the rounds, spent on exploration
    period: int  # Scheduled exploration plays each arm once in this many rounds.
    restarts: int

    def __init__(
        self,
        inner: RestartableState,
        detector: Detector,
        local: bool,
        share: float,
        *,
        at_random: bool = False,
        rising: bool = False,
    ) -> None:
        self.inner, self.detector, self.local = inner, detector, local
        self.first_share, self.at_random, self.rising = share, at_random, rising

    def choose(self) -> int:
        if self.at_random:
            arm = self.random.below(self.arms) if self.random.uniform() < self.share else self.arms
        else:
            arm = self.choices % self.period
        if arm < self.arms:
            self.probability = self.chance(arm)
            self.inner.impose(arm)
            self.inner.choices += 1
            return arm
        arm = self.inner.next_arm()
        self.probability = self._mixed(self.inner.probability)
        return arm

    def chance(self, arm: int) -> float:
        if self.at_random or self.choices % self.period >= self.arms:
            return self._mixed(self.inner.chance(arm))
        return 1.0 * (arm == self.choices % self.period)

    def update(self, arm: int, reward: float) -> None:
        self.inner.learn(arm, reward)
        if self.detector.fires(arm, reward):
            self._restart(arm)
        if self.detector.crowded():
            self.ask_for_room()

    def make_room(self) -> None:
        self.detector.make_room()

    def plan_exploration(self) -> None:
        self.share = min(self.first_share * (math.sqrt(1 + self.restarts) if self.rising else 1.0), 1.0)
        self.period = math.ceil(self.arms / max(self.share, 1e-13))

    def _mixed(self, inner_chance: float) -> float:
        return (1 - self.share) * inner_chance + self.share / self.arms if self.at_random else inner_chance

    @outlined
    def _restart(self, changed: int) -> None:
        self.report_change(self.inner.favourite(), NO_ARM)
        for arm in range(self.arms):
            if arm == changed or not self.local:
                self.inner.forget(arm)
                self.detector.forget(arm)
        self.restarts += 1
        self.plan_exploration()


class RestartingPolicy(Policy):
    def _start_pair(self, state: RestartingState) -> None:
        """A subclass's constructor ends with this."""
        state.inner.random = Random(self._seed)
        self._start(state)
        state.random, state.inner.arms, state.inner.probability = state.inner.random, state.arms, math.nan
        state.plan_exploration()

    def _exploration_share(self, alpha0: float, changes: float) -> float:
        horizon = self._needed_horizon()
        scale = checks.number("alpha0", alpha0, 0)
        return scale * math.sqrt(changes * len(self.arms) * math.log(horizon) / horizon)


def is_local(restart: str) -> bool:
    return checks.one_of("restart", restart, ("global", "local")) == "local"
