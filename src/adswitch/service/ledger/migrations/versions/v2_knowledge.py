"""Store each experiment's knowledge beside its policy, built from its decisions and totals so far."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import sqlalchemy as sa
from alembic import op

from adswitch.assessment.tally import SQUARES, Tally, period_starts
from adswitch.experiment.knowledge import Knowledge
from adswitch.policies import storage
from adswitch.stats.noise import Floats

revision = "2"
down_revision = "1"

COUNT_BITS = 43
ROWS_AT_A_TIME = 100_000


def upgrade() -> None:
    for name, kind in (("pool", sa.Integer()), ("returned", sa.Double[float]()), ("late", sa.Integer())):
        op.add_column(
            "adswitch_decisions", sa.Column(name, kind, nullable=False, server_default=sa.text("0"))
        )
    op.add_column("adswitch_experiments", sa.Column("commits", sa.Text(), nullable=False, server_default=""))
    op.add_column(
        "adswitch_policies", sa.Column("knowledge", sa.LargeBinary(), nullable=False, server_default="")
    )
    for row in _run("SELECT id, progress FROM adswitch_experiments").all():
        _upgrade_experiment(row.id, json.loads(row.progress))


def _run(sql: str, **values: object) -> sa.CursorResult[Any]:
    return op.get_bind().execute(sa.text(sql), values)


def _table(sql: str, width: int, **values: object) -> Floats:
    return np.array([tuple(row) for row in _run(sql, **values)], float).reshape(-1, width)


def _upgrade_experiment(number: int, progress: dict[str, Any]) -> None:
    first, arms = number << COUNT_BITS, len(progress["decisions"])
    commits = [(stamp, settled - first, chosen) for stamp, settled, chosen in progress.pop("commits")]
    del progress["noticed"]
    progress["totals"] = {key: progress.pop(key) for key in ("period", "first_time", "last_time")}
    progress |= {key: progress[key] - first for key in ("kept", "settled", "next")}

    rows = _table(
        "SELECT start, arm, trials, reward FROM adswitch_totals WHERE experiment = :id", 4, id=number
    )
    starts, period_of = np.unique(rows[:, 0], return_inverse=True)
    totals = np.zeros((len(starts), arms, 2))
    totals[period_of, rows[:, 1].astype(int)] = rows[:, 2:]
    settled = totals.sum(axis=0)
    progress["settled_decisions"], progress["settled_reward"] = (
        settled[:, 0].astype(int).tolist(),
        settled[:, 1].tolist(),
    )
    progress |= {"late": [0] * arms, "closed": progress["settled"]}

    def decisions(start: int, stop: int) -> list[Floats]:
        sql = (
            "SELECT time, arm, probability, coalesce(reward, 0.0) FROM adswitch_decisions"
            " WHERE serial >= :start AND serial < :stop ORDER BY serial"
        )
        parts = range(first + start, first + stop, ROWS_AT_A_TIME)
        return [_table(sql, 4, start=at, stop=min(at + ROWS_AT_A_TIME, first + stop)).T for at in parts]

    def counted(times: Floats, shown: Floats, _: Floats, rewards: Floats) -> Floats:
        counts, periods = np.zeros_like(totals), np.searchsorted(starts, 1000 * times, "right") - 1
        np.add.at(counts, (periods, shown.astype(int)), np.stack([np.ones_like(rewards), rewards], axis=1))
        return counts

    [saved] = _run("SELECT policy FROM adswitch_policies WHERE experiment = :id", id=number).one()
    with storage.decoding(saved, "policy") as (description, arrays):
        live, state = description["policy"] == "tracker", arrays["state"].copy()
    kept = decisions(progress["kept"], progress["settled"])
    deleted = np.maximum(totals - sum(counted(*part) for part in kept), 0)
    tally = _spread(starts / 1000, progress["totals"]["period"] / 1000, deleted, progress["kept"], live)
    for times, shown, probabilities, rewards in kept + decisions(progress["settled"], progress["next"]):
        places, pools = shown.astype(np.intp), np.zeros(len(times), np.intp)
        numbers = tally.decisions + np.arange(len(times))
        tally = tally.with_views(times, places, pools, probabilities)
        tally = tally.with_rewards(numbers, places, pools, probabilities, rewards)
    knowledge = replace(Knowledge.empty(arms), tally=tally, untimed=np.array(progress["decisions"], float))

    if live:
        # The stored tracker lacks the latest commits, and has yet to review its last updates.
        lacking = sum((counted(*part) for part in decisions(commits[0][1], progress["settled"])), 0 * totals)
        views, rewards = (settled - lacking.sum(axis=0)).T - [state["trials"], state["wins"]]
        clicks = np.maximum(tally.sums[1].sum(axis=(0, 1)), 1e-9)
        squares = rewards * tally.sums[SQUARES].sum(axis=(0, 1)) / clicks
        knowledge = replace(knowledge, absorbed=np.array([views, rewards, squares]))
        state["trials"] = state["wins"] = state["gathered"] = 0
        saved = storage.encode(description, state=state)
    _run(
        "UPDATE adswitch_policies SET policy = :policy, knowledge = :knowledge WHERE experiment = :id",
        policy=saved,
        knowledge=knowledge.to_bytes(),
        id=number,
    )
    _run(
        "UPDATE adswitch_experiments SET progress = :progress, commits = :commits WHERE id = :id",
        progress=json.dumps(progress),
        commits=json.dumps(commits),
        id=number,
    )


def _spread(starts: Floats, length: float, totals: Floats, decisions: int, live: bool) -> Tally:
    """A tally of decisions of which only the totals [period, arm, 2] are left.

    An arm's share of a period stands for its probability in it.
    """
    busy = totals[..., 0].any(axis=1)
    if not decisions:
        return Tally.empty(totals.shape[1])
    starts, trials, rewards = starts[busy], totals[busy, :, 0], totals[busy, :, 1]
    traffic = trials.sum(axis=1, keepdims=True)
    weights = (trials < traffic) * traffic / np.maximum(trials, 1)
    sums = np.array([trials, rewards, rewards, trials * weights, rewards * weights, trials * weights**2])
    edges, cuts = np.append(0, traffic.cumsum()), np.append(period_starts(decisions), decisions)
    running = np.pad(sums.cumsum(axis=1), [(0, 0), (1, 0), (0, 0)])
    spread = np.diff(np.apply_along_axis(lambda each: np.interp(cuts, edges, each), 1, running), axis=1)
    periods = np.minimum(np.searchsorted(edges, [cuts[:-1], cuts[1:] - 1], "right") - 1, len(starts) - 1)
    certain, drawn = trials.sum(axis=0) * (not live), decisions * live
    return Tally(spread[:, None], starts[periods[0]], starts[periods[1]] + length, certain, drawn, decisions)
