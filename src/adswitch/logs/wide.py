"""Tables in which each arm has columns of its own."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from adswitch.logs.engine import literal
from adswitch.logs.header import USUAL, Found, plain
from adswitch.logs.log import pick_arms
from adswitch.logs.numbers import are_flags
from adswitch.logs.table import Cell, Table

type Sides = dict[str, dict[str, int]]  # for each arm, the column of each role

BREAK = r"(?:[\W_]+|(?<=[a-z])(?=[A-Z]))"
NO_ARM = r"(?i)$|Unnamed|(grand )?total$|all$|sum$|diff|delta|change$|(up)?lift|.*%\W*$|p.?val"


def find_sides(
    table: Table, found: Found, used: Collection[int], options: Mapping[str, Any], own_arm: str
) -> Sides:
    free = {name: at for at, name in enumerate(table.names) if at not in used and not re.match(NO_ARM, name)}
    if found["event"]:
        sides = {} if own_arm or found["trials"] else _turned(table, free, found["time"] + found["event"])
    elif not all(plain(table.names[at]).startswith("total") for at in found["reward"]):
        sides = {}
    elif len(sides := _named(free)) < 2 and not found["reward"]:
        sides = _flags(table, free, options)
    return sides if len(sides) > 1 else {}


def _named(free: Mapping[str, int]) -> Sides:
    """Columns such as "A views" and "A clicks"."""
    sides: Sides = {}
    for name, at in free.items():
        for form in (rf"(?P<arm>.+?){BREAK}(?P<word>[^\W_]+)", rf"(?P<word>[^\W_]+){BREAK}(?P<arm>.+?)"):
            parts = re.fullmatch(form + r"\W*", name)
            for role in ("trials", "reward"):
                if (
                    parts
                    and plain(parts["word"]) in USUAL[role].split()
                    and not re.match(NO_ARM, parts["arm"])
                ):
                    sides.setdefault(parts["arm"], {}).setdefault(role, at)
    most = max((len(columns) for columns in sides.values() if "reward" in columns), default=0)
    return {arm: columns for arm, columns in sides.items() if "reward" in columns and len(columns) == most}


def _flags(table: Table, free: Mapping[str, int], options: Mapping[str, Any]) -> Sides:
    """A column of 0 and 1 for each arm."""
    names = [name for name, at in free.items() if are_flags(table.sample[at])]
    # Two such columns may as well be an arm and a reward, and so may a few among others.
    stems = {re.sub(r"(?i)\d+|\b[a-z]\b|_[a-z]$|control|treatment|test|variant", "", name) for name in names}
    if options.get("arms") is not None and len(free) > 1:
        names = pick_arms(options["arms"], list(free))
    elif not (len(stems) == 1 or 2 < len(names) == len(free)):
        return {}
    return {name: {"reward": free[name]} for name in names}


def _turned(table: Table, free: Mapping[str, int], rows_named_by: Sequence[int]) -> Sides:
    """A column for each arm, with a row for its views and one for its clicks."""
    rows = list(filter(any, zip(*(table.sample[at] for at in rows_named_by), strict=True)))
    counts = {name: at for name, at in free.items() if sum(x[:1].isdigit() for x in table.sample[at]) > 1}
    return {name: {"trials": at} for name, at in counts.items()} if len(set(rows)) == len(rows) else {}


def stacked(arms: Mapping[str, Mapping[str, Cell]]) -> dict[str, Cell]:
    """The cells of a row for each arm."""
    listed = ", ".join(map(literal, arms))
    cells = {"arm": Cell(f"unnest([{listed}]::ENUM({listed})[])", "ENUM")}
    for role in next(iter(arms.values())):
        own = [each[role] for each in arms.values()]
        kind = "VARCHAR" if len({cell.type for cell in own}) > 1 else own[0].type
        cells[role] = Cell(f"unnest([{', '.join(f'({cell.sql})::{kind}' for cell in own)}])", kind)
    return cells
