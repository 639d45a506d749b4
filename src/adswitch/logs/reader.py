"""The one reader behind every command."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from adswitch.logs.dates import AmbiguousDatesError
from adswitch.logs.engine import Engine, open_engine
from adswitch.logs.events import lend_arms
from adswitch.logs.layouts import fill_labels, upright
from adswitch.logs.log import Decisions, Log
from adswitch.logs.names import NO_ARM
from adswitch.logs.options import NONE, LogOptions, checked
from adswitch.logs.scan import Scan
from adswitch.logs.selection import check_one_test, keep_wanted
from adswitch.logs.soundness import NoTimesError
from adswitch.logs.sources import Sources, blamed_on, open_sources
from adswitch.logs.table import Table
from adswitch.logs.totals import Totals
from adswitch.progress import Progress

SAMPLED_ROWS = 50_000  # About this many show how alike one user's rows are.
MOST_DECISIONS = 1_000_000  # Beyond these, sums by period tell as much as single rows.


def read_log(sources: Sources, *, progress: Progress | None = None, **options: Unpack[LogOptions]) -> Log:
    """Total a log by period and arm. What cannot be read in just one way raises a ValueError.

    Args:
        sources: A path, a DataFrame, or a list of them.
        progress: Is called with the finished share, from 0 to 1.
        options: How to read the log, such as `arm="banner"`. docs/log-files.md lists them.
    """
    with open_engine(checked(options), progress) as engine:
        totals = _total(engine, sources, decisions=False)
        wanted = totals.offered <= MOST_DECISIONS or {"pool", "context0"} & totals.scans[0].cells.keys()
        return totals.log(totals.decisions() if totals.has_decisions and wanted else None)


def read_decisions(
    sources: Sources, *, progress: Progress | None = None, **options: Unpack[LogOptions]
) -> Decisions:
    """Read a log with one row per decision and its probability. Rows of equal time keep the files' order."""
    with open_engine(checked(options), progress) as engine:
        if not (totals := _total(engine, sources, decisions=True)).has_decisions:
            raise ValueError("the log's rows total several trials, but replay needs one row per decision")
        return totals.decisions()


def _total(engine: Engine, sources: Sources, decisions: bool) -> Totals:
    tables = [_prepared(table) for table in open_sources(engine, sources)]
    for table in tables:
        table.siblings = tables
    try:
        return Totals(scans := _scans(tables, decisions))
    except NoTimesError as error:
        if any(scan.totalled for scan in scans):  # They could be subtotals, or running totals.
            raise ValueError(
                f"{error}: give --time {NONE} to read it as one plain test, or name the time with --time"
            ) from None
        engine.options = {**engine.options, "time": NONE}
        totals = Totals(_scans(tables, decisions))
        totals.provenance.remarks.append(f"{error}, so the log is read without times.")
        return totals


def _prepared(table: Table) -> Table:
    with blamed_on(table.name):
        table.unfold()
        fill_labels(table)
        keep_wanted(table)
        return upright(table)


def _scans(tables: list[Table], decisions: bool) -> list[Scan]:
    scans, doubtful = [], []
    one_user_in = 1 + sum(table.rough_rows for table in tables) // SAMPLED_ROWS
    for table, own_arm in zip(tables, _own_arms([Path(table.name) for table in tables]), strict=True):
        with blamed_on(table.name):
            scans.append(Scan(table, own_arm, decisions, one_user_in))
            check_one_test(scans[-1])
    _find_missing_arms(scans, tables[0].options.get("arms") or ())
    for scan in scans:
        with blamed_on(scan.table.name):
            try:
                scan.settle_times(scan.table.options.get("date_order"))
            except AmbiguousDatesError:
                doubtful.append(scan)
    # A file whose dates could be read two ways follows the other files, if they agree.
    orders = {scan.order for scan in scans} - {None}
    for scan in doubtful:
        with blamed_on(scan.table.name):
            scan.settle_times(next(iter(orders)) if len(orders) == 1 else None)
    return scans


def _find_missing_arms(scans: list[Scan], wanted: str | Sequence[object]) -> None:
    """Many trackers write the arm on the view alone."""
    scans = [scan for scan in scans if scan.events and scan.found["visitor"] and scan.found["arm"]]
    earners = {*scan.totals["arm"][scan.totals["reward"] > 0].tolist() for scan in scans}
    asked = {str(name).strip() for name in (wanted.split(",") if isinstance(wanted, str) else wanted)}
    outside = {cell for cell in earners - asked if re.fullmatch(NO_ARM, cell)}
    if nameless := outside | {cell for cell in earners if not cell.strip()}:
        lend_arms([(scan.table, scan.cells) for scan in scans], nameless)
        for scan in scans:
            scan.total()
            scan.remarks.append("A reward with no arm counts for the arm that its visitor saw.")


def _own_arms(paths: list[Path]) -> list[str]:
    """What tells several files apart, in case each is an arm: their names, or else their folders'."""
    stems = [re.sub(r"(\.[a-z]\w{1,6}){1,2}$", "", path.name) for path in paths]
    for names in (stems, [path.parent.name for path in paths]):
        if 1 < len(set(names)) == len(paths):
            return names
    return [""] * len(paths)
