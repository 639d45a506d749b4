"""What is kept of each decision, and what the rules ask of the place that keeps it."""

import secrets
import struct
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

UNPAID = -1e300


class Record(NamedTuple):
    number: int  # Decisions are counted from 0.
    token: int  # random, and part of the decision's id
    time: float
    arm: int
    probability: float
    holdout: float  # the share at the time
    held: int  # 1 if the holdout made the decision
    pool: int  # stands for the arms that the request allowed; 0 is all
    reward: float = UNPAID  # Below 0 it counts as 0: a refund may come before its order.
    returned: float = 0.0  # seconds from the first view to the latest
    late: int = 0  # 1 if a reward came after the window


COLUMNS = np.dtype(
    [(name, {int: "<i8", float: "<f8"}[kind]) for name, kind in Record.__annotations__.items()]
)
type Columns = NDArray[Any]  # records as an array with the fields of COLUMNS


def random_tokens() -> Iterator[int]:
    while True:
        yield from struct.unpack("1024q", secrets.token_bytes(8 * 1024))


class Records(Protocol):
    """A claim ties the key of a visitor, a request or an event to a decision."""

    most_retained: ClassVar[float]  # how many decisions the retention may keep, beyond those still in use
    longest_pause: ClassVar[float]  # seconds; a longer step of the clock may be a fault
    tidied_in_passing: ClassVar[bool]  # whether a decision may stop to settle and delete others

    def add(
        self, number: int, time: float, arm: int, probability: float, holdout: float, held: int, pool: int
    ) -> int:
        """Keep the next decision, and return its token."""

    def describe(self, number: int, context: Mapping[str, Any]) -> None:
        """Keep the attributes of a decision's visitor."""

    def contexts(self, numbers: Sequence[int]) -> list[Mapping[str, Any]]: ...

    def replace(self, record: Record) -> None: ...

    def claimed(self, key: Hashable) -> Record | None: ...

    def claim(self, key: Hashable, number: int) -> None: ...

    def columns(self, start: int, stop: int) -> Columns: ...

    def count_settled(self, columns: Columns, gained: NDArray[np.float64], trials: int, arms: int) -> None:
        """Hear of decisions that have settled (`trials` is 1), or of what such have gained since (0)."""

    def drop(self, start: int, stop: int) -> None:
        """Forget the oldest decisions, with their claims and attributes."""
