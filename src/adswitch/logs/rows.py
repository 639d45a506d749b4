"""The rows of one table as times, arms and numbers: those that can be used, and why the others cannot."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

import numpy as np

from adswitch.logs.engine import Columns, literal
from adswitch.logs.log import SetAside
from adswitch.logs.numbers import doubtful_sql, is_numeric, number_sql
from adswitch.logs.table import Table
from adswitch.logs.times import BLANKS, Times, time_text

# What spreadsheets and ad platforms write beside a sum. "Total Care" and "Colgate Total" are arms.
TOTAL = r"(?i)(grand |sub-?)?totals?( *[:(].*)?|summe|gesamt|gesamtergebnis|totale"
# These may be arms too, so they are taken for a sum only where the figures agree.
PERHAPS_TOTAL = r"(?i).*\b(all|alle|tous|todos|totals?|sum|overall|insgesamt|null|none|nan?)\b.*|\\N|\W+"
PLACES_SHOWN = 5
NO_REWARD = "the reward is blank"
BAD_TIME = "the time is not a date that can be read"
TOO_MUCH = "more reward than trials (a trial earns at most 1)"
TOTAL_ROW = "a row of totals"


def arm_name(cell: str) -> str | None:
    """Names that look the same are the same. None for a cell that names no arm."""
    name = " ".join(unicodedata.normalize("NFC", re.sub("[\0\u200b\ufeff]", "", cell)).split())
    # Exports put an apostrophe before a name that a spreadsheet would take for a formula.
    name = re.sub(r"^'(?=[=+@-])", "", name)
    # Two dashes are Google Ads' empty cell, as in its rows of totals.
    return name if name not in ("", "--") and not re.fullmatch(TOTAL, name) else None


@dataclass(frozen=True)
class Rows:
    """One way of reading a table. With `decisions`, each row must also have a probability."""

    table: Table
    times: Times
    decimal: str
    decisions: bool
    blank_is_zero: bool = False

    @property
    def numbers(self) -> dict[str, int]:
        layout = self.table.layout
        columns = {"trials": layout.trials, "reward": layout.reward}
        columns |= {"probability": layout.probability} if self.decisions else {}
        return {role: at for role, at in columns.items() if at is not None}

    @property
    def sql(self) -> str:
        """Every row's cells, as text and as values."""
        table = self.table
        counts: Literal["count", "click"] = "count" if "trials" in self.numbers else "click"
        values = {"trials": "1"} | {
            role: number_sql(
                f"c{at}", table.types[at], self.decimal, "chance" if role == "probability" else counts
            )
            for role, at in self.numbers.items()
        }
        if self.blank_is_zero:
            values["reward"] = (
                f"CASE WHEN {_blank(f'c{table.layout.reward}')} THEN 0 ELSE {values['reward']} END"
            )
        arm = f"c{table.layout.arm}::VARCHAR"
        if table.types[table.layout.arm] in ("FLOAT", "DOUBLE"):  # pandas, given ids with a gap among them
            arm = rf"regexp_replace({arm}, '\.0$', '')"
        cells = [
            f"{self.times.sql} AS time, {time_text(table)} AS time_text, coalesce({arm}, '') AS arm",
            *(f"{value} AS {role}" for role, value in values.items()),
            *(f"c{at}::VARCHAR AS {role}_text" for role, at in self.numbers.items()),
            f"hash(c{table.layout.names.index('among')}) AS pool"
            if "among" in table.layout.names
            else "0 AS pool",
            "spare IS NOT NULL AND trim(spare) <> '' AS too_long",
        ]
        return f"(SELECT {', '.join(cells)} FROM source)"

    def _rules(self) -> list[tuple[str, str]]:
        """What a usable row satisfies, each with the reason to give where it does not."""
        rules = [
            ("NOT too_long", "more cells than the header has (a comma in a number or name without quotes?)"),
            (f"time {self.times.plausible}", BAD_TIME),
        ]
        if "trials" in self.numbers:
            rules += [
                ("trials < 1e15", "the trials are blank or not a number"),
                ("trials >= 0", "the trials are negative"),
                ("trials = floor(trials)", "the trials are fractional, not a whole number"),
            ]
        rules += [
            ("reward < 'infinity'::DOUBLE", "the reward is not a number"),
            ("reward >= 0", "the reward is negative"),
            ("reward <= trials", TOO_MUCH),
        ]
        if self.decisions:
            rules += [
                ("probability > 0 AND probability <= 1", "the probability is not above 0 and at most 1")
            ]
        return rules

    @property
    def usable(self) -> str:
        """Arms are left out of this: there are few, so they are checked once each, after grouping."""
        return " AND ".join(condition for condition, _ in self._rules())

    @property
    def written(self) -> dict[str, int]:
        """The columns whose numbers come as text."""
        return {role: at for role, at in self.numbers.items() if not is_numeric(self.table.types[at])}

    @property
    def doubtful(self) -> str:
        return " OR ".join(doubtful_sql(f"{role}_text", role) for role in self.written) or "false"

    def set_aside(self, nameless: list[str], arms: list[str] | None) -> tuple[list[SetAside], list[str]]:
        """Why rows are unusable or have `nameless` arm cells, and some times that could not be read.

        With `arms`, rows of any other arm are passed over.
        """
        texts = ["time_text", "arm", *(f"{role}_text" for role in self.numbers)]
        rules = [(f"NOT coalesce({condition}, false)", reason) for condition, reason in self._rules()]
        is_total = (f"regexp_full_match(trim({cell}), {literal(TOTAL)})" for cell in ("time_text", "arm"))
        sums = [cell for cell in nameless if arm_name(cell)]
        reasons = [
            (" AND ".join(map(_blank, texts)), ""),
            (" OR ".join([*is_total, _among("arm", sums)]), TOTAL_ROW),
            (
                f"trim(arm) = {literal(self.table.layout.names[self.table.layout.arm])}",
                "a repeat of the header",
            ),
            rules[0],
            (f"{_blank('time_text')} AND time IS NULL", "the time is blank"),
            rules[1],
            (_among("arm", nameless), "the arm is blank"),
            (f"{_blank('reward_text')} AND reward IS NULL AND trials IS NOT NULL", NO_REWARD),
            *rules[2:],
        ]
        cases = " ".join(f"WHEN {condition} THEN {literal(reason)}" for condition, reason in reasons)
        example = ", ".join(f"coalesce(left({text}, 40), '')" for text in texts[not self.table.layout.time :])
        found = self.table.select(f"""
            SELECT CASE {cases} END AS reason, count(*) AS rows, min(place, {PLACES_SHOWN}) AS places,
                coalesce(sum(trials) FILTER (abs(trials) < 1e15), 0)::DOUBLE AS trials,
                coalesce(sum(reward) FILTER (abs(reward) < 1e15), 0) AS reward,
                arg_min(concat_ws(' | ', {example}), place) AS example,
                arg_min(coalesce(time_text, ''), place, 50) AS times
            FROM (SELECT row_number() OVER () AS place, * FROM {self.sql})
            WHERE {_among("arm", nameless)}
                OR NOT coalesce({self.usable}, false) AND {"true" if arms is None else _among("arm", arms)}
            GROUP BY 1 HAVING reason <> '' ORDER BY min(place)
        """)
        groups = [dict(zip(found, values, strict=True)) for values in zip(*found.values(), strict=True)]
        lines = iter(self.table.places([int(place) for group in groups for place in group["places"]]))
        return [
            SetAside(
                self.table.name,
                group["reason"],
                int(group["rows"]),
                float(group["trials"]),
                float(group["reward"]),
                self.table.unit,
                tuple(next(lines) for _ in group["places"]),
                repr(group["example"]),
            )
            for group in groups
        ], [time for group in groups if group["reason"] == BAD_TIME for time in group["times"]]

    def totals(self, slot: str, limit: int) -> Columns:
        """Sums by slot of time and arm cell, in order. Unusable rows have the slot -1."""
        trials = "sum(trials)" if "trials" in self.numbers else "count(*)"
        found = self.table.select(f"""
            SELECT CASE WHEN {self.usable} THEN {slot} ELSE -1 END AS slot, arm, count(*) AS rows,
                coalesce({trials}, 0)::DOUBLE AS trials, coalesce(sum(reward), 0) AS reward,
                coalesce(bool_or({self.doubtful}), false) AS doubtful
            FROM {self.sql} GROUP BY 1, 2 LIMIT {limit}
        """)
        order = np.lexsort((found["arm"], found["slot"]))
        return {name: np.asarray(values)[order] for name, values in found.items()}


def _blank(cell: str) -> str:
    """Empty, a dash, or a database's word for nothing."""
    return f"coalesce(trim({cell}::VARCHAR, {literal(BLANKS + '-–—')}), '') IN ('', 'NULL', '\\N')"


def _among(cell: str, values: list[str]) -> str:
    return f"{cell} IN ({', '.join(map(literal, values))})" if values else "false"
