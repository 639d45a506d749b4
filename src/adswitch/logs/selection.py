"""Rows that must not be added up: those of several experiments or goals, and subtotals."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from adswitch.logs.engine import Columns, literal
from adswitch.logs.events import event_column
from adswitch.logs.header import match, plain, position
from adswitch.logs.numbers import label_sql
from adswitch.logs.table import Table

ANY = "*"
SUBTOTAL = r"(?i)\(?(all( \w+)?|overall|sum|(sub)?total)\)?"


def keep_wanted(table: Table, options: Mapping[str, Any]) -> None:
    """Apply --where. A reward with neither that cell nor an arm stays, since it may be any experiment's."""
    if not (where := options.get("where")):
        return
    event = event_column(table, list(map(plain, table.names)), options)
    arm = "".join(f", c{at}" for at in match(table.names, options, event)["arm"])
    for name, value in where.items():
        at = position(name, table.names, "where")
        if value != ANY:
            fits = f"lower({label_sql(f'c{at}')}) = lower({label_sql(literal(str(value)))})"
            table.refine(f"WHERE {fits} OR (trim(concat(c{at}{arm})) = '' AND {bool(event)})")
            if not table.select(f"SELECT 1 AS found FROM raw WHERE {fits} LIMIT 1")["found"].size:
                raise ValueError(f"no row has {value!r} as its {table.names[at]!r} (--where)")


def refuse_several_tests(totals: Columns, column: str) -> None:
    """Their arms never met, though they may share names such as "control"."""
    usable = (totals["slot"] >= 0) & (totals["trials"] > 0)
    pairs = set(zip(totals["test"][usable].tolist(), totals["arm"][usable].tolist(), strict=True))
    arms = Counter(test.strip() for test, arm in pairs if arm and test)
    if len(tests := sorted(test for test in arms if arms[test] > 1)) > 1:
        raise ValueError(
            f"it holds several tests, since {column!r} is {' or '.join(map(repr, tests[:20]))}. "
            f"Choose one, as in --where {f'{column}={tests[0]}'!r}, "
            f"or read them as one with --where {f'{column}={ANY}'!r}"
        )


def subtotals_sql(table: Table, trials: int, used: Collection[int]) -> str:
    """Tells the rows that say "All" or "Total" in a breakdown, if they hold what its other rows do."""
    counts, marks = [int(re.sub(r"[.,]0$|[^0-9]", "", cell[:30]) or 0) for cell in table.sample[trials]], []
    for at, cells in enumerate(table.sample):
        for word in () if at in used else set(filter(re.compile(SUBTOTAL).fullmatch, cells)):
            whole = sum(count for count, cell in zip(counts, cells, strict=True) if cell == word)
            parts = sum(count for count, cell in zip(counts, cells, strict=True) if cell not in (word, ""))
            if min(abs(whole - parts), abs(whole - 2 * parts)) < parts / 100:  # Twice, with a grand total.
                marks.append(f"coalesce(trim(c{at}::VARCHAR) = {literal(word)}, false)")
    return " OR ".join(marks) or "false"
