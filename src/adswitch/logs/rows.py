"""The rows of one table as times, arms and numbers: those that can be used, and why the others cannot."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from adswitch.logs.engine import Columns, literal
from adswitch.logs.log import SetAside
from adswitch.logs.names import TOTAL, TOTAL_ROW
from adswitch.logs.numbers import doubtful_sql, is_numeric, label_sql, number_sql
from adswitch.logs.shapes import Shape
from adswitch.logs.table import Cell, Table
from adswitch.logs.times import NO_HOUR, Times, time_text
from adswitch.stats.amounts import LARGEST_AMOUNT

PLACES_SHOWN = 5
NO_REWARD = "the reward is blank"
BLANK_TIME, NO_DATE = "the time is blank", "the time is not a date that can be read"
TOO_MUCH = "more reward than trials (a trial earns at most 1; name a column of money with --amount)"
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
POSSIBLE = "probability > 0 AND probability <= 1"
BLANKS = " \t\u00a0\u200b\ufeff-–—"


@dataclass(frozen=True)
class Rows:
    """One way of reading a table. With `decisions`, each row must also have a probability."""

    table: Table
    shape: Shape
    times: Times
    decimal: str
    decisions: bool
    blank_is_zero: bool = False

    @property
    def numbers(self) -> list[str]:
        return [role for role in ("trials", "reward", "probability") if role in self.shape.cells]

    @property
    def written(self) -> list[str]:
        """The roles whose numbers come as text."""
        return [role for role in self.numbers if not is_numeric(self.shape.cells[role].type)]

    @property
    def _arm(self) -> str:
        if self.shape.cells["arm"].type in ("FLOAT", "DOUBLE"):  # pandas, given ids with a gap among them
            return f"coalesce({label_sql('arm_cell')}, '')"
        return "coalesce(arm_cell::VARCHAR, '')"

    @property
    def sql(self) -> str:
        """Every row's cells, as text and as values."""
        return self._read("raw")

    def _read(self, source: str, also: str = "") -> str:
        cells = dict.fromkeys(("visitor", "pool", "test"), Cell("0", "")) | self.shape.cells
        counts: Literal["count", "click"] = "count" if self.shape.totalled else "click"
        values = {"trials": "1"} | {
            role: number_sql(
                f"{role}_cell", cells[role].type, self.decimal, "chance" if role[0] == "p" else counts
            )
            for role in self.numbers
        }
        if self.blank_is_zero or self.shape.amounts:
            known = f"coalesce({values['reward']}, CASE WHEN {_blank('reward_cell')} THEN 0 END)"
            values["reward"] = f"CASE WHEN reward_cell IS NULL THEN 0 ELSE {known} END"
        if "misses" in cells:
            values["trials"] += f" + coalesce({values['reward']}, 0)"
        return f"""(
            SELECT *, {self._arm} AS arm,
                {", ".join(f"{sql} AS {role}" for role, sql in values.items())}
            FROM (
                SELECT place, {also}{self.times.micros} AS time, {self.times.hour} AS hour,
                    {time_text(self.table, self.shape.time)} AS time_cell,
                    spare IS NOT NULL AND trim(spare) <> '' AS too_long, {self.shape.subtotals} AS subtotal,
                    {", ".join(f"{sql} AS {role}_cell" for role, (sql, _) in cells.items())}
                FROM {source}
            )
        )"""

    def _rules(self) -> list[tuple[str, str]]:
        """What a usable row satisfies, each with the reason to give where it does not."""
        rules = [
            ("NOT too_long", "more cells than the header has (a comma in a number or name without quotes?)"),
            (f"(hour IS NOT NULL OR time {self.times.plausible})", NO_DATE),
        ]
        rules += [
            ("trials < 1e15", "the trials are blank or not a number"),
            ("trials >= 0", "the trials are negative"),
            ("trials = floor(trials)", "the trials are fractional, not a whole number"),
        ] * ("trials" in self.numbers)
        rules += [
            (f"reward <= {LARGEST_AMOUNT}", "the reward is not a number"),
            ("reward >= 0", "the reward is negative"),
        ]
        rules += [("NOT subtotal", TOTAL_ROW)]
        rules += [("reward <= trials", TOO_MUCH)] * (not (self.shape.events or self.shape.amounts))
        return rules + [(POSSIBLE, "the probability is not above 0 and at most 1")] * self.decisions

    @property
    def usable(self) -> str:
        """Arms and hours are left out of this: there are few, so each is checked once, after grouping."""
        return " AND ".join(condition for condition, _ in self._rules())

    @property
    def doubtful(self) -> str:
        return " OR ".join(doubtful_sql(f"{role}_cell::VARCHAR", role) for role in self.written) or "false"

    def set_aside(
        self, nameless: Mapping[str, str], hours: Collection[str], arms: list[str] | None
    ) -> list[SetAside]:
        """Why rows are unusable, have `hours` that cannot be read, or have arm cells that are `nameless`.

        `nameless` has the reason for each such cell. With `arms`, rows of any other arm are passed over.
        """
        cells = ["time_cell"] * bool(self.shape.time) + ["arm"] + [f"{role}_cell" for role in self.numbers]
        rules = [(f"NOT coalesce({condition}, false)", reason) for condition, reason in self._rules()]
        of_arms = {
            why: _among("arm", [c for c in nameless if nameless[c] == why]) for why in nameless.values()
        }
        is_total = (
            f"regexp_full_match(trim(time_cell), {literal(TOTAL)}) OR {of_arms.get(TOTAL_ROW, 'false')}"
        )
        own = [cell for cell in cells if cell != "arm" or self.shape.cells["arm"].sql[0] == "c"]
        reasons = [
            (" AND ".join(map(_blank, own[:2] if self.shape.events else own)), ""),
            (f"trials = 0 AND reward = 0 AND {self.shape.events}", ""),
            (f"subtotal OR {is_total}", TOTAL_ROW),
            (_among("trim(arm)", [self.shape.columns["arm"]]), "a repeat of the header"),
            rules[0],
            (f"{_blank('time_cell')} AND {bool(self.shape.time)}", BLANK_TIME),
            (f"{rules[1][0]} OR {_among('hour', hours)}", rules[1][1]),
            *((condition, why) for why, condition in of_arms.items()),
            (f"{_blank('reward_cell')} AND reward IS NULL AND trials IS NOT NULL", NO_REWARD),
            *rules[2:],
        ]
        cases = " ".join(f"WHEN {condition} THEN {literal(reason)}" for condition, reason in reasons)
        example = ", ".join(f"coalesce(left({cell}::VARCHAR, 40), '')" for cell in cells)
        found = self.table.select(
            f"""
            SELECT CASE {cases} END AS reason, count(*) AS rows,
                coalesce(sum(trials) FILTER (abs(trials) < 1e15), 0)::DOUBLE AS trials,
                coalesce(sum(reward) FILTER (abs(reward) < 1e15), 0) AS reward,
                min(place, {PLACES_SHOWN}) AS places, arg_min(concat_ws(' | ', {example}), place) AS example
            FROM {self.sql}
            WHERE {_among("arm", nameless)} OR (NOT coalesce({self.usable}, false) OR {_among("hour", hours)})
                AND {"true" if arms is None else _among("arm", arms)}
            GROUP BY 1 HAVING reason <> '' ORDER BY min(place)
            """,
            placed=True,
        )
        groups, name, unit = (
            list(zip(*(x.tolist() for x in found.values()), strict=True)),
            self.table.name,
            self.table.unit,
        )
        lines = iter(self.table.lines([int(place) for group in groups for place in group[4]]))
        return [
            SetAside(
                name, reason, rows, trials, reward, unit, tuple(next(lines) for _ in places), repr(example)
            )
            for reason, rows, trials, reward, places, example in groups
        ]

    def totals(self, slot: str, user: str, limit: int) -> Columns:
        """Sums by slot of time, hour, arm cell and user. Unusable rows have the slot -1."""
        hour = "''" if self.times.hour == NO_HOUR else "coalesce(hour, '')"  # A constant is no key.
        source, rows = self.sql, "count(*)"
        sums = {"trials": "sum(trials)" if "trials" in self.numbers else "count(*)", "reward": "sum(reward)"}
        if self.shape.flags:  # They make few distinct rows, which are quicker to read than every cell.
            distinct = f"SELECT place, spare, {self.shape.flags}, count(*) AS copies FROM raw GROUP BY ALL"
            source, rows = self._read(f"({distinct})", "copies, "), "sum(copies)::BIGINT"
            sums = {"trials": rows, "reward": "sum(reward * copies)"}
        if self.shape.totalled:  # A running total's last value is its largest.
            sums |= {
                "most_trials": "max(trials)",
                "most_reward": "max(reward)",
                "times": "max(time) - min(time)",
            }
        if self.shape.amounts:
            sums |= ORDER_SUMS
        if "probability" in self.numbers:
            sums |= {name: f"sum(CASE WHEN {POSSIBLE} THEN {sql} END)" for name, sql in WEIGHTED.items()}
        totals = ", ".join(f"coalesce({sql}, 0)::DOUBLE AS total_{name}" for name, sql in sums.items())
        found = self.table.select(f"""
            SELECT * EXCLUDE (arm_cell, test_cell), {self._arm} AS arm,
                coalesce(test_cell::VARCHAR, '') AS test
            FROM (
                SELECT CASE WHEN {self.usable} THEN {slot} ELSE -1 END AS slot, {hour} AS hour_text, arm_cell,
                    test_cell, {user} AS user, {rows} AS rows,
                    coalesce(bool_or({self.doubtful}), false) AS doubtful, {totals}
                FROM {source} GROUP BY ALL LIMIT {limit}
            )
        """)
        return {name.removeprefix("total_"): np.asarray(values) for name, values in found.items()}


def _blank(cell: str) -> str:
    """Empty, a dash, or a database's word for nothing."""
    return f"coalesce(trim({cell}::VARCHAR, {literal(BLANKS)}), '') IN ('', 'NULL', '\\N')"


def _among(cell: str, values: Collection[str]) -> str:
    return f"coalesce({cell} IN ({', '.join(map(literal, values))}), false)" if values else "false"
