"""Settle how one table spells its times and numbers, and total it."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from adswitch.logs.contexts import context_sql
from adswitch.logs.dates import read_hours
from adswitch.logs.engine import Columns, among, looked_up
from adswitch.logs.log import SetAside
from adswitch.logs.numbers import doubtful_sql, evident_decimal, is_numeric
from adswitch.logs.periods import Period, slot_sql
from adswitch.logs.rows import NO_REWARD, POSSIBLE, Rows
from adswitch.logs.table import SAMPLE, Table
from adswitch.logs.times import MICROS, NO_HOUR, in_calendar_order

MOST_ARMS = 2000
TOO_MANY_ARMS = f"more than {MOST_ARMS:,} arms: check --arm, or pick some with --arms"
MOST_CELLS = 2_000_000
TOO_MANY_CELLS = (
    f"more than {MOST_CELLS:,} totals by period and arm: check --time and --arm, or give a longer --period"
)
HOUR = 3600
# Where a row has a probability p: trials, trials / p, reward / p and trials / p².
WEIGHTED = {
    "known": "trials",
    "weights": "trials / probability",
    "weighted_reward": "reward / probability",
    "squared_weights": "trials / (probability * probability)",
}
ORDER_SUMS = {
    "orders": "count_if(reward > 0)",
    "squares": "sum(reward * reward)",
    "fourths": "sum(reward * reward * reward * reward)",
}
# A running total's last value is its largest.
RUNNING_SUMS = {"most_trials": "max(trials)", "most_reward": "max(reward)", "times": "max(time) - min(time)"}


class Scan(Rows):
    """Reads a table. Doubts are settled by the whole of it, but a clean one takes a single pass."""

    totals: Columns
    order: str | None = None  # of day and month
    to_the_second = False

    def __init__(self, table: Table, own_arm: str, decisions: bool, one_user_in: int) -> None:
        super().__init__(table, own_arm, decisions)
        if table.options.get("arms") is None and len(table.sample[0]) == SAMPLE:
            # A column of visitors' ids, named by mistake, is refused before the file is grouped by it.
            arms = table.values(f"SELECT DISTINCT arm FROM (SELECT arm FROM {self.sql()} LIMIT 5000)")
            if len(arms) > 2 * MOST_ARMS:
                raise ValueError(f"it has {TOO_MANY_ARMS}")
        # How alike one user's rows are is measured on a sample of the users. Rows of totals are like users.
        if "visitor" in self.cells:
            sampled = f"hash(visitor_cell) % {one_user_in} = 0 AND visitor_cell IS NOT NULL"
            self.user = f"CASE WHEN {sampled} THEN hash(visitor_cell) ELSE 0 END"
        else:
            are_users = "trials" in self.cells and not (self.found["time"] or self.events)
            self.user = "hash(trials, reward)" if are_users else "0"
        self.kind, self.hours, self.set_aside = self.times.kind, dict[str, int](), list[SetAside]()
        self.written = [role for role in self.numbers if not is_numeric(self.cells[role].type)]
        self.doubtful = " OR ".join(doubtful_sql(f"{x}_cell::VARCHAR", x) for x in self.written) or "false"
        self._settle_decimal()

    def total(self) -> Columns:
        """Sum the rows by slot of time, hour, arm cell and user. Unusable ones have the slot -1."""
        # Reading the minutes takes a third of the time.
        rows = self.sql("0::BIGINT" if self.times.all_by_hour and not self.to_the_second else None)
        known = f"SELECT time FROM (FROM {rows} LIMIT 1000) WHERE hour IS NULL AND {self.usable} LIMIT 1"
        slot = slot_sql(self.kind, self._period(), next(iter(self.table.values(known)), None))
        past = f"time // {MICROS}" if self.to_the_second else "0"
        slot = f"CASE WHEN hour IS NULL THEN {slot} ELSE {past} END"
        hour = "''" if self.times.hour == NO_HOUR else "coalesce(hour, '')"  # A constant is no key.
        sums = {"trials": "sum(trials)" if "trials" in self.numbers else "count(*)", "reward": "sum(reward)"}
        count = "count(*)"
        if self.flags:  # They make few distinct rows, which are quicker to read than every cell.
            rows, count = self.sql(distinct=True), "sum(copies)::BIGINT"
            sums = {"trials": count, "reward": "sum(reward * copies)"}
        sums |= (RUNNING_SUMS if self.totalled else {}) | (ORDER_SUMS if self.amounts else {})
        if "probability" in self.numbers:
            sums |= {name: f"sum(CASE WHEN {POSSIBLE} THEN {sql} END)" for name, sql in WEIGHTED.items()}
        totals = ", ".join(f"coalesce({sql}, 0)::DOUBLE AS total_{name}" for name, sql in sums.items())
        found = self.table.select(f"""
            SELECT * EXCLUDE (arm_cell, test_cell), {self.arm} AS arm, concat(test_cell) AS test
            FROM (
                SELECT CASE WHEN {self.usable} THEN {slot} ELSE -1 END AS slot, {hour} AS hour_text, arm_cell,
                    test_cell, {self.user} AS user, {count} AS rows,
                    coalesce(bool_or({self.doubtful}), false) AS doubtful, {totals}
                FROM {rows} GROUP BY ALL LIMIT {MOST_CELLS + 1}
            )
        """)
        if len(found["slot"]) > MOST_CELLS:
            raise ValueError(f"it has {TOO_MANY_CELLS}")
        self.totals = {name.removeprefix("total_"): np.asarray(values) for name, values in found.items()}
        return self.totals

    def settle_times(self, order: str | None) -> None:
        """Give each total its `time` in seconds, which is -1 where its rows are unusable."""
        totals, usable = self.totals, self.totals["slot"] >= 0
        # A footer has a date, but no arm.
        if texts := set(totals["hour_text"][usable & (totals["arm"] != "")]) - {""}:
            parts = in_calendar_order(self.table, self.found["time"])
            initials = "".join(self.table.keys[at][:1] for at in parts)
            order = "ymd" if initials.startswith(("ymd", "md")) else order
            dated, zone = "" in totals["hour_text"][usable], self.table.options.get("timezone")
            self.hours, self.kind, self.order = read_hours(texts, order, zone, dated)
        starts = np.array([self.hours.get(text, -1) if text else 0 for text in totals["hour_text"]], np.int64)
        totals["time"] = np.where(usable & (starts >= 0), starts + totals["slot"], -1)
        period, hours = self._period(), np.array([*self.hours.values()])
        brief = len(hours) and (period.grain % HOUR if period else np.ptp(hours) <= 12 * HOUR)
        if (brief or (hours % HOUR).any()) and not self.to_the_second:
            self.to_the_second = True
            self.total()
            self.settle_times(self.order)

    def account(self, arms: Collection[str], nameless: Mapping[str, str]) -> None:
        """Find out why rows were unusable, and read again where that shows a better way to read them."""
        nameless = {cell: nameless[cell] for cell in nameless.keys() & self.totals["arm"].tolist()}
        self.set_aside = []
        if nameless or (self.totals["time"] < 0).any():
            wanted = "true" if self.table.options.get("arms") is None else among("arm", arms)
            self.set_aside = self.explain(nameless, set(self.totals["hour_text"]) - {"", *self.hours}, wanted)
        if not self.blank_is_zero and self._blanks_are_zeros():
            self.blank_is_zero = True
            self.total()
            self.settle_times(self.order)
            remark = "blank rewards are read as 0, since no reward is written as 0."
            self.remarks.append(f"{self.table.name}: {remark}")
            self.account(arms, nameless)
        if self.decimal == ",":
            self.remarks.append("Numbers are read with a decimal comma: 1.234 is over a thousand.")
        self.remarks += filter(None, [self.times.note])

    def single_rows(self, codes: Mapping[str, int], decisions: bool) -> Columns:
        """Each usable row of the arm cells in `codes`, with its time in microseconds."""
        start = f"CASE WHEN hour IS NULL THEN 0 ELSE {looked_up('hour', self.hours)}::BIGINT * {MICROS} END"
        found = self.table.select(f"""
            FROM (
                SELECT time + {start} AS micros, {looked_up("arm", codes)}::INTEGER AS code, reward,
                    hash(pool_cell) AS pool, {"probability" if decisions else "trials::DOUBLE AS trials"},
                    {context_sql(self)}
                FROM {self.sql()} WHERE {self.usable} AND {POSSIBLE if decisions else "true"}
            ) WHERE code IS NOT NULL AND micros IS NOT NULL
        """)
        return {name: np.asarray(column) for name, column in found.items()}

    def _period(self) -> Period | None:
        return Period.parse(self.table.options.get("period"), self.kind)

    def _settle_decimal(self) -> None:
        """1.234 and 1,234 can each be read two ways. The way that leaves fewer impossible rows is right."""
        table = self.table
        own = {int(at) for role in self.written for at in re.findall(r"\bc(\d+)", self.cells[role].sql)}
        cells = [*table.sample[at] for at in own]
        known = table.options.get("decimal") or table.decimal or evident_decimal(cells)
        self.decimal = known or "."
        point = self.total()
        if known or not point["doubtful"].any():
            return
        self.decimal = ","
        comma = self.total()
        saved = point["rows"][point["slot"] < 0].sum() - comma["rows"][comma["slot"] < 0].sum()
        sums = [[each[x][each["slot"] >= 0].sum() for x in ("trials", "reward")] for each in (point, comma)]
        if saved >= 0 and not np.allclose(sums[0], sums[1], rtol=1e-12):
            taken = {*own, *self.found["time"], *self.found["arm"]}
            others = [column for at, column in enumerate(table.sample) if at not in taken]
            clear = [cell for cell in cells if not re.fullmatch(r"[0-9]{1,3}[.,][0-9]{3}", cell)]
            hints = {evident_decimal(column) for column in (*others, clear)} - {None}
            # A single 1.234, or some beside a plain 20000, are as likely slips as thousands.
            ungrouped = any(len(cell) > 4 and cell.isdigit() for cell in cells)
            if (saved > 1 and not ungrouped) or hints == {","}:
                return
            if hints != {"."}:
                self.decimal = "."
                raise self._ambiguity()
        self.decimal, self.totals = ".", point

    def _ambiguity(self) -> ValueError:
        texts = ", ".join(f"{role}_cell" for role in self.written)
        marked = self.table.select(f"SELECT {texts} FROM {self.sql()} WHERE {self.doubtful} LIMIT 1")
        example = next(cell for [cell] in marked.values() if {".", ","} & set(str(cell)))
        return ValueError(
            f"the number {example!r} is ambiguous: it could have decimals or thousands, "
            "and no other number settles it. Give --decimal . or --decimal ,"
        )

    def _blanks_are_zeros(self) -> bool:
        """Some exports leave zeros out. Then none is written, and the blank rows could well earn 0."""
        for blank in (rows for rows in self.set_aside if rows.reason == NO_REWARD):
            trials, reward = (self.totals[x][self.totals["time"] >= 0].sum() for x in ("trials", "reward"))
            if 0 < reward / max(trials + blank.trials, 1) * max(blank.trials, 1) / blank.rows < 5:
                return not self.table.values(f"SELECT reward FROM {self.sql()} WHERE reward = 0 LIMIT 1")
        return False
