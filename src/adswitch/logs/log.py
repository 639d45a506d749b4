"""A log, as the reader hands it over."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adswitch.logs.dates import TimeKind


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def whole(value: float) -> int | float:
    """A total as an int where it is one."""
    return int(value) if float(value).is_integer() else float(value)


@dataclass(frozen=True)
class SetAside:
    """The rows of one source that were left out for one reason, and what they held as far as it is readable.

    `lines` has the first few of their places; `unit` says whether those are lines, rows or records.
    """

    source: str
    reason: str
    rows: int
    trials: float
    reward: float
    unit: str
    lines: tuple[int, ...]
    example: str

    def __str__(self) -> str:
        places = ", ".join(map(str, self.lines)) + (", …" if self.rows > len(self.lines) else "")
        where = f"{self.unit}{'s' * (self.rows > 1)} {places}"
        return (
            f"{self.source}: set aside {counted(self.rows, 'row')} ({where}): "
            f"{self.reason}, as in {self.example}."
        )


@dataclass(frozen=True)
class Provenance:
    """How a log was read."""

    sources: tuple[str, ...]
    columns: dict[str, str]
    encoding: str | None
    rows: int
    set_aside: tuple[SetAside, ...]
    remarks: list[str]

    @property
    def amounts(self) -> bool:
        return "amount" in self.columns

    def notes(self, period: str | None = None) -> list[str]:
        """Everything that the reader has to tell, in sentences."""
        facts = [f"{role}: {name}" for role, name in self.columns.items()]
        facts += [] if "trials" in self.columns else ["one trial a row"]
        facts += [
            f"{name}: {value}" for name, value in (("period", period), ("encoding", self.encoding)) if value
        ]
        return [
            f"Read {counted(self.rows, 'row')} ({'; '.join(facts)}).",
            *self.remarks,
            *map(str, self.set_aside),
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            "columns": self.columns,
            "encoding": self.encoding,
            "rows": self.rows,
            "set_aside": [
                {key: getattr(rows, key) for key in ("source", "reason", "rows", "lines", "example")}
                | {"trials": whole(rows.trials), "reward": whole(rows.reward)}
                for rows in self.set_aside
            ],
        }


class ContextColumn(NamedTuple):
    """`cells` are numbers if `values` is None. Otherwise they count from 1 into those, with 0 for none."""

    name: str
    values: list[Any] | None  # commonest first
    cells: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Decisions:
    """A log with one row per decision, in order of time, which is in seconds. `arm` indexes `arms`.

    `pool` numbers the sets of arms that were on offer. `offered` counts the decisions for arms that were not
    asked for, too: they were chances to show these. Rows that are read for their `context` alone may
    hold several `trials`, and have a probability of 1.
    """

    arms: tuple[str, ...]
    time: NDArray[np.float64]
    arm: NDArray[np.int32]
    pool: NDArray[np.intp]
    reward: NDArray[np.float64]
    probability: NDArray[np.float64]
    offered: int
    provenance: Provenance
    trials: NDArray[np.float64]
    context: list[ContextColumn]

    def only(self, kept: NDArray[np.bool_]) -> Decisions:
        """Some of the rows, without their attributes."""
        cells = (x[kept] for x in (self.time, self.arm, self.pool, self.reward, self.probability))
        return Decisions(self.arms, *cells, int(kept.sum()), self.provenance, self.trials[kept], [])  # type: ignore[call-arg, arg-type]


@dataclass(frozen=True, eq=False)
class Log:
    """Totals [period, arm] for every period from the first to the last, empty ones too.

    `starts` are datetime64, or integers where the times are plain numbers; `labels` are the same as text.

    Attributes:
        offered: All trials, with those of arms that were not asked for.
        users: For a sample of the users: their arms, trials and rewards, how many each entry stands for,
            and for amounts the squares of their rows.
        weighted: For the rows that have a probability p, the sums of trials, trials / p, reward / p and
            trials / p².
        powers: For amounts, the sums of `stats.amounts` over the rows, [power, period, arm].
        decisions: The single rows, if each is one decision with its probability and they are not too many.
        visits: The single rows, if attributes were asked for.
    """

    arms: tuple[str, ...]
    starts: NDArray[Any]
    labels: Sequence[str]
    trials: NDArray[np.int64]
    rewards: NDArray[np.float64]
    period: str
    kind: TimeKind
    provenance: Provenance
    offered: int
    users: NDArray[np.float64]
    weighted: NDArray[np.float64] | None
    powers: NDArray[np.float64] | None
    decisions: Decisions | None
    visits: Decisions | None

    @property
    def randomised(self) -> bool:
        """Whether the log records probabilities that show a random choice of arms."""
        return self.weighted is not None and bool(self.weighted[1].sum() > self.weighted[0].sum())

    @property
    def set_aside(self) -> tuple[SetAside, ...]:
        return self.provenance.set_aside

    @property
    def encoding(self) -> str | None:
        return self.provenance.encoding

    @property
    def notes(self) -> list[str]:
        return self.provenance.notes(self.period)


def pick_arms(wanted: str | Sequence[object], arms: Sequence[str]) -> list[str]:
    """The arms that a list, or a text with commas, names."""
    if isinstance(wanted, str):
        # A name may itself hold commas, so take the longest run of pieces that is one.
        pieces, wanted = wanted.split(","), []
        while pieces:
            runs = (n for n in range(len(pieces), 0, -1) if ",".join(pieces[:n]).strip() in arms)
            length = next(runs, 1)
            wanted, pieces = [*wanted, ",".join(pieces[:length])], pieces[length:]
    names = list(dict.fromkeys(str(name).strip() for name in wanted))
    for name in names or [""]:
        if name not in arms:
            raise ValueError(f"the log has no arm {name!r}, only {', '.join(map(repr, arms[:30]))}")
    return names
