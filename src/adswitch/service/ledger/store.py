"""Lock, load and save experiments.

What an experiment has learned is large beside a few decisions, so it is stored only now and then. Each commit
notes how far the policy has got, and a server that is behind, or new, replays the commits that it lacks.
"""

import json
import secrets
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import NamedTuple

from pydantic import TypeAdapter

from adswitch.experiment.core import Core
from adswitch.experiment.counters import Counters
from adswitch.experiment.knowledge import Knowledge
from adswitch.experiment.learners import learner_for
from adswitch.experiment.settings import Settings
from adswitch.policies import registry
from adswitch.service.ledger.database import Database, Transaction
from adswitch.service.ledger.journal import Journal, StoredRecords
from adswitch.service.ledger.totals import Extent
from adswitch.service.refusal import no_such_experiment, refusing

MOST_COMMITS_TO_REPLAY = 32


class Commit(NamedTuple):
    stamp: int
    settled: int
    chosen: int


@dataclass(slots=True)
class StoredCounters(Counters):
    totals: Extent = field(default_factory=Extent)


SETTINGS, COUNTERS, COMMITS = TypeAdapter(Settings), TypeAdapter(StoredCounters), TypeAdapter(list[Commit])


@dataclass(eq=False)
class Served:
    """An experiment in this server's memory."""

    id: int
    name: str
    core: Core
    records: StoredRecords
    counters: StoredCounters
    commits: list[Commit]  # since the policy was stored, that one included
    revision: int = 0  # of the settings
    stored_counters: str = ""
    saved: tuple[bytes, bytes] | None = None  # the policy and the knowledge, if a draft has packed them
    sent: set[str] = field(default_factory=set)  # some names of attributes, which are never stored


class Store:
    """For one thread."""

    def __init__(self, database: Database, dice: Random) -> None:
        self._database, self._dice = database, dice
        self._known: dict[int, Served] = {}
        self._locked: list[Served] = []

    @contextmanager
    def write(self) -> Iterator[Journal]:
        """A transaction that ends by saving the experiments that it locked."""
        self._locked = []
        try:
            with self._database.write() as transaction:
                yield (journal := Journal(transaction))
                journal.flush()
                for experiment in self._locked:
                    _save(transaction, experiment)
        except BaseException:
            # Memory may now be ahead of the database.
            for experiment in self._locked:
                self.forget(experiment)
            raise

    def forget(self, experiment: Served) -> None:
        self._known.pop(experiment.id, None)

    def lock(self, journal: Journal, names: Iterable[str], ids: Collection[int] = ()) -> list[Served]:
        """Those of the experiments that exist. Locking in order of id rules out deadlock."""
        transaction = journal.transaction
        rows = transaction.run(
            f"SELECT id, stamp, revision FROM adswitch_experiments WHERE name {transaction.IN_LIST}"
            f" OR id {transaction.IN_LIST} ORDER BY id {transaction.FOR_UPDATE}",
            transaction.listed(set(names)),
            transaction.listed(ids),
        )
        for number, stamp, revision in rows:
            known = self._known.get(number)
            if not known or known.commits[-1].stamp != stamp:
                self._known.pop(number, None)  # A replay that fails leaves it half done.
                known = self._known[number] = self.load(journal, number, revision, known)
            known.records.journal = journal
            self._locked.append(known)
        return self._locked

    def lock_one(self, journal: Journal, name: str) -> Served:
        for experiment in self.lock(journal, [name]):
            return experiment
        raise no_such_experiment(name)

    def add(self, journal: Journal, name: str, settings: Settings) -> Served:
        """The caller holds the administration lock."""
        transaction, counters = journal.transaction, StoredCounters()
        [(number,)] = transaction.run("SELECT coalesce(max(id), 0) + 1 FROM adswitch_experiments")
        records = StoredRecords(number, journal, counters.totals)
        with refusing():
            core = Core(settings, counters, Core.new_learner(settings, self._dice), records, self._dice)
        core.learned = True
        experiment = self._known[number] = Served(number, name, core, records, counters, [])
        self._locked.append(experiment)
        transaction.insert("adswitch_experiments", [(number, name, 0, 0, 0.0, "", "")])
        transaction.insert("adswitch_policies", [(number, b"", b"")])
        transaction.insert("adswitch_settings", [(number, "", "")])
        return experiment

    def load(self, journal: Journal, number: int, revision: int, known: Served | None) -> Served:
        transaction = journal.transaction
        sql = "SELECT name, progress, commits FROM adswitch_experiments WHERE id = ?"
        [(name, text, listed)] = transaction.run(sql, number)
        counters, commits = COUNTERS.validate_json(text), COMMITS.validate_json(listed)
        records = StoredRecords(number, journal, counters.totals)
        if known and known.commits[-1] in commits:
            core, lacking = known.core, commits[commits.index(known.commits[-1]) :]
            core.resume(counters, records)
        else:
            sql = "SELECT policy, knowledge FROM adswitch_policies WHERE experiment = ?"
            [(policy, knowledge)] = transaction.run(sql, number)
            learner = learner_for(registry.from_bytes(policy), Knowledge.from_bytes(knowledge))
            unchanged = known and known.revision == revision and known.core.settings
            settings = unchanged or stored_settings(transaction, number)
            core, lacking = Core(settings, counters, learner, records, self._dice), commits
        # A transaction settles first and chooses second.
        for before, after in pairwise(() if core.live else lacking):
            core.learner.teach(records.columns(before.settled, after.settled))
            for _ in range(after.chosen - before.chosen):
                core.learner.policy.choose()
        sent = known.sent if known else set()
        return Served(number, name, core, records, counters, commits, revision, text, sent=sent)


def stored_settings(transaction: Transaction, number: int) -> Settings:
    [(text,)] = transaction.run("SELECT settings FROM adswitch_settings WHERE experiment = ?", number)
    return SETTINGS.validate_json(text)


def _new_stamp() -> int:
    # Random, as a count would repeat after a restore and pass off other contents as the known ones.
    return secrets.randbits(63)


def save_settings(transaction: Transaction, experiment: Served) -> None:
    """As ASCII, which a database in any encoding can hold."""
    experiment.revision, settings = _new_stamp(), experiment.core.settings
    transaction.run(
        "UPDATE adswitch_settings SET origins = ?, settings = ? WHERE experiment = ?",
        json.dumps(settings.origins),
        json.dumps(SETTINGS.dump_python(settings)),
        experiment.id,
    )


def _save(transaction: Transaction, experiment: Served) -> None:
    core, counters, commits = experiment.core, experiment.counters, experiment.commits
    text = COUNTERS.dump_json(counters).decode()
    if text == experiment.stored_counters and not core.learned:
        return
    commits.append(Commit(_new_stamp(), counters.settled, counters.chosen))
    steps = 0 if core.live else counters.settled - commits[0].settled + counters.chosen - commits[0].chosen
    # Beyond this many steps, a replay costs more than loading the state.
    worthwhile = steps > 500 + 10 * len(counters.decisions)
    if core.learned or worthwhile or (len(commits) > MOST_COMMITS_TO_REPLAY and not core.live):
        del commits[:-1]
        sql = "UPDATE adswitch_policies SET policy = ?, knowledge = ? WHERE experiment = ?"
        saved = experiment.saved or (core.learner.policy.to_bytes(), core.learner.knowledge.to_bytes())
        transaction.run(sql, *saved, experiment.id)
    del commits[:-MOST_COMMITS_TO_REPLAY]  # A live policy has nothing to replay.
    transaction.run(
        "UPDATE adswitch_experiments SET stamp = ?, revision = ?, due = ?, progress = ?, commits = ?"
        " WHERE id = ?",
        commits[-1].stamp,
        experiment.revision,
        min(counters.settle_at, counters.prune_at),
        text,
        COMMITS.dump_json(commits).decode(),
        experiment.id,
    )
    experiment.stored_counters, experiment.saved, core.learned = text, None, False
