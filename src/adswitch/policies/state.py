"""What every algorithm's compiled state has, and what it may override."""

import math
from typing import Protocol

from adswitch.compiled import State
from adswitch.stats.random import Random

NO_ARM = -1

# Bits of `signals`: things that Python must attend to before the next update.
CHANGED, CROWDED, FINISHED = 1, 2, 4
# Other answers of `offer`. With these the update was not taken.
UNEXPECTED, BUSY = -1, -2
NEEDS_READING = -3  # The same, or no choice was made: only Python can read this visitor's attributes.


class Truth(Protocol):
    """What only a simulation knows about the coming round."""

    def sample(self, arm: int) -> float: ...

    def just_changed(self) -> bool: ...


class PolicyState(State):
    """An algorithm adds its fields, `choose` and `update`.

    Inside `choose`, `choices` is the number of this choice, counted from 0. Inside `update`, `updates` is
    the number of the choice that the reward belongs to.
    """

    random: Random
    arms: int
    choices: int
    updates: int
    probability: float  # of the last choice; `choose` sets it where it is known
    done: bool
    signals: int
    previous_best: int
    new_best: int

    def choose(self) -> int:
        raise NotImplementedError

    def update(self, arm: int, reward: float) -> None:
        raise NotImplementedError

    def chance(self, arm: int) -> float:
        """The probability that `arm` is chosen next, where it has a closed form."""
        return math.nan

    def expects(self, arm: int) -> bool:
        """Whether an update for `arm` can be taken now. Policies with a schedule override this."""
        return True

    def peek(self, truth: Truth) -> None:
        """Called before each simulated round, for policies that exist only in simulation."""

    def make_room(self) -> None:
        """Enlarge the `growing` arrays. Runs in Python, after an update that called `ask_for_room`."""

    def ask_for_room(self) -> None:
        self.signals |= CROWDED

    def report_change(self, previous_best: int, new_best: int) -> None:
        self.previous_best, self.new_best = previous_best, new_best
        self.signals |= CHANGED

    def finish(self) -> None:
        self.done = True
        self.signals |= FINISHED

    def next_arm(self) -> int:
        arm = self.choose()
        if not 0 <= arm < self.arms:
            raise ValueError("a state's choose must return an arm from 0 to arms - 1")
        self.choices += 1
        return arm

    def learn(self, arm: int, reward: float) -> None:
        self.update(arm, reward)
        self.updates += 1

    def offer(self, arm: int, reward: float) -> int:
        """`learn`, for a caller that may be mistaken or may race with another thread."""
        if self.signals:
            return BUSY
        if not self.expects(arm):
            return UNEXPECTED
        self.learn(arm, reward)
        return self.signals


class ScheduledState(PolicyState):
    """A policy with phases, which can credit a reward only to a choice of its own."""

    def expects(self, arm: int) -> bool:
        return self.updates < self.choices
