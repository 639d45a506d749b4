"""Everything that writes. Each method is one transaction, and returns only when that is on disk."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from adswitch.experiment.results import Snapshot
from adswitch.experiment.settings import Settings
from adswitch.service.bodies import MAX_EXPERIMENTS, ExperimentEdit, NamedArmEdit
from adswitch.service.ledger import events
from adswitch.service.ledger.addresses import Addresses
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide, Deciding
from adswitch.service.ledger.journal import Journal
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.rewarding import Credit, Rewarding
from adswitch.service.ledger.store import Served, Store, save_settings
from adswitch.service.refusal import Refusal, refusing

# How many decisions a transaction settles or prunes beyond the number that it makes.
CHUNK = 2000

Job = Decide | Credit


class Reading(NamedTuple):
    """An experiment at one moment, safe to read from any thread."""

    id: int
    name: str
    snapshot: Snapshot
    ignored: list[str]  # attributes that this server was sent, and that are not listed
    absent: list[str]  # attributes that are listed, and have never come

    def results(self) -> Any:
        return self.snapshot.results(self.name)


class Ledger:
    """For one thread at a time."""

    def __init__(
        self, database: Database, clock: Callable[[], float] = time.time, dice: random.Random | None = None
    ) -> None:
        self.database, self.clock = database, clock
        self.keys, self._addresses = Keys(database), Addresses()
        self._store = Store(database, dice or random.Random(random.getrandbits(128)))

    def apply(self, jobs: Sequence[Job]) -> list[Any]:
        """Each job's list of replies, or the Refusal that it met. A job with no items only does upkeep."""
        results: list[Any] = [None] * len(jobs)
        decides = {at: job for at, job in enumerate(jobs) if isinstance(job, Decide)}
        credits = {at: job for at, job in enumerate(jobs) if isinstance(job, Credit)}
        rewarding = Rewarding(self.keys, list(credits.values()))
        with self._store.write() as journal:
            names = rewarding.names.union(job.name for job in decides.values())
            experiments = self._store.lock(journal, names, rewarding.ids)
            now = journal.now = self.clock()
            by_name = {experiment.name: experiment for experiment in experiments}
            checked, claims, serials = {}, set[int](), set[int]()
            rewarding.aim(experiments, claims, serials)
            for at, job in decides.items():
                try:
                    checked[at] = Deciding(job, by_name.get(job.name), self.keys, claims)
                except Refusal as refusal:
                    results[at] = refusal
            journal.recall(claims, serials)

            for at, statuses in zip(credits, rewarding.apply(journal, self._addresses), strict=True):
                results[at] = statuses
            for experiment in experiments:
                if experiment.core.is_due(now):
                    experiment.core.catch_up(now, CHUNK + sum(len(job.items) for job in jobs))
            for at, deciding in checked.items():
                address = decides[at].caller.address
                conduct = self._addresses.conduct(deciding.experiment.id, address, now) if address else None
                results[at] = deciding.answer(now, conduct)
        return results

    def put(self, name: str, edit: ExperimentEdit) -> None:
        with self._store.write() as journal:
            transaction = journal.transaction
            transaction.lock_administration()
            for experiment in self._store.lock(journal, [name]):
                with refusing():
                    settings = experiment.core.settings.edited(edit, started=experiment.progress.next > 0)
                return self._change(journal, experiment, settings)
            if transaction.run("SELECT count(*) FROM adswitch_experiments")[0][0] >= MAX_EXPERIMENTS:
                raise Refusal(422, f"a database may hold at most {MAX_EXPERIMENTS} experiments")
            if "arms" not in edit:
                raise Refusal(
                    422, f"arms: there is no experiment named {name!r}, and a new one needs its arms"
                )
            with refusing():
                settings = Settings().edited(edit)
            added = self._store.add(journal, name, settings)
            events.add(
                transaction, added.id, self.clock(), {"kind": "edit", "text": "Created the experiment."}
            )
            return save_settings(transaction, added)

    def edit_arm(self, name: str, edit: NamedArmEdit) -> None:
        with self._store.write() as journal:
            experiment = self._store.lock_one(journal, name)
            settings, arms = experiment.core.settings, list(experiment.core.settings.arms)
            place = experiment.core.places.get(edit["name"])
            if place is None or arms[place].status == "retired":
                raise Refusal(404, f"the experiment has no arm named {edit['name']!r}")
            with refusing():
                arms[place] = arms[place].edited(edit)
                settings = replace(settings, arms=arms)
            self._change(journal, experiment, settings)

    def _change(self, journal: Journal, experiment: Served, settings: Settings) -> None:
        journal.now, old = self.clock(), experiment.core.settings
        with refusing():
            experiment.core.change(settings, journal.now)
        if text := " ".join(events.edits(old, settings)):
            events.add(journal.transaction, experiment.id, journal.now, {"kind": "edit", "text": text})
        save_settings(journal.transaction, experiment)

    def delete_some(self, name: str) -> bool:
        """Call until this returns True: other experiments get their turns in between."""
        with self._store.write() as journal:
            experiment, run = self._store.lock_one(journal, name), journal.transaction.run
            progress = experiment.progress
            if min(progress.settled, experiment.core.counted()) > progress.kept + CHUNK:
                experiment.records.drop(progress.kept, progress.kept + CHUNK)
                progress.kept += CHUNK
                experiment.core.learned |= not experiment.core.live  # It could not be replayed from these.
                return False
            experiment.records.drop(progress.kept, progress.next)
            for table in ("adswitch_totals", "adswitch_settings", "adswitch_policies"):
                run(f"DELETE FROM {table} WHERE experiment = ?", experiment.id)
            run("DELETE FROM adswitch_experiments WHERE id = ?", experiment.id)
            events.forget(journal.transaction, experiment.id)
            self._store.forget(experiment)
            return True

    def read(self, name: str) -> Reading | None:
        """Settles first. Call again while this returns None: more decisions are ready to be settled."""
        with self._store.write() as journal:
            experiment = self._store.lock_one(journal, name)
            core, progress = experiment.core, experiment.progress
            now = journal.now = self.clock()
            if progress.settled < progress.next:
                core.settle(now, CHUNK)
            if progress.settled < progress.next and progress.settle_at <= now:
                return None
            listed = core.learner.policy.attributes.listed if core.settings.attributes else []
            absent = [each.name for each in listed if each.numeric is None]
            ignored = sorted(experiment.sent.difference(core.settings.attributes))
            return Reading(experiment.id, name, Snapshot.of(core, now), ignored, absent)

    def note_results(self, reading: Reading, stamp: int, results: Any) -> None:
        """`stamp` is one that the experiment had before the reading."""
        with self._store.write() as journal:
            if self._store.lock_one(journal, reading.name).id == reading.id:
                events.note_results(journal.transaction, reading.id, stamp, self.clock(), results)

    def read_whole(self, name: str) -> Reading:
        """For a caller that holds up nobody."""
        while not (reading := self.read(name)):
            pass
        return reading

    def check_health(self) -> None:
        """A real write, since a full disk still answers reads."""
        with self.database.write() as transaction:
            transaction.run("UPDATE adswitch_server SET checked = ?", self.clock())
