"""Lock, load and save experiments.

A policy's state is large beside a few decisions, so it is stored only now and then. Each commit notes how far
the policy has got, and a server that is behind, or new, replays the commits that it lacks from the ledger.
"""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from pydantic import TypeAdapter

import adswitch
from adswitch.service.ledger.database import Database, Transaction
from adswitch.service.ledger.experiment import Experiment, Progress
from adswitch.service.ledger.settings import Settings
from adswitch.service.ledger.settling import outcomes, teach
from adswitch.service.refusal import no_such_experiment

SETTINGS, PROGRESS = TypeAdapter(Settings), TypeAdapter(Progress)
MOST_COMMITS_TO_REPLAY = 32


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
                self._known.pop(number, None)  # A replay that fails leaves it half done.
                known = self._known[number] = _load(transaction, number, revision, known)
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
        transaction.insert("adswitch_experiments", [(number, name, 0, 0, 0.0, "")])
        transaction.insert("adswitch_policies", [(number, b"")])
        transaction.insert("adswitch_settings", [(number, "", "")])
        return experiment


def stored_settings(transaction: Transaction, number: int) -> Settings:
    [(text,)] = transaction.run("SELECT settings FROM adswitch_settings WHERE experiment = ?", number)
    return SETTINGS.validate_json(text)


def _load(transaction: Transaction, number: int, revision: int, known: Experiment | None) -> Experiment:
    [(name, text)] = transaction.run("SELECT name, progress FROM adswitch_experiments WHERE id = ?", number)
    progress = PROGRESS.validate_json(text)
    stamps = [commit[0] for commit in progress.commits]
    if known and known.stamp in stamps:
        policy, start = known.policy, stamps.index(known.stamp)
    else:
        [(saved,)] = transaction.run("SELECT policy FROM adswitch_policies WHERE experiment = ?", number)
        policy, start = adswitch.from_bytes(saved), 0
    settings = (
        known.settings if known and known.revision == revision else stored_settings(transaction, number)
    )
    experiment = Experiment(number, name, settings, progress, policy)
    experiment.stamp, experiment.revision = stamps[-1], revision
    # A transaction settles first and chooses second. A choice is replayed without its `among`, which
    # draws the same random number and bears on nothing that is learned.
    for (_, settled, chosen), (_, then_settled, then_chosen) in pairwise(progress.commits[start:]):
        if then_settled > settled:
            teach(experiment, outcomes(transaction, settled, then_settled))
        for _ in range(then_chosen - chosen):
            policy.choose()
    return experiment


def _new_stamp() -> int:
    # Random, as a count would repeat after a restore and pass off other contents as the known ones.
    return secrets.randbits(63)


def save_settings(transaction: Transaction, experiment: Experiment) -> None:
    experiment.revision = _new_stamp()
    transaction.run(
        "UPDATE adswitch_settings SET origins = ?, settings = ? WHERE experiment = ?",
        json.dumps(experiment.settings.origins),
        SETTINGS.dump_json(experiment.settings).decode(),
        experiment.id,
    )


def _save(transaction: Transaction, experiment: Experiment) -> None:
    if not experiment.changed:
        return
    progress, commits = experiment.progress, experiment.progress.commits
    experiment.stamp = _new_stamp()
    commits.append((experiment.stamp, progress.settled, progress.chosen))
    steps = progress.settled + progress.chosen - sum(commits[0][1:])
    # Beyond this many steps, a replay costs more than loading the state.
    worthwhile = steps > 500 + 10 * len(progress.decisions)
    if experiment.must_store_policy or worthwhile or len(commits) > MOST_COMMITS_TO_REPLAY:
        del commits[:-1]
        sql = "UPDATE adswitch_policies SET policy = ? WHERE experiment = ?"
        transaction.run(sql, experiment.policy.to_bytes(), experiment.id)
    transaction.run(
        "UPDATE adswitch_experiments SET stamp = ?, revision = ?, due = ?, progress = ? WHERE id = ?",
        experiment.stamp,
        experiment.revision,
        min(progress.settle_at, progress.prune_at),
        PROGRESS.dump_json(progress).decode(),
        experiment.id,
    )
    experiment.changed = experiment.must_store_policy = False
