"""What a caller may say about a log that its files do not settle."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

DATE_ORDERS = ("dmy", "mdy", "ymd")


class LogOptions(TypedDict, total=False):
    """The keywords of every function that reads a log. docs/log-files.md describes them."""

    time: str | None
    arm: str | None
    reward: str | None
    trials: str | None
    probability: str | None
    arms: str | Sequence[object] | None
    year: int | None
    period: str | int | None
    timezone: str | None
    date_order: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None


@dataclass(frozen=True)
class Options:
    time: str | None = None
    arm: str | None = None
    reward: str | None = None
    trials: str | None = None
    probability: str | None = None
    arms: str | Sequence[object] | None = None
    year: int | None = None
    period: str | int | None = None
    timezone: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', not {self.decimal!r}")
        if self.year is not None and not 1971 <= self.year < 2200:
            raise ValueError(f"--year must lie between 1971 and 2199, not {self.year}")
