"""Which column plays each part: the one that its name points to, if its cells agree."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from adswitch.logs.dates import is_date
from adswitch.logs.events import event_column
from adswitch.logs.header import Found, match, plain, refusal
from adswitch.logs.numbers import are_flags
from adswitch.logs.options import NO_TIME
from adswitch.logs.table import Table

# In one file these may be the arm. Files of one arm each have them as a breakdown.
PERHAPS_ARM = "segment condition bucket cohort experiment subject subjectline adsetname campaignname campaign"
RATE = r"(?i)(?<![a-z])(ctr|cvr|rate)(?![a-z])|%"
SHARE = r"[0-9][.,][0-9]|%"
MOST_EXPERIMENTS = 100  # in the sample; a column with more is taken for the rows' ids


def find_roles(table: Table, options: Mapping[str, Any], context: Collection[int], own_arm: str) -> Found:
    """Beside the roles in `USUAL`, these are "event" and "context"."""
    keys = ["" if at in context else plain(name) for at, name in enumerate(table.names)]
    event = event_column(table, keys, options)
    found = match(table.names, options, [*context, *event]) | {"event": event, "context": tuple(context)}
    for option in ("amount", "time", "arm", "probability", *["trials", "reward"] * (not event)):
        wanted = options.get(option)
        if wanted and not found.get(option, found["reward"]) and (option, wanted) != ("time", NO_TIME):
            raise refusal(f"no column is named {wanted!r} (--{option})", table.names)
    if not (found["arm"] or own_arm):
        found["arm"] = _first(PERHAPS_ARM, keys)
    if any(at in found["arm"] or len(set(table.sample[at])) > MOST_EXPERIMENTS for at in found["experiment"]):
        found["experiment"] = ()
    _settle_time(found, table, keys, bool(options.get("time")))
    _settle_trials(found, table, keys, bool(options.get("trials")))
    _check(found, table.names)
    return found


def used(found: Found) -> list[int]:
    return [*positions for positions in found.values()]


def counts_outcomes(table: Table, found: Found) -> bool:
    """Whether one row counts those who converted, and another row those who did not."""
    if not (found["trials"] and found["reward"] and are_flags(outcomes := table.sample[found["reward"][0]])):
        return False
    groups = [table.sample[at] for at in found["time"] + found["arm"]]
    for at, cells in enumerate(table.sample):  # A breakdown has a few values, unlike ids and shares.
        if at not in used(found) and len(set(cells)) <= len(cells) / 2 and not re.search(SHARE, cells[0]):
            groups.append(cells)
    rows = [row for row in zip(outcomes, *groups, strict=True) if row[0]]
    return len(set(rows)) == len(rows) > 1.25 * len({row[1:] for row in rows})


def _first(names: str, keys: Sequence[str]) -> tuple[int, ...]:
    return tuple(keys.index(name) for name in names.split() if name in keys)[:1]


def _settle_time(found: Found, table: Table, keys: Sequence[str], named: bool) -> None:
    def holds_dates(at: int) -> bool:
        return sum(map(is_date, cells := [cell for cell in table.sample[at] if cell][:9])) > len(cells) / 2

    def holds_durations(at: int) -> bool:
        """As in "time on the page": small fractions, in no order."""
        cells = table.sample[at]
        values = [float(x.replace(",", ".")) for x in cells if re.fullmatch(r"[0-9]{1,4}[.,][0-9]*[1-9]", x)]
        return len(values) > len(cells) / 2 and sorted(values) not in (values, values[::-1])

    if found["time"][1:] and holds_dates(found["time"][-1]):  # Beside "date", "time" has the date too.
        found["time"] = found["time"][-1:]
    if not named and all(map(holds_durations, found["time"])):
        found["time"] = tuple(at for at in range(len(keys)) if at not in used(found) and holds_dates(at))[:1]


def _settle_trials(found: Found, table: Table, keys: Sequence[str], named: bool) -> None:
    flags = [at for at in found["reward"] if are_flags(table.sample[at])]
    if any(re.match("metric|measure|variable", keys[at]) for at in found["event"]):
        found["trials"] = found["trials"] or _first("value metricvalue", keys)
    if flags or found["trials"] or found["event"]:
        found["misses"] = ()
    # With a row per user, a column of page views describes the user, who converts once or never.
    users = any("cli" not in keys[at] and len(table.sample[at]) > 50 for at in flags)
    about_them = found["visitor"] or any(
        re.search("pageviews|visits|sessions", keys[at]) for at in found["trials"]
    )
    if users and about_them and not (found["time"] or named or counts_outcomes(table, found)):
        found["trials"] = ()


def _check(found: Found, names: Sequence[str]) -> None:
    for at in (columns := used(found | {"context": ()})):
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
