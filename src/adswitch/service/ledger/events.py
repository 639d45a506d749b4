"""An experiment's history of edits and confirmed answers, and its latest answer in brief.

An event that the webhook has yet to hear of is `due` at some time. The caller has locked the experiment.
"""

import json
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import fields
from typing import Any

from adswitch.assessment.segments import condition
from adswitch.experiment.counters import NEVER
from adswitch.experiment.results import iso_time
from adswitch.experiment.settings import Settings
from adswitch.service.ledger.database import Database, Transaction
from adswitch.service.ledger.journal import COUNT_BITS, COUNT_MASK

MOST_EVENTS = 1000  # of one experiment; older ones go
MOST_NAMED = 5
OF_EXPERIMENT = "serial >= ? AND serial <= ?"


def _serials(experiment: int) -> tuple[int, int]:
    return experiment << COUNT_BITS, experiment << COUNT_BITS | COUNT_MASK


def add(
    transaction: Transaction, experiment: int, now: float, event: Mapping[str, Any], told: bool = False
) -> None:
    first, last = _serials(experiment)
    [(latest,)] = transaction.run(
        f"SELECT max(serial) FROM adswitch_events WHERE {OF_EXPERIMENT}", first, last
    )
    whole = {"id": secrets.token_hex(16), "time": iso_time(now), **event}
    transaction.insert(
        "adswitch_events", [(serial := (latest or first) + 1, json.dumps(whole), 0, 0.0 if told else NEVER)]
    )
    transaction.run(f"DELETE FROM adswitch_events WHERE {OF_EXPERIMENT}", first, serial - MOST_EVENTS)


def forget(transaction: Transaction, experiment: int) -> None:
    transaction.run(f"DELETE FROM adswitch_events WHERE {OF_EXPERIMENT}", *_serials(experiment))
    transaction.run("DELETE FROM adswitch_overviews WHERE experiment = ?", experiment)


def listed(database: Database, experiment: int) -> list[Any]:
    """Newest first."""
    with database.read() as transaction:
        sql = f"SELECT event, attempts, due FROM adswitch_events WHERE {OF_EXPERIMENT} ORDER BY serial DESC"
        rows = transaction.run(sql, *_serials(experiment))
    return [json.loads(event) | {"undelivered": attempts > 0} for event, attempts, _ in rows]


def edits(old: Settings, new: Settings) -> Iterator[str]:
    """What changed, in sentences."""
    before, moves = {arm.name: arm for arm in old.arms}, dict[str, list[str]]()
    for arm in new.arms:
        if not (was := before.pop(arm.name, None)):
            moves.setdefault("Added", []).append(arm.name)
        elif was.status != arm.status:
            moves.setdefault("Resumed" if arm.status == "active" else arm.status.title(), []).append(arm.name)
        if was and was.payload != arm.payload:
            moves.setdefault("Changed the content of", []).append(arm.name)
    for verb, names in (moves | {"Removed": list(before)}).items():
        if names:
            more = f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
            yield f"{verb} {', '.join(f'“{name}”' for name in names[:MOST_NAMED])}{more}."
    for name in (each.name for each in fields(new) if each.name != "arms"):
        if (was := getattr(old, name)) == (value := getattr(new, name)):
            continue
        if name == "winner":
            yield "Resumed the experiment." if value is None else f"Ended with “{value}” as the winner."
        elif name == "webhook":  # Its address is often a secret.
            yield "Set the webhook." if value else "Removed the webhook."
        else:
            spelt = (json.dumps(each, ensure_ascii=False).removesuffix(".0") for each in (was, value))
            yield "Changed {} from {} to {}.".format(name.replace("_", " "), *spelt)


def note_results(
    transaction: Transaction, experiment: int, stamp: int, now: float, results: Mapping[str, Any]
) -> None:
    """Keep the results in brief, and add an event for each best arm that has not been announced."""
    decisions = sum(arm["decisions"] for arm in results["arms"].values())
    progress = [decisions - results["open_decisions"], decisions]
    rows = transaction.run("SELECT announced FROM adswitch_overviews WHERE experiment = ?", experiment)
    announced: Any = json.loads(rows[0][0]) if rows else {"progress": progress, "bests": {}}
    if announced["progress"] > progress:  # Another server has seen more.
        return
    bests = announced["bests"]
    for each in [results, *results["segments"]] if results["winner"] is None else ():
        where, best = condition(each.get("where", {})), each["best"]
        confirmed = [change["previous"] for change in each["changes"][-1:] if change["best"] == best]
        previous = bests.get(where, [*confirmed, None][0])
        of_the_mix = not where and results["segments"] and not confirmed
        if best not in (None, previous) and not of_the_mix:
            text = (
                f"“{best}” is confirmed as the best arm"
                if previous is None
                else f"“{best}” has taken over from “{previous}” as the best arm"
            )
            event = {
                "kind": "best" if previous is None else "change",
                "text": text + f" where {where}" * bool(where) + ".",
            }
            event |= {"best": best, "previous": previous, "where": each.get("where")}  # type: ignore[dict-item]
            add(transaction, experiment, now, event, told=bool(results["webhook"]))
            bests[where] = best
    overview = {key: results[key] for key in ("leader", "best", "winner", "lift")}
    overview |= {"decisions": decisions, "segments": len(results["segments"])}
    transaction.insert(
        "adswitch_overviews",
        [(experiment, stamp, json.dumps(overview), json.dumps({"progress": progress, "bests": bests}))],
        "ON CONFLICT (experiment) DO UPDATE SET"
        " stamp = excluded.stamp, overview = excluded.overview, announced = excluded.announced",
    )


def overviews(database: Database) -> list[Any]:
    with database.read() as transaction:
        rows = transaction.run(
            "SELECT name, overview FROM adswitch_experiments"
            " LEFT JOIN adswitch_overviews ON experiment = id ORDER BY name"
        )
    return [{"name": name, **json.loads(overview or "{}")} for name, overview in rows]


def outdated(database: Database) -> list[tuple[str, int]]:
    """The names and stamps of the experiments that have changed since their overview."""
    with database.read() as transaction:
        rows = transaction.run(
            "SELECT name, own.stamp FROM adswitch_experiments AS own LEFT JOIN adswitch_overviews AS seen"
            " ON experiment = id WHERE seen.stamp IS NULL OR seen.stamp <> own.stamp"
        )
    return [(name, stamp) for name, stamp in rows]
