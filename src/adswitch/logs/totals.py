"""The usable totals of all of a log's sources, on one time axis."""

from itertools import pairwise

import numpy as np

from adswitch.logs import recounts
from adswitch.logs.contexts import read_attribute
from adswitch.logs.engine import Columns
from adswitch.logs.log import Decisions, Log, Provenance, counted
from adswitch.logs.names import name_arms
from adswitch.logs.periods import Period, labels, with_year
from adswitch.logs.scan import MOST_CELLS, TOO_MANY_CELLS, WEIGHTED, Scan
from adswitch.logs.soundness import check_arms, checked_provenance
from adswitch.logs.sources import blamed_on
from adswitch.logs.times import MICROS
from adswitch.stats import amounts

MOST_CONTEXT_CELLS = 100_000_000


class Totals:
    """`sums` has what the scans found, with the `file` and the arm's `code` of each."""

    sums: Columns
    size: int  # periods times arms
    provenance: Provenance

    def __init__(self, scans: list[Scan]) -> None:
        self.scans, self.options = scans, scans[0].table.options
        self._name_arms()
        self._cut_into_periods()
        cells = self._cells(self.sums)
        self.repeated = recounts.overlap(self.sums, cells, self.size, len(scans))
        if (twice := self.repeated[self.sums["file"], cells]).any():
            rows = counted(int(self.sums["rows"][twice].sum()), "row")
            self.provenance.remarks.append(f"The files overlap: {rows} that repeat others are left out.")
            self.offered -= int(self.sums["trials"][twice].sum())
            self.sums = _where(self.sums, ~twice)

    def _name_arms(self) -> None:
        arms, nameless, remarks = name_arms(_joined([s.totals for s in self.scans]), self.options.get("arms"))
        check_arms(set(arms.values()))
        for scan in self.scans:
            with blamed_on(scan.table.name):
                scan.account(arms, nameless)
        sums = _joined([scan.totals for scan in self.scans])
        sums = _where(sums, (sums["time"] >= 0) & np.array([c not in nameless for c in sums["arm"]], bool))
        self.offered, used = int(sums["trials"].sum()), {arms.get(cell) for cell in set(sums["arm"])}
        self.names = [name for name in dict.fromkeys(arms.values()) if name in used]
        self.codes = {cell: self.names.index(name) for cell, name in arms.items() if name in used}
        sums["code"] = np.array([self.codes.get(cell, -1) for cell in sums["arm"]], np.int64)
        self.sums = _where(sums, sums["code"] >= 0)
        self.provenance = checked_provenance(self.scans, self.sums, remarks)

    def _cut_into_periods(self) -> None:
        sums, files, year = self.sums, np.unique(self.sums["file"]), self.options.get("year")
        kinds = {self.scans[file].kind: self.scans[file].table.name for file in files}
        if len(kinds) > 1:
            listed = ", ".join(f"{name} has {kind} times" for kind, name in kinds.items())
            raise ValueError(f"the files cannot be put on one time axis: {listed}")
        [self.kind], self.yearless = kinds, "yearless" in kinds
        if self.yearless:
            sums["time"], self.kind = with_year(sums["time"], year), "dated" if year else self.kind
        self.usual_period, asked = Period.suited_to(sums["time"], self.kind), self.options.get("period")
        self.period = Period.parse(asked, self.kind) or self.usual_period
        index = self.period.index(sums["time"])
        self.first, self.size = index.min(), int(np.ptp(index) + 1) * len(self.names)
        if self.size > MOST_CELLS:
            start, end = self._labels(self.period.start(np.array([self.first, index.max()])))
            raise ValueError(f"the log, from {start} to {end}, would have {TOO_MANY_CELLS}")
        # Files that follow one another are parts of one log, whose column of arms went unrecognised.
        spans = sorted((own.min(), own.max()) for own in (index[sums["file"] == file] for file in files))
        if self.provenance.columns["arm"] == "each file" and all(a[1] < b[0] for a, b in pairwise(spans)):
            raise ValueError("the files cover different times, so they are no arms: name a column with --arm")

    def _labels(self, starts: np.ndarray) -> list[str]:
        return labels(starts, self.period, self.kind, self.options.get("timezone"))

    def _cells(self, sums: Columns) -> np.ndarray:
        return np.asarray((self.period.index(sums["time"]) - self.first) * len(self.names) + sums["code"])

    def _tables(self, sums: Columns, *names: str) -> np.ndarray:
        tables = [np.bincount(self._cells(sums), sums[name], self.size) for name in names]
        return np.reshape(tables, (len(names), -1, len(self.names)))

    @property
    def has_decisions(self) -> bool:
        return "weights" in self.sums and bool((self.sums["trials"] == self.sums["rows"]).all())

    def decisions(self, with_probabilities: bool = True) -> Decisions:
        if self.provenance.rows * len(self.scans[0].context) > MOST_CONTEXT_CELLS:
            raise ValueError(
                f"--context takes at most {MOST_CONTEXT_CELLS:,} rows times attributes: sum or sample the log"
            )
        rows = _joined([scan.single_rows(self.codes, with_probabilities) for scan in self.scans])
        rows["time"], fraction = np.divmod(rows.pop("micros"), MICROS)
        if self.yearless:
            rows["time"] = with_year(rows["time"], self.options.get("year"))
        kept = ~self.repeated[rows["file"], self._cells(rows)]
        rows["time"] = rows["time"] + fraction / MICROS
        rows["pool"] = np.unique(rows["pool"], return_inverse=True)[1]
        rows = _where(rows, kept)
        order = np.argsort(rows["time"], kind="stable")
        rows = {name: rows.pop(name)[order] for name in list(rows)}
        rows["trials" if with_probabilities else "probability"] = np.ones(len(order))
        own = {name: rows[name] for name in ("time", "pool", "reward", "probability", "trials")}
        context = [read_attribute(self.scans, rows, *each) for each in enumerate(self.scans[0].context)]
        own |= {"arm": rows["code"], "context": context}
        return Decisions(tuple(self.names), offered=self.offered, provenance=self.provenance, **own)

    def log(self, decisions: Decisions | None) -> Log:
        sums, cumulative = self.sums, self.options.get("cumulative")
        if "times" in sums and (cumulative or (cumulative is None and self.kind != "timeless")):
            usual = self.usual_period.start(self.usual_period.index(sums["time"])).clip(sums["time"].min())
            if steps := recounts.without_running_totals(sums, usual, self.names, cumulative):
                if self.options.get("context"):
                    raise ValueError(
                        "--context needs each period's own counts; if these are, give --no-cumulative"
                    )
                sums = steps
                self.provenance.remarks.append("The counts are running totals; if not, give --no-cumulative.")
        trials, rewards = self._tables(sums, "trials", "reward")
        powers = None
        if not self.provenance.amounts:
            recounts.credit_earlier_views(trials, rewards, self.names)
        elif "orders" in sums:
            powers = self._tables(sums, "orders", "reward", "squares", "fourths")
        else:
            powers = amounts.powers(rewards)
        starts = self.period.start(self.first + np.arange(len(trials)))
        return Log(
            arms=tuple(self.names),
            starts=starts.astype("datetime64[s]") if self.kind in ("dated", "yearless") else starts,
            labels=self._labels(starts),
            trials=trials.astype(np.int64),
            rewards=rewards,
            period=self.period.name(self.kind),
            kind=self.kind,
            provenance=self.provenance,
            offered=self.offered,
            users=recounts.users(self.sums, "visitor" not in self.provenance.columns),
            weighted=self._tables(sums, *WEIGHTED) if "weights" in sums else None,
            powers=powers,
            decisions=decisions,
            visits=(decisions or self.decisions(False)) if self.options.get("context") else None,
        )


def _joined(parts: list[Columns]) -> Columns:
    shared = set.intersection(*map(set, parts))
    joined = {name: np.concatenate([part[name] for part in parts]) for name in shared}
    return joined | {"file": np.repeat(range(len(parts)), [len(part["reward"]) for part in parts])}


def _where(columns: Columns, kept: np.ndarray) -> Columns:
    return columns if kept.all() else {name: column[kept] for name, column in columns.items()}
