"""Pick the rows that --where asks for, and keep several experiments or goals from being added up."""

from collections import Counter

from adswitch.logs.engine import literal
from adswitch.logs.events import event_column
from adswitch.logs.header import position
from adswitch.logs.numbers import label_sql
from adswitch.logs.scan import Scan
from adswitch.logs.table import Table

ANY = "*"


def keep_wanted(table: Table) -> None:
    """Apply --where. A reward with neither that cell nor an arm stays, since it may be any experiment's."""
    if not (where := table.options.get("where")):
        return
    event = event_column(table, table.keys)
    arm = "".join(f", c{at}" for at in table.match(event)["arm"])
    for name, value in where.items():
        at = position(name, table.names, "where")
        if value != ANY:
            fits = f"lower({label_sql(f'c{at}')}) = lower({label_sql(literal(str(value)))})"
            table.refine(f"WHERE {fits} OR (trim(concat(c{at}{arm})) = '' AND {bool(event)})")
            if not table.values(f"SELECT 1 FROM raw WHERE {fits} LIMIT 1"):
                raise ValueError(f"no row has {value!r} as its {table.names[at]!r} (--where)")


def check_one_test(scan: Scan) -> None:
    """The arms of several tests never met, though they may share names such as "control"."""
    if "test" not in scan.cells:
        return
    totals, column = scan.totals, scan.table.names[scan.found["test"][0]]
    usable = (totals["slot"] >= 0) & (totals["trials"] > 0)
    pairs = set(zip(totals["test"][usable].tolist(), totals["arm"][usable].tolist(), strict=True))
    arms = Counter(test.strip() for test, arm in pairs if arm and test)
    if len(tests := sorted(test for test in arms if arms[test] > 1)) > 1:
        raise ValueError(
            f"it holds several tests, since {column!r} is {' or '.join(map(repr, tests[:20]))}. "
            f"Choose one, as in --where {f'{column}={tests[0]}'!r}, "
            f"or read them as one with --where {f'{column}={ANY}'!r}"
        )
