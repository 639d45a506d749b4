"""Settle how one table spells its times and numbers, and total it."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from adswitch.logs.contexts import context_sql
from adswitch.logs.engine import Columns, literal
from adswitch.logs.header import plain
from adswitch.logs.log import SetAside
from adswitch.logs.numbers import evident_decimal
from adswitch.logs.options import LogOptions
from adswitch.logs.periods import Period, slot_sql
from adswitch.logs.rows import NO_REWARD, Rows
from adswitch.logs.selection import refuse_several_tests
from adswitch.logs.shapes import shape_of
from adswitch.logs.table import SAMPLE, Table
from adswitch.logs.times import MICROS, in_calendar_order, read_hours, read_times

MOST_ARMS = 2000
TOO_MANY_ARMS = f"more than {MOST_ARMS:,} arms: check --arm, or pick some with --arms"
MOST_CELLS = 2_000_000
TOO_MANY_CELLS = (
    f"more than {MOST_CELLS:,} totals by period and arm: check --time and --arm, or give a longer --period"
)
HOUR = 3600


class Scan:
    """Reads a table. Doubts are settled by the whole of it, but a clean one takes a single pass."""

    def __init__(
        self, table: Table, options: LogOptions, own_arm: str, decisions: bool, one_user_in: int
    ) -> None:
        self.table, self.options = table, options
        self.shape = shape = shape_of(table, options, own_arm)
        if decisions and "probability" not in shape.cells:
            raise ValueError("it has no column of probabilities; if it has, name that with --probability")
        rows = Rows(
            table, shape, read_times(table, shape.time, bool(options.get("timezone"))), ".", decisions
        )
        if options.get("arms") is None and len(table.sample[0]) == SAMPLE:
            # A column of visitors' ids, named by mistake, is refused before the file is grouped by it.
            arms = f"SELECT count(DISTINCT arm) AS n FROM (SELECT arm FROM {rows.sql} LIMIT 5000)"
            if table.select(arms)["n"][0] > 2 * MOST_ARMS:
                raise ValueError(f"it has {TOO_MANY_ARMS}")
        # How alike one user's rows are is measured on a sample of the users. Rows of totals are like users.
        sampled = f"hash(visitor_cell) % {one_user_in} = 0 AND visitor_cell IS NOT NULL"
        self.user = (
            f"CASE WHEN {sampled} THEN hash(visitor_cell) ELSE 0 END" if "visitor" in shape.cells else "0"
        )
        if self.user == "0" and "trials" in shape.cells and not (shape.time or shape.events):
            self.user = "hash(trials, reward)"
        self.kind = rows.times.kind
        self.order: str | None = None
        self.remarks, self.set_aside = shape.remarks, list[SetAside]()
        self.hours: dict[str, int] = {}
        self.to_the_second = False
        self.rows, self.totals = self._settle_decimal(rows)
        if "test" in shape.cells:
            refuse_several_tests(self.totals, table.names[int(shape.cells["test"].sql[1:])])

    def total_again(self) -> None:
        self.totals = self._total(self.rows)

    def settle_times(self, order: str | None) -> None:
        """Give each total its `time` in seconds, which is -1 where its rows are unusable."""
        totals, usable = self.totals, self.totals["slot"] >= 0
        named = "".join(
            plain(self.table.names[at])[:1] for at in in_calendar_order(self.table, self.shape.time)
        )
        # A footer has a date, but no arm.
        if texts := set(totals["hour_text"][usable & (totals["arm"] != "")].tolist()) - {""}:
            order = "ymd" if named.startswith(("ymd", "md")) else order
            dated = bool((totals["hour_text"][usable] == "").any())
            self.hours, self.kind, self.order = read_hours(texts, order, self.options.get("timezone"), dated)
        starts = np.array(
            [self.hours.get(text, -1) if text else 0 for text in totals["hour_text"].tolist()], np.int64
        )
        totals["time"] = np.where(usable & (starts >= 0), starts + totals["slot"], -1)
        period, hours = self._period(), np.array([*self.hours.values()])
        brief = len(hours) and (period.grain % HOUR if period else np.ptp(hours) <= 12 * HOUR)
        if (brief or (hours % HOUR).any()) and not self.to_the_second:
            self.to_the_second = True
            self.total_again()
            self.settle_times(self.order)

    def account(self, arms: Mapping[str, str], nameless: Mapping[str, str]) -> None:
        """Find out why rows were unusable, and read again where that shows a better way to read them."""
        nameless = {cell: nameless[cell] for cell in nameless.keys() & self.totals["arm"].tolist()}
        self.set_aside = []
        if nameless or (self.totals["time"] < 0).any():
            hours = set(self.totals["hour_text"].tolist()) - {"", *self.hours}
            wanted = None if self.options.get("arms") is None else list(arms)
            self.set_aside = self.rows.set_aside(nameless, hours, wanted)
        if not self.rows.blank_is_zero and self._blanks_are_zeros():
            self.rows = replace(self.rows, blank_is_zero=True)
            self.total_again()
            self.settle_times(self.order)
            self.remarks.append(
                f"{self.table.name}: blank rewards are read as 0, since no reward is written as 0."
            )
            return self.account(arms, nameless)
        if self.rows.decimal == ",":
            self.remarks.append("Numbers are read with a decimal comma: 1.234 is over a thousand.")
        self.remarks += filter(None, [self.rows.times.note])
        return None

    def single_rows(self, codes: Mapping[str, int], decisions: bool) -> Columns:
        """Each usable row of the arm cells in `codes`, with its time in microseconds."""
        rows = replace(self.rows, decisions=decisions)

        def looked_up(cell: str, values: Mapping[str, int]) -> str:
            keys = ", ".join(map(literal, values))
            return (
                f"{list(values.values())}[enum_code(try_cast({cell} AS ENUM({keys}))) + 1]"
                if values
                else "NULL"
            )

        start = f"CASE WHEN hour IS NULL THEN 0 ELSE {looked_up('hour', self.hours)}::BIGINT * {MICROS} END"
        cells = (
            f"time + {start} AS micros, {looked_up('arm', codes)}::INTEGER AS code, hash(pool_cell) AS pool"
        )
        cells += f", reward, {'probability' if decisions else 'trials::DOUBLE AS trials'}"
        query = f"SELECT {cells}{context_sql(rows)} FROM {rows.sql} WHERE {rows.usable}"
        found = self.table.select(f"FROM ({query}) WHERE code IS NOT NULL AND micros IS NOT NULL")
        return {name: np.asarray(column) for name, column in found.items()}

    def _period(self) -> Period | None:
        asked = self.options.get("period")
        return None if asked is None else Period.parse(asked, self.kind)

    def _total(self, rows: Rows) -> Columns:
        if (
            rows.times.all_by_hour and not self.to_the_second
        ):  # Reading the minutes takes a third of the time.
            rows = replace(rows, times=replace(rows.times, micros="0::BIGINT"))
        known = f"SELECT time FROM (FROM {rows.sql} LIMIT 1000) WHERE hour IS NULL AND {rows.usable} LIMIT 1"
        first = self.table.select(known)["time"]
        slot = slot_sql("time", self.kind, self._period(), int(first[0]) if len(first) else None)
        past = f"time // {MICROS}" if self.to_the_second else "0"
        totals = rows.totals(f"CASE WHEN hour IS NULL THEN {slot} ELSE {past} END", self.user, MOST_CELLS + 1)
        if len(totals["slot"]) > MOST_CELLS:
            raise ValueError(f"it has {TOO_MANY_CELLS}")
        return totals

    def _settle_decimal(self, rows: Rows) -> tuple[Rows, Columns]:
        """1.234 and 1,234 can each be read two ways. The way that leaves fewer impossible rows is right."""
        own = {int(at) for role in rows.written for at in re.findall(r"\bc(\d+)", self.shape.cells[role].sql)}
        cells = [*self.table.sample[at] for at in own]
        known = self.options.get("decimal") or self.table.decimal or evident_decimal(cells)
        point = (first := replace(rows, decimal=known or "."), self._total(first))
        if known or not point[1]["doubtful"].any():
            return point
        comma = (second := replace(rows, decimal=","), self._total(second))
        unusable = [totals["rows"][totals["slot"] < 0].sum() for _, totals in (point, comma)]
        sums = [
            [totals[x][totals["slot"] >= 0].sum() for x in ("trials", "reward")]
            for _, totals in (point, comma)
        ]
        if unusable[0] < unusable[1] or np.allclose(sums[0], sums[1], rtol=1e-12):
            return point
        taken = {*own, *self.shape.time, *map(int, re.findall(r"^c(\d+)", self.shape.cells["arm"].sql))}
        others = [column for at, column in enumerate(self.table.sample) if at not in taken]
        clear = [cell for cell in cells if not re.fullmatch(r"[0-9]{1,3}[.,][0-9]{3}", cell)]
        hints = {evident_decimal(column) for column in (*others, clear)} - {None}
        # A single 1.234, or some beside a plain 20000, are as likely slips as thousands.
        ungrouped = any(len(cell) > 4 and cell.isdigit() for cell in cells)
        if (unusable[1] + 1 < unusable[0] and not ungrouped) or hints == {","}:
            return comma
        if hints == {"."}:
            return point
        texts = ", ".join(f"{role}_cell" for role in rows.written)
        marked = self.table.select(f"SELECT {texts} FROM {rows.sql} WHERE {rows.doubtful} LIMIT 1")
        example = next(cell for [cell] in marked.values() if {".", ","} & set(str(cell)))
        raise ValueError(
            f"the number {example!r} is ambiguous: it could have decimals or thousands, "
            "and no other number settles it. Give --decimal . or --decimal ,"
        )

    def _blanks_are_zeros(self) -> bool:
        """Some exports leave zeros out. Then none is written, and the blank rows could well earn 0."""
        for blank in (rows for rows in self.set_aside if rows.reason == NO_REWARD):
            trials, reward = (self.totals[x][self.totals["time"] >= 0].sum() for x in ("trials", "reward"))
            if 0 < reward / max(trials + blank.trials, 1) * max(blank.trials, 1) / blank.rows < 5:
                zeros = self.table.select(f"SELECT reward FROM {self.rows.sql} WHERE reward = 0 LIMIT 1")
                return not len(zeros["reward"])
        return False
