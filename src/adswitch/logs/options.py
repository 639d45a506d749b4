"""What a caller may say about a log that its files do not settle."""

from collections.abc import Mapping, Sequence
from typing import TypedDict
from zoneinfo import available_timezones

from adswitch import checks

DATE_ORDERS = ("dmy", "mdy", "ymd")
NONE = "none"  # as --time or --trials


class LogOptions(TypedDict, total=False):
    """The keywords of every function that reads a log. docs/log-files.md describes them."""

    time: str | None
    arm: str | None
    reward: str | None
    amount: str | None
    trials: str | None
    probability: str | None
    context: str | Sequence[str] | None
    arms: str | Sequence[object] | None
    where: Mapping[str, object] | None
    cumulative: bool | None
    year: int | None
    period: str | int | None
    timezone: str | None
    date_order: str | None
    decimal: str | None
    encoding: str | None
    sheet: str | None


def checked(options: LogOptions) -> LogOptions:
    for name in options:
        checks.one_of("option", name, LogOptions.__annotations__)
    if options.get("reward") and options.get("amount"):
        raise ValueError("give --reward for clicks or --amount for money, not both")
    if not isinstance(options.get("where") or {}, Mapping):
        raise ValueError("where must map columns to values, as in where={'device': 'phone'}")
    if (order := options.get("date_order")) not in (None, *DATE_ORDERS):
        raise ValueError(f"--date-order must be one of {', '.join(DATE_ORDERS)}, not {order!r}")
    if (mark := options.get("decimal")) not in (None, ".", ","):
        raise ValueError(f"--decimal must be '.' or ',', not {mark!r}")
    if (year := options.get("year")) is not None and not 1971 <= year < 2200:
        raise ValueError(f"--year must lie between 1971 and 2199, not {year}")
    if zone := options.get("timezone"):
        for name in available_timezones():
            if name.casefold() == zone.strip().casefold():
                return options | {"timezone": name}
        raise ValueError(f"unknown --timezone {zone!r}: give a name such as Europe/Berlin or America/Denver")
    return options
