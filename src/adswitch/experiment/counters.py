"""The small counts that change with every decision or reward."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NEVER = 1e18


class News(NamedTuple):
    """An accepted reward that has not been learned from yet."""

    number: int
    arm: int
    pool: int
    probability: float
    value: float
    delay: float
    before: float = 0.0  # The decision's amount was this, and is now `value`.


@dataclass(slots=True)
class Counters:
    """Decisions from number `kept` on are kept, those below `settled` are final, and `next` is the next."""

    kept: int = 0
    settled: int = 0
    next: int = 0
    closed: int = 0  # Those below were settled under a shorter window, and do not reopen for the longer one.
    settle_at: float = NEVER
    prune_at: float = NEVER
    # The latest time that is safe to delete by, and one that the clock has leapt to since.
    trusted_time: float | None = None
    leapt_to: float | None = None
    lift_from: int = 0  # the first decision under the present control
    chosen: int = 0  # decisions made by a policy that takes ordered updates
    # By arm:
    decisions: list[int] = field(default_factory=list)
    reward: list[float] = field(default_factory=list)
    settled_decisions: list[int] = field(default_factory=list)
    settled_reward: list[float] = field(default_factory=list)
    late: list[int] = field(default_factory=list)
    orders: list[int] = field(default_factory=list)  # decisions with an amount above 0
    # For each holdout share used: what `assessment.lift` takes, of the settled decisions.
    groups: dict[float, list[float]] = field(default_factory=dict)
    pools: list[list[int]] = field(default_factory=list)  # The arms of pool n are at n − 1.
    news: list[News] = field(default_factory=list)

    def set_arms(self, arms: int) -> None:
        settled = self.settled_decisions, self.settled_reward
        for counts in (self.decisions, self.reward, *settled, self.late, self.orders):
            counts[:] = (counts + [0] * arms)[:arms]  # type: ignore[assignment]


def news_columns(news: Sequence[News]) -> list[NDArray[Any]]:
    """An array for each field."""
    columns = np.fromiter(chain.from_iterable(news), float).reshape(len(news), len(News._fields)).T
    return [*columns[:3].astype(np.intp), *columns[3:]]
