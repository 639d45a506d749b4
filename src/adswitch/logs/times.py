"""The time of each row, as SQL."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from adswitch.logs.dates import ISO, NO_YEAR, Pattern, read_date, settle_order
from adswitch.logs.engine import literal
from adswitch.logs.header import plain
from adswitch.logs.options import Options
from adswitch.logs.table import Table

# Dates, dates without a year, or plain numbers such as day 1, 2, 3.
TimeKind = Literal["dated", "yearless", "numbered"]

MICROS = 1_000_000
DAY = 86_400
_CALENDAR_PARTS = ("year", "month", "day")
MOST_PATTERNS = 60
BLANKS = " \t\u00a0\u200b\ufeff"
# Columns of these names count rounds, even where the counts look like dates.
_COUNTERS = {"round", "step", "t", "period", "index", "id"}


@dataclass(frozen=True)
class Times:
    """`sql` gives microseconds since 1970 on the log's clock (or a plain number times a million), or NULL."""

    sql: str
    kind: TimeKind = "dated"
    # The order of day and month, where the file had to settle it.
    order: str | None = None
    note: str | None = None

    @property
    def plausible(self) -> str:
        """A condition on the value. A date outside 1971 to 2199 is a placeholder or a slip."""
        low, high = (0, 10**12) if self.kind == "numbered" else (365 * DAY, 84_006 * DAY)
        return f"BETWEEN {low * MICROS} AND {high * MICROS}"


def time_text(table: Table) -> str:
    """The time's cells as one text. A year, month and day in columns of their own are put in that order."""
    parts = []
    for at in _time_columns(table):
        name, cell = plain(table.layout.names[at]), f"c{at}::VARCHAR"
        if len(table.layout.time) > 1:
            clock = r"'\1:00'" if name == "hour" else r"'\1'"
            cell = rf"regexp_replace(trim({cell}), '^([0-9]+)(?:\.0+)?$', {clock})"
            cell = f"replace({cell}, ' 00:00:00', '')" if table.types[at].startswith("TIMESTAMP") else cell
        parts.append(cell)
    return " || ' ' || ".join(parts) or "NULL::VARCHAR"


def _time_columns(table: Table) -> list[int]:
    ranks = {name: rank for rank, name in enumerate(_CALENDAR_PARTS)}
    if not any(plain(table.layout.names[at]) == "month" for at in table.layout.time):
        return list(table.layout.time)
    return sorted(table.layout.time, key=lambda at: ranks.get(plain(table.layout.names[at]), len(ranks)))


def read_times(table: Table, sample: Sequence[str], options: Options, thorough: bool = False) -> Times:
    """Decide how the times are written. Unless `thorough`, a sample of ISO 8601 is taken at its word."""
    if not table.layout.time:
        return Times("0::BIGINT", "numbered")
    text, cells = time_text(table), [cell.strip() for cell in sample if cell.strip()]
    first, zoned = table.layout.time[0], options.timezone is not None
    if len(table.layout.time) == 1 and re.match("DATE|TIMESTAMP", table.types[first]):
        on_clock = zoned or "ZONE" not in table.types[first]
        return Times(_micros(f"c{first}", on_clock))
    counter = plain(table.layout.names[first]) in _COUNTERS
    numbers = [cell for cell in cells if re.fullmatch(r"[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?", cell)]
    if (
        len(numbers) > len(cells) / 2
        and sum(not read_date(cell, "dmy") for cell in numbers) > len(numbers) / 20
    ):
        typical = statistics.median(float(cell.replace(",", ".")) for cell in numbers)
        return _from_numbers(text, typical, zoned, counter)
    padded = f"trim({text}, {literal(BLANKS)})"
    iso = _micros(f"coalesce(try_cast({text} AS TIMESTAMPTZ), try_cast({padded} AS TIMESTAMPTZ))", zoned)
    if not thorough and sum(bool(ISO.fullmatch(cell)) for cell in cells) > len(cells) / 2:
        return Times(_from_iso(text, iso, cells, zoned))
    return _from_patterns(table, iso, options)


def _from_patterns(table: Table, iso: str, options: Options) -> Times:
    # Two cells for each beginning and length stand for the whole column. A footer has a date, but no arm.
    text, zoned = time_text(table), options.timezone is not None
    survey = table.select(f"""
        SELECT min(x) AS first, max(x) AS last
        FROM (SELECT {text} AS x FROM source WHERE c{table.layout.arm}::VARCHAR <> '')
        WHERE x <> '' GROUP BY left(x, 13), strlen(x) LIMIT 100000
    """)
    cells = {*survey["first"], *survey["last"]}
    others = {cell for cell in cells if not ISO.fullmatch(cell.strip())}
    named = "".join(plain(table.layout.names[at])[:1] for at in _time_columns(table))
    order = "ymd" if named.startswith(("ymd", "md")) else options.date_order or settle_order(_by_date(others))
    patterns = Counter(found[0] for cell in others if (found := read_date(cell, order or "dmy")))
    has_iso = len(others) < len(cells)
    dated = has_iso or 2 * sum(n for pattern, n in patterns.items() if pattern.has_year) >= patterns.total()
    usual = [pattern for pattern, _ in patterns.most_common() if pattern.has_year == dated][:MOST_PATTERNS]
    # %Y would take a year of two digits for one in antiquity.
    usual.sort(key=lambda pattern: "%y" not in pattern.strptime)
    ways = [_micros(_strptime(text, pattern), zoned) for pattern in usual] + [iso] * dated
    return Times(f"coalesce({', '.join(ways)})", "dated" if dated else "yearless", order)


def _from_iso(text: str, iso: str, cells: list[str], zoned: bool) -> str:
    """`iso` reads any ISO 8601; the sample `cells` may allow better."""
    # Daily totals stamped with the local midnight mean that date, not the evening before in UTC.
    midnights = all(re.fullmatch(r".{11}00:00[:.0]*[+-].*", cell) for cell in cells)
    if midnights and not zoned and len(set(cells)) > 1:
        day = f"epoch_us(try_cast(({text})[:10] AS DATE))"
        return f"CASE WHEN ({text})[12:16] = '00:00' THEN {day} ELSE {iso} END"
    # Without a zone in the text, DuckDB consults a calendar for each cell, at twice the cost.
    if len(cells[0]) == len("2024-05-14"):
        return f"CASE WHEN strlen({text}) = 10 THEN epoch_us(try_cast({text} AS DATE)) ELSE {iso} END"
    if not zoned and not re.search("[Z+U-]", cells[0][10:]):
        return f"coalesce(epoch_us(try_cast({text} || 'Z' AS TIMESTAMPTZ)), {iso})"
    return iso


def _by_date(cells: set[str]) -> list[str]:
    """One cell for each date."""
    return list({re.sub(r"\d\d?:[\d:.]+", "", cell): cell for cell in sorted(cells)}.values())


def _strptime(text: str, pattern: Pattern) -> str:
    for word, replacement in pattern.swaps:
        text = f"replace({text}, {literal(word)}, {literal(replacement)})"
    if pattern.has_year:
        return f"try_strptime({text}, {literal(pattern.strptime)})"
    return f"try_strptime('{NO_YEAR} ' || {text}, {literal('%Y ' + pattern.strptime)})"


def _micros(instant: str, zoned: bool) -> str:
    # The connection's time zone is the log's, and a cast to TIMESTAMP reads that zone's clock.
    return f"epoch_us({instant}{'::TIMESTAMP' * zoned})"


def _from_numbers(text: str, typical: float, zoned: bool, counter: bool) -> Times:
    number = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
    for least, micros in ((1e17, 1e-3), (1e14, 1), (1e11, 1e3), (1e8, 1e6)):
        if typical >= least:
            since_1970 = f"try_cast({number} * {micros} AS BIGINT)"
            return Times(_micros(f"try(make_timestamptz({since_1970}))", zoned) if zoned else since_1970)
    # 1990 to 2050 as a spreadsheet counts days; 1970 is day 25,569.
    if 32_874 <= typical < 55_000 and not counter:
        serial = f"try_cast(round(({number} - 25569) * {DAY}) * {MICROS} AS BIGINT)"
        return Times(serial, note="The times are numbers, read as a spreadsheet's dates.")
    return Times(f"try_cast({number} * {MICROS} AS BIGINT)", "numbered")
