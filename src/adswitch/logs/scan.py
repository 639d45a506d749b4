"""Settle how one table spells its times and numbers, and total it."""

import re
from dataclasses import dataclass, replace

import numpy as np

from adswitch.logs.dates import ISO, read_date
from adswitch.logs.engine import Columns
from adswitch.logs.header import no_column
from adswitch.logs.log import SetAside
from adswitch.logs.numbers import evident_decimal
from adswitch.logs.options import DATE_ORDERS, Options
from adswitch.logs.periods import Period, slot_sql
from adswitch.logs.rows import NO_REWARD, PERHAPS_TOTAL, Rows, arm_name
from adswitch.logs.table import Table
from adswitch.logs.times import read_times, time_text

SAMPLE_ROWS = 1000
MOST_ARMS = 2000
TOO_MANY_ARMS = f"more than {MOST_ARMS:,} arms: check --arm, or pick some with --arms"
MOST_CELLS = 2_000_000
TOO_MANY_CELLS = (
    f"more than {MOST_CELLS:,} totals by period and arm: check --time and --arm, or give a longer --period"
)


@dataclass(frozen=True)
class Tally:
    """A table's totals under one reading. `names` maps each arm cell to its arm, or to None."""

    rows: Rows
    totals: Columns
    names: dict[str, str | None]

    @property
    def unusable(self) -> int:
        return int(self.totals["rows"][self.totals["slot"] < 0].sum())

    def used(self, column: str) -> np.ndarray:
        values: np.ndarray = self.totals[column][self.totals["slot"] >= 0]
        return values

    def sums_of_the_rest(self) -> list[str]:
        """Arm cells, such as "All" or a rollup's NULL, that hold just what the other arms do together."""
        named = {cell: name for cell, name in self.names.items() if name}
        suspects = [cell for cell, name in named.items() if re.fullmatch(PERHAPS_TOTAL, name)]
        if not suspects or len(named) < 3:
            return []
        index = {cell: at for at, cell in enumerate(named)}
        arm = np.array([index.get(cell, len(index)) for cell in self.used("arm")], dtype=np.int64)
        sums = np.array([np.bincount(arm, self.used(x), len(index) + 1)[:-1] for x in ("trials", "reward")])
        halves = np.isclose(2 * sums, sums.sum(axis=1, keepdims=True), rtol=1e-12).all(axis=0)
        totalled = "trials" in self.rows.numbers
        return [cell for cell in suspects if totalled and halves[index[cell]] and sums[1, index[cell]]]


class Scan:
    """Reads a table. Doubts are settled by the whole of it, but a clean one takes a single pass."""

    def __init__(self, table: Table, options: Options, decisions: bool) -> None:
        self.table, self.options = table, options
        layout = table.layout
        needed = "probability" if decisions else "time"
        if getattr(layout, needed) in (None, ()):
            raise ValueError(no_column([needed], layout.names, options))
        self.sample = self._first_cells([f"c{at}::VARCHAR" for at in range(len(layout.names))])
        clocks = [cell for cell in self.sample[layout.time[-1]][:5] if ":" in cell] if layout.time[1:] else []
        if any(read_date(cell, order) for cell in clocks for order in DATE_ORDERS):
            table.layout = replace(layout, time=layout.time[-1:])  # Beside "date", "time" has the date too.
        [self.time_sample] = self._first_cells([time_text(table)])
        if options.arms is None and len(self.time_sample) == SAMPLE_ROWS:
            # A column of visitors' ids, named by mistake, is refused before the file is grouped by it.
            arms = f"SELECT count(DISTINCT x) AS n FROM (SELECT c{layout.arm} AS x FROM source LIMIT 50000)"
            if table.select(arms)["n"][0] > 2 * MOST_ARMS:
                raise ValueError(f"it has {TOO_MANY_ARMS}")
        self.remarks: list[str] = []
        self.set_aside: list[SetAside] = []
        self.tally = self._settle_decimal(
            Rows(table, read_times(table, self.time_sample, options), ".", decisions)
        )
        self.randomised = self._shows_random_choice()

    def account(self, arms: list[str] | None) -> None:
        """Find out why rows were unusable, and read again where that shows a better way to read them."""
        unread = self._explain(arms)
        rows = self.tally.rows
        if any(
            not ISO.fullmatch(cell) and read_date(cell, order) for cell in unread for order in DATE_ORDERS
        ):
            rows = replace(rows, times=read_times(self.table, self.time_sample, self.options, thorough=True))
        if self._blanks_are_zeros():
            rows = replace(rows, blank_is_zero=True)
            self.remarks.append(
                f"{self.table.name}: blank rewards are read as 0, since no reward is written as 0."
            )
        if rows != self.tally.rows:
            self.tally = self._total(rows)
            self._explain(arms)
        if rows.decimal == ",":
            self.remarks.append("Numbers are read with a decimal comma: 1.234 is over a thousand.")
        if rows.times.note:
            self.remarks.append(rows.times.note)

    def _first_cells(self, columns: list[str]) -> list[list[str]]:
        cells = ", ".join(f"coalesce({column}, '') AS x{at}" for at, column in enumerate(columns))
        found = self.table.select(f"SELECT {cells} FROM source LIMIT {SAMPLE_ROWS}")
        return [column.tolist() for column in found.values()]

    def _shows_random_choice(self) -> bool:
        """Whether the first rows carry probabilities, not all of them 1."""
        if self.table.layout.probability is None:
            return False
        rows = replace(self.tally.rows, decisions=True)
        sample = f"(SELECT probability FROM {rows.sql} LIMIT {SAMPLE_ROWS})"
        return bool(
            len(self.table.select(f"FROM {sample} WHERE probability > 0 AND probability < 1")["probability"])
        )

    def _explain(self, arms: list[str] | None) -> list[str]:
        names = self.tally.names
        nameless = [cell for cell, name in names.items() if name is None]
        if not self.tally.unusable and not nameless:
            self.set_aside = []
            return []
        cells = None if arms is None else [cell for cell, name in names.items() if name in arms]
        self.set_aside, unread = self.tally.rows.set_aside(nameless, cells)
        return unread

    def _total(self, rows: Rows) -> Tally:
        kind, asked = rows.times.kind, self.options.period
        period = None if asked is None else Period.parse(asked, kind)
        first = self.table.select(f"SELECT time FROM {rows.sql} WHERE {rows.usable} LIMIT 1")["time"]
        totals = rows.totals(
            slot_sql("time", kind, period, int(first[0]) if len(first) else None), MOST_CELLS + 1
        )
        if len(totals["slot"]) > MOST_CELLS:
            raise ValueError(f"it has {TOO_MANY_CELLS}")
        tally = Tally(rows, totals, {cell: arm_name(cell) for cell in set(totals["arm"])})
        return replace(tally, names=tally.names | dict.fromkeys(tally.sums_of_the_rest()))

    def _settle_decimal(self, rows: Rows) -> Tally:
        """1.234 and 1,234 can each be read two ways. The way that leaves fewer impossible rows is right."""
        written = rows.written.values()
        cells = [cell.strip() for at in written for cell in self.sample[at]]
        known = self.options.decimal or self.table.decimal or evident_decimal(cells)
        point = self._total(replace(rows, decimal=known or "."))
        if known or not point.totals["doubtful"].any():
            return point
        comma = self._total(replace(rows, decimal=","))
        if point.unusable < comma.unusable or all(
            np.array_equal(point.used(column), comma.used(column)) for column in ("slot", "trials", "reward")
        ):
            return point
        layout = self.table.layout
        others = [
            column for at, column in enumerate(self.sample) if at not in (*layout.time, layout.arm, *written)
        ]
        plain = [cell for cell in cells if not re.fullmatch(r"[0-9]{1,3}[.,][0-9]{3}", cell)]
        hints = {evident_decimal(column) for column in (*others, plain)} - {None}
        # A single 1.234, or some beside a plain 20000, are as likely slips as thousands.
        ungrouped = any(len(cell) > 4 and cell.isdigit() for cell in cells)
        if (comma.unusable + 1 < point.unusable and not ungrouped) or hints == {","}:
            return comma
        if hints == {"."}:
            return point
        texts = ", ".join(f"{role}_text" for role in rows.numbers)
        marked = self.table.select(f"SELECT {texts} FROM {rows.sql} WHERE {rows.doubtful} LIMIT 1")
        example = next(cell for [cell] in marked.values() if {".", ","} & set(str(cell)))
        raise ValueError(
            f"the number {example!r} is ambiguous: it could have decimals or thousands, "
            "and no other number settles it. Give --decimal . or --decimal ,"
        )

    def _blanks_are_zeros(self) -> bool:
        """Some exports leave zeros out. Then none is written, and the blank rows could well earn 0."""
        blank = next((rows for rows in self.set_aside if rows.reason == NO_REWARD), None)
        if blank is None:
            return False
        rate = self.tally.used("reward").sum() / max(self.tally.used("trials").sum() + blank.trials, 1)
        if not 0 < rate * max(blank.trials, 1) / blank.rows < 5:
            return False
        return not len(
            self.table.select(f"SELECT reward FROM {self.tally.rows.sql} WHERE reward = 0 LIMIT 1")["reward"]
        )
