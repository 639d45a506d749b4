"""The contract of a policy for live traffic, where rewards come late and in any order."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from adswitch.arms import Arm
from adswitch.compiled import State
from adswitch.policies.policy import Policy


class LivePolicy(Policy):
    """Learns from counts, whoever made the choices, and gives each arm a weight. Arms can be added."""

    live = True

    def observe(self, periods: NDArray[np.float64], lag: float) -> None:
        """Learn from consecutive periods.

        Args:
            periods: The trials, the summed rewards and their summed squares, each an array [period, arm].
                Trials may be fractions. For amounts, the trials and then the sums of `stats.amounts`.
            lag: How many more choices will be made before the effect of the new weights is known.
        """
        raise NotImplementedError

    def probabilities(self, among: Iterable[Arm] | None = None) -> dict[Any, float]:
        raise NotImplementedError

    def add_arms(self, arms: Iterable[Arm]) -> None:
        raise NotImplementedError

    def adopt(self, other: Self) -> None:
        """Know just what `other` does, which has the same arms and parameters."""
        for (owner, field), (source, _) in zip(self._leaves, other._leaves, strict=True):
            if type(value := getattr(source, field)) is np.ndarray:
                getattr(owner, field)[...] = value
            else:
                setattr(owner, field, value)

    @cached_property
    def _leaves(self) -> list[tuple[State, str]]:
        return list(self.state.leaves().values())
