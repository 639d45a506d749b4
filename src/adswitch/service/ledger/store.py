"""Lock, load and save experiments. What was loaded is kept until another server changes it."""

import json
import random
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from pydantic import TypeAdapter

import adswitch
from adswitch.service.ledger.database import Database, Transaction
from adswitch.service.ledger.experiment import Experiment, Progress
from adswitch.service.ledger.settings import Settings
from adswitch.service.refusal import no_such_experiment

SETTINGS, PROGRESS = TypeAdapter(Settings), TypeAdapter(Progress)


class Store:
    """For one thread."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[int, Experiment] = {}
        self._locked: list[Experiment] = []

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """A transaction that ends by saving the experiments that it locked."""
        self._locked = []
        try:
            with self._database.write() as transaction:
                yield transaction
                for experiment in self._locked:
                    _save(transaction, experiment)
        except BaseException:
            # Memory may now be ahead of the database.
            for experiment in self._locked:
                self.forget(experiment)
            raise

    def forget(self, experiment: Experiment) -> None:
        self._known.pop(experiment.id, None)

    def lock(
        self, transaction: Transaction, names: Iterable[str], ids: Collection[int] = ()
    ) -> list[Experiment]:
        """Those of the experiments that exist. Locking in order of id rules out deadlock."""
        rows = transaction.run(
            f"SELECT id, stamp, revision FROM adswitch_experiments WHERE name {transaction.IN_LIST}"
            f" OR id {transaction.IN_LIST} ORDER BY id {transaction.FOR_UPDATE}",
            transaction.listed(set(names)),
            transaction.listed(ids),
        )
        for number, stamp, revision in rows:
            known = self._known.get(number)
            if not known or known.stamp != stamp:
                settings = known.settings if known and known.revision == revision else None
                known = self._known[number] = _load(transaction, number, settings)
                known.stamp, known.revision = stamp, revision
            self._locked.append(known)
        return self._locked

    def lock_one(self, transaction: Transaction, name: str) -> Experiment:
        for experiment in self.lock(transaction, [name]):
            return experiment
        raise no_such_experiment(name)

    def add(self, transaction: Transaction, name: str, settings: Settings) -> Experiment:
        """The caller holds the administration lock."""
        [(number,)] = transaction.run("SELECT coalesce(max(id), 0) + 1 FROM adswitch_experiments")
        experiment = self._known[number] = Experiment.start(number, name, settings)
        self._locked.append(experiment)
        transaction.insert("adswitch_experiments", [(number, name, 0, 0, 0.0, "", b"")])
        transaction.insert("adswitch_settings", [(number, "", "")])
        return experiment


def stored_settings(transaction: Transaction, number: int) -> Settings:
    [(text,)] = transaction.run("SELECT settings FROM adswitch_settings WHERE experiment = ?", number)
    return SETTINGS.validate_json(text)


def _load(transaction: Transaction, number: int, settings: Settings | None) -> Experiment:
    [(name, progress, policy)] = transaction.run(
        "SELECT name, progress, policy FROM adswitch_experiments WHERE id = ?", number
    )
    settings = settings or stored_settings(transaction, number)
    return Experiment(number, name, settings, PROGRESS.validate_json(progress), adswitch.from_bytes(policy))


def _new_stamp() -> int:
    # Random, as a count would repeat after a restore and pass off other contents as the known ones.
    return random.getrandbits(63)


def save_settings(transaction: Transaction, experiment: Experiment) -> None:
    experiment.revision = _new_stamp()
    transaction.run(
        "UPDATE adswitch_settings SET origins = ?, settings = ? WHERE experiment = ?",
        json.dumps(experiment.settings.origins),
        SETTINGS.dump_json(experiment.settings).decode(),
        experiment.id,
    )


def _save(transaction: Transaction, experiment: Experiment) -> None:
    if not (experiment.progress_changed or experiment.policy_changed):
        return
    progress = experiment.progress
    experiment.stamp = _new_stamp()
    transaction.run(
        "UPDATE adswitch_experiments SET stamp = ?, revision = ?, due = ?, progress = ?,"
        " policy = coalesce(?, policy) WHERE id = ?",
        experiment.stamp,
        experiment.revision,
        min(progress.settle_at, progress.prune_at),
        PROGRESS.dump_json(progress).decode(),
        experiment.policy.to_bytes() if experiment.policy_changed else None,
        experiment.id,
    )
    experiment.progress_changed = experiment.policy_changed = False
