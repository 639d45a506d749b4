"""Find in a log the parts of its visitors that may have different best arms."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adswitch.logs.log import ContextColumn, Decisions, Log
from adswitch.policies.attributes.attributes import Attributes
from adswitch.policies.attributes.codebook import CODES, MOST_ATTRIBUTES, Attribute, edges_of
from adswitch.policies.attributes.partition import improved
from adswitch.stats.amounts import powers

MOST_LESSONS = 500_000  # A larger log is sampled for the search. The answers rest on all of it.
LOOKS = 20


def _coded(column: ContextColumn) -> tuple[Attribute, NDArray[np.int8]]:
    if column.values is None:
        edges = edges_of(column.cells[~np.isnan(column.cells)][:: 1 + len(column.cells) // 100_000])
        codes = np.searchsorted(edges, np.nan_to_num(column.cells, nan=-np.inf, neginf=-np.inf), "right")
        return Attribute(column.name, True, edges=edges), codes.astype(np.int8)
    rare = dict.fromkeys(column.values[CODES - 1 : CODES], 1)
    attribute = Attribute(column.name, False, column.values[: CODES - 1], sightings=rare)
    return attribute, (column.cells * (column.cells < CODES)).astype(np.int8)


def find_parts(log: Log, rows: Decisions) -> tuple[list[dict[str, Any]], NDArray[np.intp], int]:
    """The parts' descriptions, each row's part, and the number of tables that were searched."""
    if len(rows.context) > MOST_ATTRIBUTES:
        raise ValueError(f"--context takes at most {MOST_ATTRIBUTES} columns")
    listed, columns = zip(*map(_coded, rows.context), strict=True)
    known, codes = Attributes(len(log.arms), log.provenance.amounts, listed), np.column_stack(columns)
    # Rows of totals are learned in pieces, and a period's rows in random order, as if they came live.
    rng, pieces = np.random.default_rng(0), np.maximum(rows.trials, 1)
    pieces = np.ceil(pieces * min(MOST_LESSONS / pieces.sum(), 1))
    lessons = rng.permutation(np.repeat(np.arange(len(pieces)), pieces.astype(int)))[:MOST_LESSONS]
    partition = None
    for look in np.array_split(lessons[np.argsort(_periods(log, rows)[lessons], kind="stable")], LOOKS):
        known.learn_rows(
            rows.arm[look], codes[look], *(x[look] / pieces[look] for x in (rows.trials, rows.reward))
        )
        partition = improved(known, partition)
    if not partition:
        return [], np.zeros(0, np.intp), 0
    return partition.wheres(known), partition.parts(codes), len(known.state.cells) - 1


def _periods(log: Log, rows: Decisions) -> NDArray[np.intp]:
    return np.maximum(np.searchsorted(log.starts.astype(np.int64), rows.time, "right") - 1, 0)


def part_of(log: Log, rows: Decisions) -> Log:
    """The log of just these rows."""
    cells = _periods(log, rows) * len(log.arms) + rows.arm

    def table(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(cells, values, log.trials.size).reshape(log.trials.shape).astype(float)

    trials, rewards, amounts = table(rows.trials), table(rows.reward), log.powers is not None
    return replace(
        log,
        trials=trials.astype(np.int64),
        rewards=rewards if amounts else np.minimum(rewards, trials),
        powers=np.array(list(map(table, powers(rows.reward)))) if amounts else None,
        decisions=rows if log.decisions else None,
        weighted=log.weighted if log.decisions else None,
        visits=None,
    )
