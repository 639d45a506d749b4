"""Work out, from examples, the strptime patterns that a column of dates is written in."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

# Dates without a year are read into this one, which has a 29 February.
NO_YEAR = 2000
ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC|[+-]\d\d(:?\d\d)?)?)?")

# English, German, French, Spanish, Italian, Portuguese and Dutch, in full or cut short.
_MONTHS = {
    "Jan": "january januar jänner janvier enero gennaio janeiro januari",
    "Feb": "february februar février febrero febbraio fevereiro februari",
    "Mar": "march märz mrz mars marzo março maart mrt",
    "Apr": "april avril abril aprile",
    "May": "may mai mayo maggio maio mei",
    "Jun": "june juni juin junio giugno junho",
    "Jul": "july juli juillet julio luglio julho",
    "Aug": "august août agosto augustus",
    "Sep": "september septembre septiembre settembre setembro",
    "Oct": "october oktober octobre octubre ottobre outubro",
    "Nov": "november novembre noviembre novembro",
    "Dec": "december dezember décembre diciembre dicembre dezembro",
}
_MONTH_NUMBERS = {
    name[:length]: number
    for number, names in enumerate(_MONTHS.values(), 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_ZONES = {
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "JST": 9,
    "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_CLOCK = re.compile(
    r"(?<!\d)\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>[.,]\d+)?)?(?P<half>\s*[AaPp][Mm])?"
    rf"(?:(?P<gap>\s*(?:UTC|GMT)?)(?P<zone>[+-]\d\d(?::?\d\d)?|{'|'.join(_ZONES)})\b)?"
)
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:(T?)[0-2]\d((?:[0-5]\d){0,2})(Z?))?")


@dataclass(frozen=True)
class Pattern:
    """A strptime pattern, for text in which each of `swaps` has been made."""

    strptime: str
    swaps: tuple[tuple[str, str], ...] = ()
    has_year: bool = True


class AmbiguousDatesError(ValueError):
    """The dates can be read in more than one order."""


def read_date(cell: str, order: str) -> tuple[Pattern, datetime.date] | None:
    """The pattern of a cell and its date, given the order of day, month and year where it is open.

    >>> read_date("14.05.24 9:30", "dmy")
    (Pattern(strptime='%d.%m.%y %H:%M', swaps=(), has_year=True), datetime.date(2024, 5, 14))
    """
    cell = cell.strip(" ")
    if len(cell) > 80 or "%" in cell or "\0" in cell:
        return None
    if compact := _COMPACT.fullmatch(cell):
        joint, rest, zone = compact.groups()
        clock = "" if joint is None else f"{joint}%H{'%M%S'[: len(rest)]}{zone}"
        return _dated(Pattern("%Y%m%d" + clock), int(cell[:4]), int(cell[4:6]), int(cell[6:8]))
    if re.fullmatch(r"\d{4}-W\d\d", cell):
        return _dated(Pattern("%G-W%V"), int(cell[:4]), 1, 1)
    clock, swaps = "", []
    if found := _CLOCK.search(cell):
        clock = _clock_pattern(found)
        if found["zone"] in _ZONES:
            swaps.append((found["zone"], f"{_ZONES[found['zone']]:+03}:00"))
        cell = cell[: found.start()] + "\0" + cell[found.end() :]

    tokens = re.findall(r"[0-9]+|[^\W\d_]+|.", cell, re.DOTALL)
    numbers = [at for at, token in enumerate(tokens) if token.isascii() and token.isdigit()]
    months = [at for at, token in enumerate(tokens) if token.casefold() in _MONTH_NUMBERS]
    parts = _parts([len(tokens[at]) for at in numbers], bool(months), order)
    if parts is None:
        return None
    values = {part: int(tokens[at]) for part, at in zip(parts, numbers, strict=True)}
    for part, at in zip(parts, numbers, strict=True):
        tokens[at] = "%" + part
    if months:
        word = tokens[months[-1]]
        values["m"] = _MONTH_NUMBERS[word.casefold()]
        short = list(_MONTHS)[values["m"] - 1]
        tokens[months[-1]] = "%B" if word.casefold() == _MONTHS[short].split()[0] != "may" else "%b"
        if tokens[months[-1]] == "%b" and word.title() != short:
            swaps.append((word, short))
    strptime = re.sub(r"\b(Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b", "%A", "".join(tokens))
    strptime = re.sub(r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\b", "%a", strptime).replace("\0", clock)
    pattern = Pattern(strptime, tuple(swaps), has_year="y" in parts.lower())
    year = values.get("Y", 2000 + values["y"] if "y" in values else NO_YEAR)
    return _dated(pattern, year, values["m"], values.get("d", 1))


def _parts(widths: list[int], named_month: bool, order: str) -> str | None:
    """The strptime letter of each number in a date, from how many digits each has."""
    shape = "".join("Y" if width == 4 else "n" if width <= 2 else "?" for width in widths)
    if named_month:
        return {"n": "d", "Y": "Y", "nY": "dY", "Yn": "Yd", "nn": order.replace("m", "")}.get(shape)
    pair = order.replace("y", "")
    return {"Ynn": "Ymd", "nnY": pair + "Y", "nnn": order, "Yn": "Ym", "nY": "mY", "nn": pair}.get(shape)


def _clock_pattern(clock: re.Match[str]) -> str:
    pattern = ("%I:%M" if clock["half"] else "%H:%M") + (":%S" if clock["seconds"] else "")
    if fraction := clock["fraction"]:
        pattern += fraction[0] + ("%n" if len(fraction) > 7 else "%f")
    if clock["half"]:
        pattern += clock["half"][:-2] + "%p"
    return pattern + (clock["gap"] + "%z" if clock["zone"] else "")


def _dated(pattern: Pattern, year: int, month: int, day: int) -> tuple[Pattern, datetime.date] | None:
    try:
        return pattern, datetime.date(year, month, day)
    except ValueError:
        return None


def settle_order(cells: Iterable[str]) -> str | None:
    """The order of day, month and year that the cells demand. None if it makes no difference."""
    readings: dict[str, dict[str, datetime.date]] = {"dmy": {}, "mdy": {}, "ymd": {}}
    for cell in cells:
        dates = {order: found[1] for order in readings if (found := read_date(cell, order))}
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
