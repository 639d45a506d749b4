"""Refuse a log whose columns cannot be what they were taken for."""

import re
from collections.abc import Mapping, Sequence

from adswitch.logs.engine import Columns
from adswitch.logs.header import plain, refusal
from adswitch.logs.log import Provenance, SetAside, counted
from adswitch.logs.names import OUTSIDE, TOTAL_ROW
from adswitch.logs.roles import PERHAPS_ARM
from adswitch.logs.rows import BLANK_TIME, NO_DATE, TOO_MUCH
from adswitch.logs.scan import MOST_ARMS, TOO_MANY_ARMS, Scan


class NoTimesError(ValueError):
    """The column that was taken for the time has none in much of the log."""


def check_arms(names: set[str]) -> None:
    if len(names) > MOST_ARMS:
        raise ValueError(f"the log has {TOO_MANY_ARMS}")
    for name in names:
        if re.fullmatch(r"\d[.,]\d{1,5}E\+[12]\d", name):
            raise ValueError(
                f"the arm {name!r} is an id that a spreadsheet has rounded, so arms may share it: "
                "use the export as it was downloaded, or name another column with --arm"
            )


def checked_provenance(scans: Sequence[Scan], sums: Columns, remarks: list[str]) -> Provenance:
    """`sums` are the totals that can be used."""
    sources, columns = tuple(scan.table.name for scan in scans), scans[0].columns
    set_aside, options = tuple(*scan.set_aside for scan in scans), scans[0].table.options
    if not options.get("time"):
        _check_times(set_aside, sums, columns)
    if set_aside:
        _check_losses(set_aside, sums, columns)
    if not (rows := int(sums["rows"].sum())):
        raise ValueError(f"{', '.join(sources)}: there are no rows of data below the header")
    if not sums["trials"].any():
        raise ValueError("the log has no traffic: all its trials are 0")
    guessed = plain(columns["arm"]) in PERHAPS_ARM.split() and not (options.get("arm") or options.get("arms"))
    if guessed and not sums["code"].any():
        raise refusal("cannot tell which column holds the arm: name it with --arm", scans[0].table.names)
    encodings = dict.fromkeys(scan.table.encoding for scan in scans if scan.table.encoding)
    remarks += dict.fromkeys(*scan.remarks for scan in scans)
    return Provenance(sources, columns, ", ".join(encodings) or None, rows, set_aside, remarks)


def _check_times(set_aside: Sequence[SetAside], sums: Columns, columns: Mapping[str, str]) -> None:
    """Such a column may hold weekdays, times of day, or the time of a purchase."""
    untimed = [group for group in set_aside if group.reason in (BLANK_TIME, NO_DATE)]
    rows, trials = sum(group.rows for group in untimed), sum(group.trials for group in untimed)
    if rows > sums["rows"].sum() * 2 / 3 and trials > max(sums["trials"].sum() * 2 / 3, 10):
        raise NoTimesError(
            f"{untimed[0].source}: {columns.get('time')!r} has no date in {counted(rows, 'row')}, "
            f"as in {untimed[0].example}"
        )


def _check_losses(set_aside: Sequence[SetAside], sums: Columns, columns: Mapping[str, str]) -> None:
    rows = int(sums["rows"].sum())
    faulty = [group for group in set_aside if group.reason not in (TOTAL_ROW, OUTSIDE)]
    # Rewards above 1 in many rows are totals, whose column of trials went unrecognised.
    totalled = sum(group.rows for group in faulty if group.reason == TOO_MUCH and "trials" not in columns)
    mistaken = sum(group.rows for group in faulty) > max(rows, 10) or totalled > max(rows / 10, 3)
    lost = [group for group in set_aside if group.reason != TOTAL_ROW and group.reward > 0]
    many_rows = sum(group.rows for group in lost) > max(min(rows / 2, 10), 1)
    much_traffic = sum(group.trials for group in lost) > sums["trials"].sum() / 2
    unrewarded = not sums["reward"].any() and (many_rows or much_traffic)
    if mistaken or unrewarded or not rows:
        worst = max(faulty or set_aside, key=lambda group: group.rows)
        taken = ", ".join(f"--{role} {name!r}" for role, name in columns.items() if role != "visitor")
        hint = "" if "trials" in columns else ", and with no --trials each row is one trial"
        usable = "no row" if not rows else "no reward" if unrewarded else f"only {counted(rows, 'row')}"
        raise ValueError(f"{usable} could be used. {worst} The columns were {taken}{hint}")
