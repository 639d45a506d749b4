"""The time of each row, as SQL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from adswitch.logs.dates import TimeKind
from adswitch.logs.table import Table

MICROS = 1_000_000
DAY = 86_400
FIRST_DAY, LAST_DAY = 365, 84_006  # A date outside 1971 to 2199 is a placeholder or a slip.
ISO = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z| UTC|[+-]\d\d(:?\d\d)?)?)?")
COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:(T?)[0-2]\d((?:[0-5]\d){0,2})(Z?))?")
NO_HOUR = "NULL::VARCHAR"
MINUTES = r":\d\d(?::\d\d(?:[.,]\d+)?)?"
LABEL = r"(?i)^\s*(day|week|wk|month|round|period|tag|woche|kw|d|w)[\s_#.-]*"  # as in "Day 3"
# Columns of these names count rounds, even where the counts look like dates.
COUNTER = r"round|step|t|period|index|.*(id|no|nr|num|number|count)"


@dataclass(frozen=True)
class Times:
    """`micros` gives microseconds since 1970 on the log's clock (or a plain number times a million), or NULL.

    For a cell that SQL cannot read, `hour` gives its text without the minutes, for `read_hours`, and `micros`
    the time past that hour.
    """

    micros: str
    hour: str = NO_HOUR
    kind: TimeKind = "dated"
    note: str | None = None
    all_by_hour: bool = False

    @property
    def plausible(self) -> str:
        low, high = (FIRST_DAY * DAY, LAST_DAY * DAY) if self.kind == "dated" else (0, 10**12)
        return f"BETWEEN {low * MICROS} AND {high * MICROS}"


def in_calendar_order(table: Table, columns: Sequence[int]) -> list[int]:
    """A year, month and day in columns of their own are put in that order."""
    ranks = {at: {"year": 0, "month": 1, "day": 2}.get(table.keys[at], 3) for at in columns}
    return sorted(columns, key=ranks.__getitem__) if 1 in ranks.values() else list(columns)


def time_text(table: Table, columns: Sequence[int]) -> str:
    """The time's cells as one text."""
    parts = []
    for at in in_calendar_order(table, columns):
        cell = f"c{at}::VARCHAR"
        if len(columns) > 1:
            clock = r"'\1:00'" if table.keys[at] == "hour" else r"'\1'"
            cell = rf"regexp_replace(trim({cell}), '^([0-9]+)(?:\.0+)?$', {clock})"
            cell = f"replace({cell}, ' 00:00:00', '')" if table.types[at].startswith("TIMESTAMP") else cell
        parts.append(cell)
    return "(" + (" || ' ' || ".join(parts) or "NULL::VARCHAR") + ")"


def read_times(table: Table, columns: Sequence[int]) -> Times:
    """Decide from the first rows how the times are written."""
    if not columns:
        return Times("0::BIGINT", kind="timeless")
    text, first, zoned = time_text(table, columns), columns[0], bool(table.options.get("timezone"))
    if len(columns) == 1 and re.match("DATE|TIMESTAMP", table.types[first]):
        return Times(_micros(f"c{first}", zoned and "ZONE" in table.types[first]))
    cells = [cell for cell in table.first_cells([text])[0] if cell] or [""]
    if sum(bool(re.fullmatch(LABEL + r"[0-9]+", cell)) for cell in cells) > len(cells) / 2:
        return _from_numbers(table, f"regexp_replace({text}, '{LABEL}', '')", [0], zoned, counter=True)
    numbers = [cell for cell in cells if re.fullmatch(r"[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?", cell)]
    compact = [found for cell in cells if (found := COMPACT.fullmatch(cell))]
    if len(numbers) > len(cells) / 2 and len(compact) < 0.95 * len(numbers):
        values = sorted(float(cell.replace(",", ".")) for cell in numbers)
        return _from_numbers(table, text, values, zoned, bool(re.fullmatch(COUNTER, table.keys[first])))
    hour = f"nullif(regexp_replace({text}, '{MINUTES}', ':00'), '')"
    past = f"replace(regexp_extract({text}, '{MINUTES}'), ',', '.')"
    past = f"coalesce(epoch_us(try_cast('00' || {past} AS TIME)), 0)"
    if len(compact) > len(cells) / 2:
        joint, rest, zone = compact[0].groups()
        clock = "" if joint is None else f"{joint}%H{'%M%S'[: len(rest)]}{zone}"
        known = f"epoch_us(try_strptime({text}, '%Y%m%d{clock}'))"
    elif sum(bool(ISO.fullmatch(cell)) for cell in cells) > len(cells) / 2:
        known = _from_iso(text, _micros(f"try_cast({text} AS TIMESTAMPTZ)", zoned), cells, zoned)
    else:
        if minutes := re.search(MINUTES, cells[0]):  # Cutting at known places is far quicker.
            start, end = minutes.span()
            alike = f"strlen({text}) = {len(cells[0])} AND strpos({text}, ':') = {start + 1}"
            tail = f" || right({text}, {len(cells[0]) - end})" * (end < len(cells[0]))
            hour = f"CASE WHEN {alike} THEN left({text}, {start + 1}) || '00'{tail} ELSE {hour} END"
        return Times(past, hour, all_by_hour=True)
    unread = f"coalesce({known}, 0) < {FIRST_DAY * DAY * MICROS}"
    return Times(f"CASE WHEN {unread} THEN {past} ELSE {known} END", f"CASE WHEN {unread} THEN {hour} END")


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


def _micros(instant: str, zoned: bool) -> str:
    # The connection's time zone is the log's, and a cast to TIMESTAMP reads that zone's clock.
    return f"epoch_us({instant}{'::TIMESTAMP' * zoned})"


def _from_numbers(table: Table, text: str, values: list[float], zoned: bool, counter: bool) -> Times:
    number = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
    for least, micros in ((1e17, 1e-3), (1e14, 1), (1e11, 1e3), (1e8, 1e6)):
        if values[len(values) // 2] >= least:
            since_1970 = f"try_cast({number} * {micros} AS BIGINT)"
            return Times(_micros(f"try(make_timestamptz({since_1970}))", zoned) if zoned else since_1970)
    # 1990 to 2050 as a spreadsheet counts days.
    if 32_874 <= values[len(values) // 10] <= values[-1 - len(values) // 10] < 55_000 and not counter:
        serial = f"try_cast(round(({number} - {table.serial_1970}) * {DAY}) * {MICROS} AS BIGINT)"
        return Times(serial, note="The times are numbers, read as a spreadsheet's dates.")
    return Times(f"try_cast({number} * {MICROS} AS BIGINT)", kind="numbered")
