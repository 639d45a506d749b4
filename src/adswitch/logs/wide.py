"""Tables in which each arm has columns of its own."""

import re
from collections import defaultdict
from collections.abc import Mapping

from adswitch.logs.engine import literal
from adswitch.logs.header import Found, match, used
from adswitch.logs.log import pick_arms
from adswitch.logs.numbers import are_flags
from adswitch.logs.table import Cell, Table

type Sides = dict[str, dict[str, int]]  # for each arm, the column of each role

DERIVED = (
    r"(?i)(grand )?total|all|both|sum|combined|overall|average|Δ.*|\w+ (-|−|vs\.?) \w{1,9}|p.?value|"
    r"\W*((abs|rel)\w*\W*)?(diff(erence)?|change|(up)?lift)\W*"
)


def find_sides(table: Table, found: Found) -> Sides:
    if found["arm"] or found["event"] or not all("total" in table.keys[at] for at in found["reward"]):
        return {}
    taken, options = used(found), table.options
    free = {
        name: at for at, name in enumerate(table.names) if at not in taken and not re.match("$|Unnamed", name)
    }
    sides = _named(table, free)
    if len(sides) < 2 and not (found["reward"] or options.get("reward") or options.get("amount")):
        sides = _flags(table, free)
    return sides if len(sides) > 1 else {}


def _named(table: Table, free: Mapping[str, int]) -> Sides:
    """Columns such as "A views" and "A clicks". Either end of a name may be the arm's."""
    rests: dict[str, dict[str, int]] = defaultdict(dict)
    for name, at in free.items():
        for gap in re.finditer(r"[\W_]+|(?<=[a-z])(?=[A-Z])", bare := name[:200].rstrip(")]")):
            left, right = bare[: gap.start()], bare[gap.end() :]
            rests[left][right] = rests[right][left] = at
    sides: Sides = {}
    for arm, columns in rests.items():
        if (
            arm
            and not re.fullmatch(DERIVED, arm)
            and (found := match(list(columns), table.options))["reward"]
        ):
            own = {role: [*columns.values()][at] for role in ("trials", "reward") for at in found[role]}
            if own not in sides.values():
                sides[arm] = own
    return {arm: own for arm, own in sides.items() if len(own) == max(map(len, sides.values()))}


def _flags(table: Table, free: Mapping[str, int]) -> Sides:
    """A column of 0 and 1 for each arm."""
    names = [name for name, at in free.items() if are_flags(table.sample[at])]
    # Two such columns may as well be an arm and a reward, and so may a few among others.
    stems = {re.sub(r"(?i)\d+|\b[a-z]\b|_[a-z]$|control|treatment|test|variant", "", name) for name in names}
    if table.options.get("arms") is not None and len(free) > 1:
        names = pick_arms(table.options["arms"], list(free))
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
