"""What the policies that look for the best arm, and then stop, have in common."""

from typing import Any

import numpy as np

from adswitch import checks
from adswitch.arms import Arms
from adswitch.compiled import Floats
from adswitch.policies.policy import Policy
from adswitch.policies.state import PolicyState

DEFAULT_DELTA = 0.05
NO_BUDGET = -1


class IdentifierState(PolicyState):
    """A method adds `sample`, `weigh` and `front_runner`, which run only until it is done."""

    budget: int
    spent: int  # rewards taken before it was done
    pulls: Floats
    totals: Floats
    decided: bool
    favourite: int  # played once done: the answer or, if the budget ran out, the front runner

    def __init__(self, arms: int, budget: int) -> None:
        self.budget = budget
        self.pulls, self.totals = np.zeros((2, arms))
        self.done = self.decided = arms == 1

    def sample(self) -> int:
        raise NotImplementedError

    def weigh(self, arm: int, reward: float) -> None:
        raise NotImplementedError

    def front_runner(self) -> int:
        raise NotImplementedError

    def choose(self) -> int:
        return self.favourite if self.done else self.sample()

    def update(self, arm: int, reward: float) -> None:
        if self.done:
            return
        self.spent += 1
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.weigh(arm, reward)
        if self.decided or self.spent == self.budget:
            self.favourite = self.front_runner()
            self.finish()


class Identifier(Policy):
    """Play until `done`, then read `best`. Only `budget` cuts it short, never the horizon."""

    deterministic = identifies = True
    state: IdentifierState

    def __init__(
        self,
        arms: Arms,
        horizon: int | None,
        seed: int | None,
        delta: float,
        budget: int | None,
        **parameters: object,
    ) -> None:
        super().__init__(arms, horizon, seed, delta=delta, budget=budget, **parameters)
        self.delta = checks.fraction("delta", delta)
        self.budget = None if budget is None else checks.whole("budget", budget)

    @property
    def done(self) -> bool:
        """Whether it has an answer or has spent its budget."""
        return self.state.done

    @property
    def best(self) -> Any:
        """The answer; None until it is done, and if the budget ran out first."""
        return self.arms[self.state.favourite] if self.state.decided else None

    @property
    def pulls(self) -> int:
        """How many rewards the search has taken."""
        return self.state.spent
