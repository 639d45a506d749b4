"""Which column plays each part: the one that its name points to, if its cells agree."""

import re
from collections.abc import Collection, Sequence

from adswitch.logs.counts import RATE, settle_trials
from adswitch.logs.dates import is_date
from adswitch.logs.events import event_column
from adswitch.logs.header import Found, match, position, used
from adswitch.logs.numbers import are_flags
from adswitch.logs.options import NONE
from adswitch.logs.table import Table

# In one file these may be the arm. Files of one arm each have them as a breakdown.
PERHAPS_ARM = "segment condition bucket cohort experiment subject subjectline adsetname campaignname campaign"
MOST_TESTS = 100  # in the sample; a column with more is taken for the rows' ids


def find_roles(table: Table, context: Collection[int], own_arm: str) -> Found:
    """Beside those of `USUAL`, the roles are "event", "outcome" (of all that a row counts) and "misses"."""
    keys, options = ["" if at in context else key for at, key in enumerate(table.keys)], table.options
    event = event_column(table, keys)
    found = table.match([*context, *event]) | {"event": event, "outcome": (), "misses": ()}
    if event and not found["trials"] and options.get("trials") != NONE:  # --trials may have named an event.
        found["trials"] = match(keys, {}, used(found))["trials"]
    for at in () if options.get("arm") else found["arm"]:  # An arm that is an object has a key that names it.
        own = (keys[at] + key for key in ("name", "key", "id") if table.holds_objects(at))
        found["arm"] = next(((keys.index(key),) for key in own if key in keys), (at,))
    if not (found["arm"] or own_arm or options.get("arm")):
        found["arm"] = tuple(keys.index(name) for name in PERHAPS_ARM.split() if name in keys)[:1]
    chosen = {*found["arm"], *(position(name, table.names, "where") for name in options.get("where") or ())}
    for at in found["test"]:
        if at in chosen or are_flags(table.sample[at]) or len(set(table.sample[at])) > MOST_TESTS:
            found["test"] = ()
    if not options.get("time") or found["time"][1:]:
        _settle_time(found, table, keys, bool(options.get("time")))
    settle_trials(found, table, keys)
    _check(found, table.names)
    return found | {"context": tuple(context)}


def _settle_time(found: Found, table: Table, keys: Sequence[str], named: bool) -> None:
    def holds_dates(at: int) -> bool:
        return sum(map(is_date, cells := [cell for cell in table.sample[at] if cell][:9])) > len(cells) / 2

    def small_numbers(at: int) -> list[float]:
        """They may be the hour of the day, or the time on the page."""
        cells = [cell for cell in table.sample[at] if re.fullmatch(r"[0-9]{1,4}([.,][0-9]+)?", cell)]
        doubtful = re.search("time|hour", keys[at]) and len(cells) > len(table.sample[at]) / 2
        return [float(cell.replace(",", ".")) for cell in cells] if doubtful else []

    if found["time"][1:] and holds_dates(found["time"][-1]):  # Beside "date", "time" has the date too.
        found["time"] = found["time"][-1:]
    values = small_numbers(found["time"][-1]) if found["time"] else []
    if not named and (values or not found["time"]):
        dated = (at for at in range(len(keys)) if keys[at] and at not in used(found) and holds_dates(at))
        found["time"] = found["time"][:-1] or tuple(dated)[:1] or found["time"] * _are_steps(values)


def _are_steps(values: list[float]) -> bool:
    """Steps come in order, or are whole numbers with an even spread. Durations bunch."""
    if (ranked := sorted(values)) in (values, values[::-1]):
        return True
    middle_half = ranked[len(ranked) * 3 // 4] - ranked[len(ranked) // 4]
    bunched = len(set(values)) > 30 and 3 * middle_half < ranked[-1] - ranked[0]
    return all(map(float.is_integer, values)) and not bunched


def _check(found: Found, names: Sequence[str]) -> None:
    for at in (columns := used(found)):
        if names.count(names[at]) > 1:
            raise ValueError(f"two columns are named {names[at]!r}: rename one")
        if columns.count(at) > 1:
            raise ValueError(f"the column {names[at]!r} is named by two options")
        # A rate would pass for a total, being small enough, and be divided by the trials once more.
        if at in found["reward"] and found["trials"] and re.search(RATE, names[at]):
            raise ValueError(
                f"the column {names[at]!r} looks like a rate, but --reward needs each row's total, such as "
                f"clicks: name that column, or add one that multiplies it by {names[found['trials'][0]]!r}"
            )
