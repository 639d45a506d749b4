"""Cut time into periods, and name them."""

import datetime
import math
import re
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from adswitch.logs.dates import NO_YEAR, TimeKind
from adswitch.logs.times import DAY, MICROS

type Seconds = NDArray[np.int64]

_UNITS = {"week": 7 * DAY, "day": DAY, "hour": 3600, "minute": 60, "second": 1}
_SPELLINGS = {"month": "mo mon monthly", "week": "w wk weekly", "day": "d daily", "hour": "h hr hourly"}
_SPELLINGS |= {"minute": "min", "second": "s sec"}
_MONDAY = 4 * DAY
# A log that spans more than the first figure gets periods of the second. Days are kept however long the log
# grows, so that a daily run never changes its footing.
_LADDER = ((3 * DAY, DAY), (12 * 3600, 3600), (300, 60))
_NUMBERED_LADDER = tuple((100 * 10**power, 10**power) for power in range(9, 0, -1))


@dataclass(frozen=True)
class Period:
    """A length in seconds (or plain numbers), or in calendar months (the `unit` "M"), from `origin`."""

    length: int
    unit: Literal["s", "M"] = "s"
    origin: int = 0

    @classmethod
    def parse(cls, text: str | int | None, kind: TimeKind) -> Period | None:
        if text is None:
            return None
        match = re.fullmatch(r"([1-9][0-9]{0,8})?\s*([a-z]*)", str(text).strip().lower())
        count, word = (int(match[1] or 1), match[2]) if match else (0, "")
        if kind == "timeless":
            raise ValueError("the log has no times, so it takes no --period")
        if kind == "numbered":
            if count and not word:
                return cls(count)
            raise ValueError(
                f"the log's times are plain numbers, so --period must be a whole number, not {text!r}"
            )
        for unit, spellings in _SPELLINGS.items():
            if word in (unit, unit + "s", *spellings.split()):
                if unit == "month":
                    return cls(count, "M")
                return cls(count * _UNITS[unit], origin=_MONDAY if unit == "week" else 0)
        raise ValueError(f"--period must be such as day, week, month, hour, 6h or 15min, not {text!r}")

    @classmethod
    def suited_to(cls, times: Seconds, kind: TimeKind) -> Period:
        """By the span of the times, but no finer than their own steps."""
        span = times.max() - times.min()
        unit = next((unit for beyond, unit in _ladder(kind) if span > beyond), 1)
        starts = np.unique(times // unit) * unit
        step = int(np.gcd.reduce(np.diff(starts)))
        if kind in ("numbered", "timeless"):
            return cls(unit)
        if len(starts) > 2 and np.diff(starts).min() >= 28 * DAY and step % (7 * DAY):
            return cls(1, "M")
        if len(starts) > 2 and step % (7 * DAY) == 0:
            return cls(7 * DAY, origin=int(starts[0]))
        return cls(math.gcd(step, DAY))

    @property
    def grain(self) -> int:
        """Times cut down to multiples of this stay in their period, whatever the year."""
        return DAY if self.unit == "M" else math.gcd(self.length, DAY)

    def index(self, times: Seconds) -> Seconds:
        in_units = times.astype("datetime64[s]").astype(f"datetime64[{self.unit}]").astype(np.int64)
        return (in_units - self.origin) // self.length

    def start(self, index: Seconds) -> Seconds:
        starts = (index * self.length + self.origin).astype(f"datetime64[{self.unit}]")
        return starts.astype("datetime64[s]").astype(np.int64)

    def name(self, kind: TimeKind) -> str:
        if kind == "timeless":
            return "whole test"
        units = {"step": 1} if kind == "numbered" else {"month": 1} if self.unit == "M" else _UNITS
        unit = next(unit for unit, length in units.items() if self.length % length == 0)
        count = self.length // units[unit]
        return unit if count == 1 else f"{count} {unit}s"


def _ladder(kind: TimeKind) -> tuple[tuple[int, int], ...]:
    return _NUMBERED_LADDER if kind == "numbered" else _LADDER


def slot_sql(kind: TimeKind, period: Period | None, anchor: int | None) -> str:
    """A row's `time` in seconds, cut down as far as is safe before the period is known.

    A row that lies far from `anchor`, the time of some other row, proves the span long and the period coarse.
    So one pass suffices and yields few groups.
    """

    def cut(unit: int) -> str:
        return f"time // {unit * MICROS} * {unit}"

    if period:
        return cut(period.length if kind == "numbered" else period.grain)
    if anchor is None:
        return cut(1)
    reaches = (((span + 2 * unit) * MICROS, unit) for span, unit in _ladder(kind))
    cases = (f"WHEN time NOT BETWEEN {anchor - far} AND {anchor + far} THEN {cut(x)}" for far, x in reaches)
    return f"CASE {' '.join(cases)} ELSE {cut(1)} END"


def with_year(times: Seconds, year: int | None) -> Seconds:
    """Move times that came without a year into `year`, and those past a New Year into the next."""
    days = np.unique(times // DAY)
    gaps = np.diff(days)
    turn = days[gaps.argmax()] if len(gaps) and gaps.max() > 183 else -1
    dates = days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    # Without --year, take years in which February is as long as the log shows it to be.
    leap_day = (dates == np.datetime64(f"{NO_YEAR}-02-29")).any()
    first = year or (NO_YEAR + 4 - (turn >= 0) if leap_day else NO_YEAR + 1)
    moved_months = months + 12 * (first - NO_YEAR + (days <= turn))
    moved = moved_months.astype("datetime64[D]") + (dates - months)
    if (moved.astype("datetime64[M]") != moved_months).any():
        raise ValueError(f"the log has a 29 February, which does not fit --year {year}")
    shift: Seconds = (moved - dates).astype(np.int64) * DAY
    return times + shift[np.searchsorted(days, times // DAY)]


def labels(starts: Seconds, period: Period, kind: TimeKind, timezone: str | None) -> list[str]:
    """ISO 8601: a date for periods of whole days, --MM-DD where the year is unknown."""
    if kind == "timeless":
        return ["all"]
    if kind == "numbered":
        return [str(start) for start in starts.tolist()]
    whole_days, moments = period.grain == DAY, starts.astype("datetime64[s]")
    texts: list[str] = np.datetime_as_string(moments, "D" if whole_days else "s").tolist()
    if kind == "yearless":
        return ["-" + text[4:] for text in texts]
    if whole_days:
        return texts
    if timezone is None:
        return [text + "Z" for text in texts]
    zone = ZoneInfo(timezone)
    return [datetime.datetime.fromisoformat(text).replace(tzinfo=zone).isoformat() for text in texts]
