"""Undo what a report does for the eye: labels that are written once, and tables on their side."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import Any

from adswitch.logs.counts import TALLY
from adswitch.logs.header import match
from adswitch.logs.table import SAMPLE, Table
from adswitch.logs.text import tabulated
from adswitch.logs.wide import DERIVED


def fill_labels(table: Table, options: Mapping[str, Any]) -> None:
    """A pivot table writes a date, a test or an arm only on the first row of its group."""
    found, outer = match(table.names, options), []
    if found["visitor"] or not found["trials"]:
        return
    for at, (labels, inner) in enumerate(pairwise(table.sample[: min(found["trials"] + found["reward"])])):
        rows = [(bool(label), own) for label, own in zip(labels, inner, strict=True) if own]
        groups = list(accumulate(int(written) for written, _ in rows))
        members = {(group, own) for group, (_, own) in zip(groups, rows, strict=True)}
        if rows and groups[0] and 2 * groups[-1] <= len(rows) == len(members):
            outer.append(at)
        elif any(labels):
            break
    for at in outer:
        written = f"CASE WHEN trim(c{at}::VARCHAR) <> '' THEN c{at} END"
        above = f"last_value({written} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)"
        is_member = f"trim(c{outer[-1] + 1}::VARCHAR) <> ''"
        table.refine(f"SELECT * REPLACE (CASE WHEN {is_member} THEN {above} ELSE c{at} END AS c{at})")
        table.remarks.append(f"A blank {table.names[at]!r} is read as the one above it.")


def upright(table: Table, options: Mapping[str, Any]) -> Table:
    """A table with a column for each arm, and rows for the visitors and the conversions, is turned."""
    if (at := _figures_column(table, options)) is None:
        return table
    beside = {name: column for column, name in enumerate(table.names) if column > at and name}
    arms = [name for name in beside if options.get("arms") or not re.fullmatch(DERIVED, name)]
    figures = [*filter(None, dict.fromkeys(table.sample[at]))]
    cells: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for row in zip(*table.sample, strict=True):
        for arm in arms:
            cells[*row[:at], arm][row[at]] = row[beside[arm]]
    rows = ([*labels, *(own.get(figure, "") for figure in figures)] for labels, own in cells.items())
    turned = tabulated(table.engine, table.name, [*table.names[:at], "arm", *figures], rows, skip=-1)
    turned.encoding, turned.decimal, turned.unit = table.encoding, table.decimal, "arm"
    turned.remarks = [
        f"The column {name!r} is not taken for an arm (--arms can bring it back)."
        for name in beside
        if name not in arms
    ]
    return turned if arms else table


def _figures_column(table: Table, options: Mapping[str, Any]) -> int | None:
    """The column that says which figure each row holds. A breakdown, such as a date, may come before it."""
    if len(table.sample[0]) == SAMPLE or match(table.names, options)["reward"]:
        return None
    for at, figures in enumerate(table.sample[:3]):
        rows = [row for row in zip(*table.sample[: at + 1], strict=True) if row[-1]]
        has_values = any(re.fullmatch(TALLY, name.lower()) for name in table.names[at + 1 :])
        if at and (has_values or match(table.names[:at], options)["arm"]):
            return None
        if len(set(rows)) == len(rows) and all(map(match(figures, options).get, ("trials", "reward"))):
            return at
    return None
