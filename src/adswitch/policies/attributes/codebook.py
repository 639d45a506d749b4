"""Turn a visitor's attributes into small codes, in bounded memory."""

from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

type Context = Mapping[str, Any]
type Value = str | bool | float | None

CODES = 64  # of an attribute; 0 is a value that is missing or rare
MOST_ATTRIBUTES = 50
LONGEST_NAME = LONGEST_VALUE = 100  # characters; a longer value is cut
# So many values get a code at first sight. Later ones must recur, so that ids take none.
AT_FIRST_SIGHT, SIGHTINGS, MOST_CANDIDATES = 12, 4, 400
LARGEST = 1e308
RANGES, SAMPLED_NUMBERS = 24, 200


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise ValueError(
            f"an attribute's name must be 1 to {LONGEST_NAME} printable characters, not {name!r:.60}"
        )
    return name


def checked_context(context: object) -> Context:
    if not isinstance(context, Mapping):
        raise ValueError(f"context must map attributes' names to their values, not {context!r:.60}")
    return context


def plain(name: str, value: object) -> Value:
    """A value as it is stored. None is a missing one."""
    if isinstance(value, str):
        return value[:LONGEST_VALUE] or None
    if type(value) is float:
        return value if -LARGEST < value < LARGEST else None
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, int | Integral) and abs(int(value)) < 2**53:
        return int(value)
    if isinstance(value, Real | Decimal):
        return float(value) if value == value and -LARGEST < value < LARGEST else None  # type: ignore[operator]
    if value is None:
        return None
    raise ValueError(
        f"the attribute {name!r} must be text, a number, true, false or missing, not {value!r:.60}"
    )


@dataclass
class Attribute:
    """Its first value settles whether it is a number. Code 0 is for a missing or rare value."""

    name: str
    numeric: bool | None = None
    values: list[Any] = field(default_factory=list)  # Code n is at n - 1. For numbers, a first sample.
    edges: list[float] = field(default_factory=list)  # where each range of numbers begins
    sightings: dict[Any, int] = field(default_factory=dict)  # of values without a code, oldest first
    counted_from: float = 0.0  # the trials that had been learned when `sightings` were last cleared

    def __post_init__(self) -> None:
        self.known: dict[Any, int] = {None: 0}
        if not self.numeric:
            self.known |= {value: code for code, value in enumerate(self.values, start=1)}
        self.sightings = dict(self.sightings)

    def saved(self) -> list[Any]:
        """The constructor's arguments, for JSON."""
        return [
            self.name,
            self.numeric,
            self.values,
            self.edges,
            [*self.sightings.items()],
            self.counted_from,
        ]

    def code(self, value: Any, learning: bool) -> int:
        """Only `learning` gives a new value a code."""
        if (value := plain(self.name, value)) is None:
            return 0
        if self.numeric is None and learning:
            self.numeric = not isinstance(value, str | bool)
        if self.numeric:
            return self._range(value, learning)
        if learning and value not in self.known:
            if len(self.sightings) >= MOST_CANDIDATES:
                del self.sightings[next(iter(self.sightings))]
            self.sightings[value] = count = self.sightings.pop(value, 0) + 1
            if not self.is_full and (count >= SIGHTINGS or len(self.values) < AT_FIRST_SIGHT):
                del self.sightings[value]
                self.values.append(value)
                self.known[value] = len(self.values)
        return self.known.get(value, 0)

    @property
    def is_full(self) -> bool:
        return len(self.values) == CODES - 1 and not self.numeric

    def hand_over(self, code: int, value: Value) -> None:
        del self.known[self.values[code - 1]]
        self.values[code - 1], self.known[value] = value, code

    def _range(self, value: Any, learning: bool) -> int:
        try:
            number = float(value)
        except ValueError:
            return 0
        if not abs(number) < LARGEST:
            return 0
        if learning and not self.edges:
            self.values.append(number)
            if len(self.values) == SAMPLED_NUMBERS:
                self.edges, self.values = edges_of(self.values), []
        return bisect(self.edges, number)


def edges_of(sample: ArrayLike) -> list[float]:
    """Ranges with equal traffic. A value that is common gets one to itself."""
    ordered = np.sort(sample)
    distinct = np.unique(ordered)
    if len(distinct) > RANGES:
        cuts = ordered[np.arange(1, RANGES) * len(ordered) // RANGES]
        after = np.searchsorted(distinct, cuts[1:][cuts[1:] == cuts[:-1]], "right")
        distinct = np.unique([distinct[0], *cuts, *distinct[after[after < len(distinct)]]])
    return [-LARGEST, *distinct[1:].tolist()]
