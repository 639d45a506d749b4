"""Read the dates that are not ISO 8601, one distinct value at a time."""

import datetime
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Literal
from zoneinfo import ZoneInfo

lazy import dateparser

# Dates, dates without a year, plain numbers such as day 1, 2, 3, or no time at all.
type TimeKind = Literal["dated", "yearless", "numbered", "timeless"]

# Dates without a year are read into this one, which has a 29 February.
NO_YEAR = 2000
LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ru", "tr"]
_CLOCK = re.compile(
    r"(?<!\d)(?P<hour>[01]?\d|2[0-3]):[\d:.,]+\s*(?i:(?P<half>[ap])\.?m\b\.?)?"
    r"\s*(?P<zone>[A-Z]{0,5}[+-]\d[\d:]*|[A-Z]{1,5}\b)?(?:\s*\(.*\))?"
)


class AmbiguousDatesError(ValueError):
    """The dates can be read in more than one order."""


def read_hours(
    texts: Iterable[str], order: str | None, timezone: str | None, dated: bool
) -> tuple[dict[str, int], TimeKind, str | None]:
    """The seconds since 1970 of the `texts` that can be read, their kind, and the order of day and month."""
    parts = {text: split_clock(text.replace("\u200b", "").replace("\ufeff", "")) for text in texts}
    days = {day for day, _ in parts.values()}
    order = order or settle_order(days)
    dates = {day: date for day in days if (date := read_date(day, order or "dmy"))}
    yearless = {day for day, date in dates.items() if date.year == NO_YEAR and "00" not in day}
    dated = dated or 2 * len(yearless) <= len(dates)
    starts, zone = {}, ZoneInfo(timezone or "UTC")
    for text, (day, clock) in parts.items():
        if day in dates and (day in yearless) != dated and 1971 <= dates[day].year < 2200:
            moment = datetime.datetime.combine(dates[day], clock)
            moment = moment.astimezone(zone) if clock.tzinfo else moment
            starts[text] = int(moment.replace(tzinfo=datetime.UTC).timestamp())
    return starts, "dated" if dated else "yearless", order


@cache
def _parsed(text: str) -> datetime.datetime | None:
    found: datetime.datetime | None = dateparser.parse(
        text, languages=LANGUAGES, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    )
    return found


def split_clock(cell: str) -> tuple[str, datetime.time]:
    """The date's text, and the hour with its zone."""
    if not (clock := _CLOCK.search(cell)):
        return cell.strip(), datetime.time()
    hour = int(clock["hour"]) % 12 + 12 * (clock["half"] in "pP") if clock["half"] else int(clock["hour"])
    zoned = clock["zone"] and _parsed(f"2001-01-01 00:00 {clock['zone']}")
    offset = zoned.utcoffset() if zoned else None
    rest = cell[: clock.start()] + " " + cell[clock.end() :]
    return rest.strip(), datetime.time(hour, tzinfo=None if offset is None else datetime.timezone(offset))


def is_date(cell: str) -> bool:
    """Plainly one, with its year."""
    text = split_clock(cell)[0]
    return any((date := read_date(text, order)) and 2000 < date.year < 2100 for order in ("dmy", "mdy"))


def read_date(text: str, order: str) -> datetime.date | None:
    """`order` is that of day, month and year, where the text leaves it open.

    >>> read_date("14. Mai 24", "dmy")
    datetime.date(2024, 5, 14)
    """
    ends = re.split(r"\s+(?:[-–—]|to)\s+", text)  # A week may be given as a range.
    if len(ends) == 2 and (end := read_date(ends[0], order) or read_date(ends[1], order)):
        return end
    with suppress(ValueError):
        return datetime.date.fromisoformat(text)
    numbers = re.findall(r"[0-9]+", text)
    words = re.findall(r"[^\W\d_]{3,}", text) if 0 < len(numbers) < 3 and len(text) < 60 else []
    months = [named.month for word in words[:4] if (named := _parsed(f"15 {word} 2001"))]
    if not (parts := _parts(list(map(len, numbers)), bool(months), order)):
        return None
    values = {"m": months[-1] if months else 0, "d": 1} | dict(zip(parts, map(int, numbers), strict=True))
    with suppress(ValueError):
        return datetime.date(values.get("Y", NO_YEAR + values.get("y", 0)), values["m"], values["d"])
    return None


def _parts(widths: list[int], named_month: bool, order: str) -> str | None:
    """What each number in a date stands for, from how many digits each has."""
    shape = "".join("Y" if width == 4 else "n" if width <= 2 else "?" for width in widths)
    if named_month:
        return {"n": "d", "Y": "Y", "nY": "dY", "Yn": "Yd", "nn": order.replace("m", "")}.get(shape)
    pair = order.replace("y", "")
    return {"Ynn": "Ymd", "nnY": pair + "Y", "nnn": order, "Yn": "Ym", "nY": "mY", "nn": pair}.get(shape)


def settle_order(cells: Iterable[str]) -> str | None:
    """The order of day, month and year that the cells demand. None if it makes no difference."""
    readings: dict[str, dict[str, datetime.date]] = {"dmy": {}, "mdy": {}, "ymd": {}}
    for cell in cells:
        dates = {order: found for order in readings if (found := read_date(cell, order))}
        if len(dates) < len(readings) or len(set(dates.values())) > 1:
            for order, date in dates.items():
                readings[order][cell] = date
    if not any(readings.values()):
        return None
    most = max(map(len, readings.values()))
    best = {order: dates for order, dates in readings.items() if len(dates) == most}
    # 14/05/24 could be in 2014, but then a log of days would span years.
    spans = {order: (max(dates.values()) - min(dates.values())).days for order, dates in best.items()}
    others = min((span for order, span in spans.items() if order != "ymd"), default=None)
    if "ymd" in best and others is not None:
        if spans["ymd"] < others and best["ymd"] != best.get("mdy"):
            return "ymd"
        if spans["ymd"] > others or best["ymd"] in (best.get("dmy"), best.get("mdy")):
            del best["ymd"]
    (order, dates), *rivals = best.items()
    for rival, other in rivals:
        for cell in sorted(cell for cell in dates if other.get(cell) != dates[cell]):
            if cell in other:
                raise AmbiguousDatesError(
                    f"the date {cell!r} is ambiguous: it could be {dates[cell]} or {other[cell]}, "
                    f"and no other date settles it. Give --date-order {order} or --date-order {rival}"
                )
    day_first, month_first = readings["dmy"].keys(), readings["mdy"].keys()
    if order != "ymd" and day_first - month_first and month_first - day_first:
        raise ValueError(
            f"some dates have the day first ({min(day_first - month_first)!r}) and some the month "
            f"({min(month_first - day_first)!r}). Mend them, or give --date-order"
        )
    return order
