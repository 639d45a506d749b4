"""Undo what a report does for the eye: labels that are written once, and tables on their side."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise, product

from adswitch.logs.dates import is_date
from adswitch.logs.header import match, plain
from adswitch.logs.numbers import are_flags
from adswitch.logs.roles import PERHAPS_ARM
from adswitch.logs.table import SAMPLE, Table
from adswitch.logs.text import tabulated
from adswitch.logs.wide import DERIVED

# A row with such an inner label sums up others, and belongs to no group.
SUMMARIES = ("", "total", "subtotal", "grand total", "all", "sum", "overall", "average", "mean")


def fill_labels(table: Table) -> None:
    """A pivot table writes a date, a test or an arm only on the first row of its group."""
    found = table.match()
    if found["visitor"] or not found["trials"]:
        return
    columns = enumerate(pairwise(table.sample[: min(found["trials"] + found["reward"])]))
    outer = [at for at, (labels, inner) in columns if _head_groups(labels, inner, at in found["time"])]
    for at in outer:
        written = f"CASE WHEN trim(c{at}::VARCHAR) <> '' THEN c{at} END"
        above = f"last_value({written} IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING)"
        is_member = f"lower(trim(c{outer[-1] + 1}::VARCHAR)) NOT IN {SUMMARIES}"
        table.refine(f"SELECT * REPLACE (CASE WHEN {is_member} THEN {above} ELSE c{at} END AS c{at})")
        table.remarks.append(f"A blank {table.names[at]!r} is read as the one above it.")


def _head_groups(labels: Sequence[str], inner: Sequence[str], are_times: bool) -> bool:
    """Whether each label opens a group of rows, within which no `inner` label comes twice."""
    rows = [(label, own) for label, own in zip(labels, inner, strict=True) if own]
    written = [label for label, _ in rows if label]
    groups = accumulate(int(bool(label)) for label, _ in rows)
    members = {(group, own) for group, (_, own) in zip(groups, rows, strict=True) if group}
    # A few labels may be blank for traffic outside the test, but that has a time too.
    is_sparse = 2 * len(written) <= len(rows) or (are_times and len(set(written)) == len(written) < len(rows))
    return is_sparse and len(members) == len(rows) > 0


def upright(table: Table) -> Table:
    """A table with a column for each arm, and rows for the visitors and the conversions, is turned."""
    if not (heads := _row_heads(table)):
        return table
    *breakdown, figure = heads
    beside = {name: at for at, name in enumerate(table.names) if at > max(heads) and name}
    arms = [name for name in beside if table.options.get("arms") or not re.fullmatch(DERIVED, name)]
    figures = {_loosely(name): name for name in table.sample[figure] if name}
    cells: dict[tuple[str, ...], dict[object, str]] = defaultdict(dict)
    for row, arm in product(zip(*table.sample, strict=True), arms):
        cells[*(row[at] for at in breakdown), arm][_loosely(row[figure])] = row[beside[arm]]
    names = [*(table.names[at] for at in breakdown), "arm", *figures.values()]
    rows = ([*labels, *(own.get(name, "") for name in figures)] for labels, own in cells.items())
    turned = tabulated(table.engine, table.name, names, rows, skip=-1)
    turned.encoding, turned.decimal, turned.unit = table.encoding, table.decimal, "arm"
    for name in (name for name in beside if name not in arms):
        turned.remarks.append(f"The column {name!r} is not taken for an arm (--arms can bring it back).")
    return turned if arms else table


def _loosely(figure: str) -> tuple[str, bool]:
    return plain(figure), "%" in figure  # "Clicks %" is another figure than "Clicks".


def _row_heads(table: Table) -> list[int]:
    """In a table on its side, the columns of any breakdown, and last the one that names each row's figure."""
    found = table.match()
    if len(table.sample[0]) == SAMPLE or found["trials"]:
        return []
    for at, figures in enumerate(table.sample[:3]):
        heads = [*(own for own in sorted({*range(at), *found["time"]} - {at}) if table.names[own]), at]
        rows = [row for row in zip(*(table.sample[own] for own in heads), strict=True) if row[-1]]
        if found["reward"]:  # Its rows may be the outcomes.
            fits = at in found["reward"] and len(rows) in (2, 3) and are_flags(figures, but_for=1 / 3)
        else:
            fits = all(map(match(figures, table.options).get, ("trials", "reward")))
        if fits and len(set(rows)) == len(rows) and _are_arms(table, heads):
            return heads
    return []


def _are_arms(table: Table, heads: Sequence[int]) -> bool:
    """Whether the columns after these can be arms, and are not the values of a row per metric."""
    before = [table.names[at] for at in heads[:-1]]
    if match(before, table.options)["arm"] or {*map(plain, before)} & {*PERHAPS_ARM.split()}:
        return False
    after = [at for at in range(max(heads) + 1, len(table.names)) if table.names[at]][:2]
    return len(after) == 2 and all(
        any(cell[:1].isdigit() for cell in table.sample[at])
        and not ("value" in table.names[at].lower() or is_date(table.names[at]))
        for at in after
    )
