"""Tables in which each arm has columns of its own."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from adswitch.logs.engine import literal
from adswitch.logs.header import Found, match, plain
from adswitch.logs.log import pick_arms
from adswitch.logs.numbers import are_flags
from adswitch.logs.table import Cell, Table

type Sides = dict[str, dict[str, int]]  # for each arm, the column of each role

DERIVED = (
    r"(?i)(grand )?total|all|both|sum|combined|overall|average|mean|Δ.*|\w+ (-|−|vs\.?) \w{1,9}|p.?value|"
    r"\W*((abs|rel)\w*\W*)?(diff(erence)?|change|(up)?lift)\W*"
)


def find_sides(table: Table, found: Found, used: Collection[int], options: Mapping[str, Any]) -> Sides:
    if found["arm"] or found["event"] or not all("total" in plain(table.names[at]) for at in found["reward"]):
        return {}
    free = {
        name: at for at, name in enumerate(table.names) if at not in used and not re.match("$|Unnamed", name)
    }
    if len(sides := _named(free, options)) < 2 and not (
        found["reward"] or any(map(options.get, ("reward", "amount")))
    ):
        sides = _flags(table, free, options)
    return sides if len(sides) > 1 else {}


def _named(free: Mapping[str, int], options: Mapping[str, Any]) -> Sides:
    """Columns such as "A views" and "A clicks". Either end of a name may be the arm's."""
    rests: dict[str, dict[str, int]] = defaultdict(dict)
    for name, at in free.items():
        for gap in re.finditer(r"[\W_]+|(?<=[a-z])(?=[A-Z])", bare := name[:200].rstrip(")]")):
            left, right = bare[: gap.start()], bare[gap.end() :]
            rests[left][right] = rests[right][left] = at
    sides: Sides = {}
    for arm, columns in rests.items():
        if arm and not re.fullmatch(DERIVED, arm) and (found := match(list(columns), options))["reward"]:
            own = {role: [*columns.values()][at] for role in ("trials", "reward") for at in found[role]}
            if own not in sides.values():
                sides[arm] = own
    return {arm: own for arm, own in sides.items() if len(own) == max(map(len, sides.values()))}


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


def stacked(table: Table, sides: Sides) -> dict[str, Cell]:
    """The cells of a row for each arm."""
    listed = ", ".join(map(literal, sides))
    cells = {"arm": Cell(f"unnest([{listed}]::ENUM({listed})[])", "ENUM")}
    for role in next(iter(sides.values())):
        columns = [own[role] for own in sides.values()]
        kind = "VARCHAR" if len({table.types[at] for at in columns}) > 1 else table.types[columns[0]]
        cells[role] = Cell(f"unnest([{', '.join(f'c{at}::{kind}' for at in columns)}])", kind)
    return cells
