"""The one reader behind every command."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from adswitch.logs.dates import AmbiguousDatesError
from adswitch.logs.engine import Progress, literal, open_engine
from adswitch.logs.log import Decisions, Log, Provenance, counted, pick_arms
from adswitch.logs.options import LogOptions, Options
from adswitch.logs.periods import Period, labels, with_year
from adswitch.logs.rows import TOO_MUCH, TOTAL_ROW
from adswitch.logs.scan import MOST_ARMS, MOST_CELLS, TOO_MANY_ARMS, TOO_MANY_CELLS, Scan
from adswitch.logs.sources import Sources, blamed_on, open_sources
from adswitch.logs.table import Table
from adswitch.logs.times import MICROS, TimeKind
from adswitch.stats.noise import Floats


@dataclass(frozen=True)
class _Reading:
    scans: list[Scan]
    arms: tuple[str, ...]
    kind: TimeKind
    provenance: Provenance

    def codes(self, scan: Scan) -> dict[str, int]:
        """The index of the arm that each cell names, for the arms that are kept."""
        index = {name: code for code, name in enumerate(self.arms)}
        return {cell: index[name] for cell, name in scan.tally.names.items() if name in index}


def read_log(sources: Sources, *, progress: Progress | None = None, **options: Unpack[LogOptions]) -> Log:
    """Total a log by period and arm.

    `sources` is a path, a DataFrame, or a list of them. The options are the command line's, described in
    docs/log-files.md. Whatever cannot be read in just one way raises a ValueError that names the cause.
    """
    settings = Options(**options)
    with _read(sources, settings, progress, decisions=False) as reading:
        parts = []
        for scan in reading.scans:
            codes = reading.codes(scan)
            arm = np.array([codes.get(cell, -1) for cell in scan.tally.used("arm")], dtype=np.int64)
            parts.append([x[arm >= 0] for x in (arm, *map(scan.tally.used, ("slot", "trials", "reward")))])
        randomised = all(scan.randomised for scan in reading.scans)
        decisions = (
            _decisions(reading, settings) if randomised and all(map(_is_single, reading.scans)) else None
        )
    arm, times, trials, rewards = map(np.concatenate, zip(*parts, strict=True))
    kind = reading.kind
    if kind == "yearless":
        times, kind = with_year(times, settings.year), "dated" if settings.year else kind
    period = Period.suited_to(times, kind) if settings.period is None else Period.parse(settings.period, kind)
    if not trials.any():
        raise ValueError("the log has no traffic: all its trials are 0")
    index = period.index(times)
    shape = (int(np.ptp(index)) + 1, len(reading.arms))
    if shape[0] * shape[1] > MOST_CELLS:
        first, last = labels(np.array([times.min(), times.max()]), period, kind, settings.timezone)
        raise ValueError(f"the log, from {first} to {last}, would have {TOO_MANY_CELLS}")
    cell = (index - index.min()) * shape[1] + arm
    provenance = reading.provenance
    if repeats := _repeated_totals(cell, trials, rewards, [len(part[0]) for part in parts]):
        remark = (
            f"Two files have the very same total for a period and arm ({counted(repeats, 'time')}). "
            "If the exports overlap, those rows are counted twice."
        )
        provenance = replace(provenance, remarks=(*provenance.remarks, remark))
    starts = period.start(np.arange(index.min(), index.max() + 1))
    return Log(
        arms=reading.arms,
        starts=starts if kind == "numbered" else starts.astype("datetime64[s]"),
        labels=labels(starts, period, kind, settings.timezone),
        trials=np.bincount(cell, trials, shape[0] * shape[1]).reshape(shape).astype(np.int64),
        rewards=np.bincount(cell, rewards, shape[0] * shape[1]).reshape(shape).astype(np.float64),
        period=period.name(kind),
        kind=kind,
        randomised=randomised,
        provenance=provenance,
        decisions=decisions,
    )


def _repeated_totals(cell: NDArray[np.int64], trials: Floats, rewards: Floats, sizes: list[int]) -> int:
    """How many totals, too large to agree by chance, stand in more than one source."""
    if len(sizes) < 2:
        return 0
    keys, group = np.unique(cell * len(sizes) + np.repeat(range(len(sizes)), sizes), return_inverse=True)
    totals = np.column_stack([keys // len(sizes), np.bincount(group, trials), np.bincount(group, rewards)])
    totals = totals[totals[:, 1] >= 100]
    return len(totals) - len(np.unique(totals, axis=0))


def read_decisions(
    sources: Sources, *, progress: Progress | None = None, **options: Unpack[LogOptions]
) -> Decisions:
    """Read a log with one row per decision and its probability. Rows of equal time keep the files' order."""
    settings = Options(**options)
    with _read(sources, settings, progress, decisions=True) as reading:
        for scan in reading.scans:
            if not _is_single(scan):
                raise ValueError(
                    f"{scan.table.name}: its rows total several trials, but replay needs one row per decision"
                )
        return _decisions(reading, settings)


def _is_single(scan: Scan) -> bool:
    return bool((scan.tally.used("trials") == scan.tally.used("rows")).all())


def _decisions(reading: _Reading, settings: Options) -> Decisions:
    parts = []
    for scan in reading.scans:
        rows, codes = replace(scan.tally.rows, decisions=True), reading.codes(scan)
        with blamed_on(scan.table.name):
            if codes:
                cells = ", ".join(map(literal, codes))
                code = f"{list(codes.values())}[list_position([{cells}], arm)]::INTEGER AS code"
                query = f"SELECT time, {code}, pool, reward, probability FROM {rows.sql}"
                found = scan.table.select(f"FROM ({query} WHERE {rows.usable}) WHERE code IS NOT NULL")
                parts.append(list(found.values()))
    times, arm, pool, reward, probability = map(np.concatenate, zip(*parts, strict=True))
    times = with_year(times // MICROS, settings.year) if reading.kind == "yearless" else times / MICROS
    pool = np.minimum(np.unique(pool, return_inverse=True)[1], 32) if pool.any() else pool.astype(np.intp)
    order = slice(None) if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")
    offered = sum(sum(_rows_by_arm(scan).values()) for scan in reading.scans)
    times, arm, pool, reward, probability = (x[order] for x in (times, arm, pool, reward, probability))
    return Decisions(reading.arms, times, arm, pool, reward, probability, offered, reading.provenance)


@contextmanager
def _read(
    sources: Sources, options: Options, progress: Progress | None, decisions: bool
) -> Iterator[_Reading]:
    with open_engine(options.timezone, progress) as engine:
        scans = _scan_all(open_sources(engine, sources, options), options, decisions)
        named = sorted({name for scan in scans for name in scan.tally.names.values() if name}, key=_natural)
        wanted = None if options.arms is None else pick_arms(options.arms, named)
        if len(wanted or named) > MOST_ARMS:
            raise ValueError(f"the log has {TOO_MANY_ARMS}")
        if rounded := [name for name in wanted or named if re.fullmatch(r"\d[.,]\d{1,5}E\+[12]\d", name)]:
            raise ValueError(
                f"the arm {rounded[0]!r} is an id that a spreadsheet has rounded, so arms may share it: "
                "use the export as it was downloaded, or name another column with --arm"
            )
        for scan in scans:
            with blamed_on(scan.table.name):
                scan.account(wanted)
        used = [_rows_by_arm(scan) for scan in scans]
        arms = tuple(name for name in wanted or named if any(name in rows for rows in used))
        provenance = _provenance(scans, sum(rows.get(name, 0) for rows in used for name in arms))
        kinds = {
            scan.tally.rows.times.kind: scan.table.name
            for scan, rows in zip(scans, used, strict=True)
            if rows
        }
        if len(kinds) > 1:
            listed = ", ".join(f"{name} has {kind} times" for kind, name in kinds.items())
            raise ValueError(f"the files cannot be put on one time axis: {listed}")
        yield _Reading(scans, arms, next(iter(kinds)), provenance)


def _scan_all(tables: list[Table], options: Options, decisions: bool) -> list[Scan]:
    """A file whose dates could be read two ways follows the other files, if they agree."""
    scans: dict[int, Scan] = {}
    for position, table in enumerate(tables):
        with blamed_on(table.name):
            try:
                scans[position] = Scan(table, options, decisions)
            except AmbiguousDatesError:
                if len(tables) == 1:
                    raise
    orders = {scan.tally.rows.times.order for scan in scans.values()} - {None}
    settled = replace(options, date_order=orders.pop()) if len(orders) == 1 else options
    for position, table in enumerate(tables):
        if position not in scans:
            with blamed_on(table.name):
                scans[position] = Scan(table, settled, decisions)
    return [scans[position] for position in range(len(tables))]


def _rows_by_arm(scan: Scan) -> dict[str, int]:
    rows: dict[str, int] = {}
    for cell, count in zip(scan.tally.used("arm"), scan.tally.used("rows").tolist(), strict=True):
        if name := scan.tally.names[cell]:
            rows[name] = rows.get(name, 0) + count
    return rows


def _provenance(scans: list[Scan], rows: int) -> Provenance:
    """Refuses a log of which most is unusable: its columns are not what they were taken for."""
    sources = tuple(scan.table.name for scan in scans)
    set_aside = tuple(group for scan in scans for group in scan.set_aside)
    faulty = [group for group in set_aside if group.reason != TOTAL_ROW]
    columns = scans[0].table.layout.described()
    # Rewards above 1 in many rows are totals, whose column of trials went unrecognised.
    totalled = sum(group.rows for group in faulty if group.reason == TOO_MUCH and "trials" not in columns)
    mistaken = sum(group.rows for group in faulty) > max(rows, 10) or totalled > max(rows / 10, 3)
    if mistaken or (set_aside and not rows):
        worst = max(faulty or set_aside, key=lambda group: group.rows)
        taken = ", ".join(f"--{role} {name!r}" for role, name in columns.items())
        hint = "" if "trials" in columns else ", and with no --trials each row is one trial"
        usable = f"only {counted(rows, 'row')}" if rows else "no row"
        raise ValueError(f"{usable} could be used. {worst} The columns were {taken}{hint}")
    if not rows:
        raise ValueError(f"{', '.join(sources)}: there are no rows of data below the header")
    encodings = dict.fromkeys(scan.table.encoding for scan in scans if scan.table.encoding)
    remarks = tuple(dict.fromkeys(remark for scan in scans for remark in scan.remarks))
    return Provenance(sources, columns, ", ".join(encodings) or None, rows, set_aside, remarks)


def _natural(name: str) -> list[str]:
    """Sorts "ad 2" before "ad 10"."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name]
