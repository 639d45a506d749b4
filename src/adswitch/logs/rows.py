"""The rows of one table as times, arms and numbers: those that can be used, and why the others cannot."""

from collections.abc import Collection, Mapping

from adswitch.logs.engine import among, literal
from adswitch.logs.log import SetAside
from adswitch.logs.names import TOTAL, TOTAL_ROW
from adswitch.logs.numbers import Kind, label_sql, number_sql
from adswitch.logs.shapes import Shape
from adswitch.logs.table import Cell, Table
from adswitch.logs.times import read_times, time_text
from adswitch.stats.amounts import LARGEST_AMOUNT

PLACES_SHOWN = 5
NO_REWARD = "the reward is blank"
BLANK_TIME, NO_DATE = "the time is blank", "the time is not a date that can be read"
TOO_MUCH = "more reward than trials (a trial earns at most 1; name a column of money with --amount)"
TOO_LONG = "more cells than the header has (a comma in a number or name without quotes?)"
POSSIBLE = "probability > 0 AND probability <= 1"
BLANKS = " \t\u00a0\u200b\ufeff-–—"


class Rows(Shape):
    """A shape's cells as values. With `decisions`, each row must also have a probability."""

    decimal = "."
    blank_is_zero = False

    def __init__(self, table: Table, own_arm: str, decisions: bool) -> None:
        super().__init__(table, own_arm)
        if decisions and "probability" not in self.cells:
            raise ValueError("it has no column of probabilities; if it has, name that with --probability")
        self.times = read_times(table, self.found["time"])
        self.numbers = [role for role in ("trials", "reward", "probability") if role in self.cells]
        # pandas makes floats of ids with a gap among them.
        arm = label_sql("arm_cell") if self.cells["arm"].type in ("FLOAT", "DOUBLE") else "arm_cell::VARCHAR"
        self.arm = f"coalesce({arm}, '')"
        self.rules = self._rules(decisions)
        # Arms and hours are left out of this: there are few, so each is checked once, after grouping.
        self.usable = " AND ".join(self.rules.values())

    def sql(self, micros: str | None = None, distinct: bool = False) -> str:
        """Every row's cells, as text and as values. `micros` takes the place of the times' own.

        With `distinct`, equal rows of flags come once, with their number of `copies`.
        """
        source = f"(SELECT place, spare, {self.flags}, count(*) AS copies FROM raw GROUP BY ALL)"
        cells = dict.fromkeys(("visitor", "pool", "test"), Cell("0", "")) | self.cells
        values = {"trials": "1"}
        for role in self.numbers:
            kind: Kind = "chance" if role == "probability" else "count" if self.totalled else "click"
            values[role] = number_sql(f"{role}_cell", cells[role].type, self.decimal, kind)
        if self.blank_is_zero or self.amounts:
            known = f"coalesce({values['reward']}, CASE WHEN {_blank('reward_cell')} THEN 0 END)"
            values["reward"] = f"CASE WHEN reward_cell IS NULL THEN 0 ELSE {known} END"
        if "misses" in cells:
            values["trials"] += f" + coalesce({values['reward']}, 0)"
        return f"""(
            SELECT *, {self.arm} AS arm, {", ".join(f"{sql} AS {role}" for role, sql in values.items())}
            FROM (
                SELECT place, {"copies," * distinct} {micros or self.times.micros} AS time,
                    {self.times.hour} AS hour, {time_text(self.table, self.found["time"])} AS time_cell,
                    spare IS NOT NULL AND trim(spare) <> '' AS too_long, {self.subtotals} AS subtotal,
                    {", ".join(f"{sql} AS {role}_cell" for role, (sql, _) in cells.items())}
                FROM {source if distinct else "raw"}
            )
        )"""

    def _rules(self, decisions: bool) -> dict[str, str]:
        """What a usable row satisfies, by the reason to give where it does not."""
        rules = {TOO_LONG: "NOT too_long", NO_DATE: f"(hour IS NOT NULL OR time {self.times.plausible})"}
        if "trials" in self.numbers:
            rules["the trials are blank or not a number"] = "trials < 1e15"
            rules["the trials are negative"] = "trials >= 0"
            rules["the trials are fractional, not a whole number"] = "trials = floor(trials)"
        rules["the reward is not a number"] = f"reward <= {LARGEST_AMOUNT}"
        rules["the reward is negative"] = "reward >= 0"
        rules[TOTAL_ROW] = "NOT subtotal"
        if not (self.events or self.amounts):
            rules[TOO_MUCH] = "reward <= trials"
        if decisions:
            rules["the probability is not above 0 and at most 1"] = POSSIBLE
        return rules

    def explain(self, nameless: Mapping[str, str], hours: Collection[str], wanted: str) -> list[SetAside]:
        """Why rows are unusable, have `hours` that cannot be read, or have arm cells that are `nameless`.

        `nameless` has the reason for each such cell. Any other row must meet the condition `wanted`.
        """
        cells = ["time_cell"] * bool(self.found["time"]) + ["arm", *(f"{x}_cell" for x in self.numbers)]
        own = [cell for cell in cells if cell != "arm" or self.found["arm"]]
        broken = {why: f"NOT coalesce({rule}, false)" for why, rule in self.rules.items()}
        of_arms = {
            why: among("arm", [c for c in nameless if nameless[c] == why]) for why in nameless.values()
        }
        reasons = [
            ("", " AND ".join(map(_blank, own[:2] if self.events else own))),
            ("", f"trials = 0 AND reward = 0 AND {self.events}"),
            (TOTAL_ROW, f"subtotal OR regexp_full_match(trim(time_cell), {literal(TOTAL)})"),
            (TOTAL_ROW, of_arms.get(TOTAL_ROW, "false")),
            ("a repeat of the header", among("trim(arm)", [self.columns["arm"]])),
            (TOO_LONG, "too_long"),
            (BLANK_TIME, f"{_blank('time_cell')} AND {bool(self.found['time'])}"),
            (NO_DATE, f"{broken[NO_DATE]} OR {among('hour', hours)}"),
            *of_arms.items(),
            (NO_REWARD, f"{_blank('reward_cell')} AND reward IS NULL AND trials IS NOT NULL"),
            *broken.items(),
        ]
        cases = " ".join(f"WHEN {condition} THEN {literal(why)}" for why, condition in reasons)
        example = ", ".join(f"coalesce(left({cell}::VARCHAR, 40), '')" for cell in cells)
        query = f"""
            SELECT CASE {cases} END AS reason, count(*) AS rows,
                coalesce(sum(trials) FILTER (abs(trials) < 1e15), 0)::DOUBLE AS trials,
                coalesce(sum(reward) FILTER (abs(reward) < 1e15), 0) AS reward,
                min(place, {PLACES_SHOWN}) AS places, arg_min(concat_ws(' | ', {example}), place) AS example
            FROM {self.sql()}
            WHERE {among("arm", nameless)}
                OR (NOT coalesce({self.usable}, false) OR {among("hour", hours)}) AND {wanted}
            GROUP BY 1 HAVING reason <> '' ORDER BY min(place)
        """
        table, found = self.table, self.table.select(query, placed=True)
        lines = table.lines({int(place) for places in found["places"] for place in places})
        groups = zip(*(column.tolist() for column in found.values()), strict=True)
        return [
            SetAside(
                table.name, why, rows, trials, reward, table.unit, tuple(lines[x] for x in at), repr(text)
            )
            for why, rows, trials, reward, at, text in groups
        ]


def _blank(cell: str) -> str:
    """Empty, a dash, or a database's word for nothing."""
    return f"coalesce(trim({cell}::VARCHAR, {literal(BLANKS)}), '') IN ('', 'NULL', '\\N')"
