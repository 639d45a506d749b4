"""Everything that writes. Each method is one transaction, and returns only when that is on disk."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from adswitch.experiment.results import Snapshot
from adswitch.experiment.settings import Settings
from adswitch.service.bodies import MAX_EXPERIMENTS, ExperimentEdit, NamedArmEdit
from adswitch.service.ledger import drafts, events
from adswitch.service.ledger.addresses import Addresses
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import UNASKED, Decide, Deciding
from adswitch.service.ledger.drafts import Draft, Editor
from adswitch.service.ledger.journal import Journal
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.rewarding import Credit, Rewarding
from adswitch.service.ledger.store import Served, Store, save_settings
from adswitch.service.refusal import Refusal, refusing

# How many decisions a transaction settles or prunes beyond the number that it makes.
CHUNK = 2000

type Job = Decide | Credit


class Reading(NamedTuple):
    """An experiment at one moment, safe to read from any thread."""

    id: int
    name: str
    snapshot: Snapshot
    ignored: list[str]  # attributes that this server was sent, and that are not listed
    absent: list[str]  # attributes that are listed, and have never come

    def results(self) -> Any:
        return self.snapshot.results(self.name)


def editor_of(edit: ExperimentEdit) -> Editor:
    return lambda settings, started: settings.edited(edit, started=started)


def arm_editor(edit: NamedArmEdit) -> Editor:
    def editor(settings: Settings, started: bool) -> Settings:
        if not (edited := settings.with_arm(edit)):
            raise Refusal(404, f"the experiment has no arm named {edit['name']!r}")
        return edited

    return editor


class Ledger:
    """For one thread at a time."""

    def __init__(
        self, database: Database, clock: Callable[[], float] = time.time, dice: random.Random | None = None
    ) -> None:
        self.database, self.clock = database, clock
        self.keys, self._addresses = Keys(database), Addresses()
        self.overdue: set[str] | None = None  # Whoever sets this will `draft` and `renew` those in it.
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
                core = experiment.core
                if self.overdue is not None and core.live and len(core.places) > drafts.LARGE:
                    core.renew_elsewhere = partial(self.overdue.add, experiment.name)
                if core.is_due(now):
                    core.catch_up(now, CHUNK + sum(len(job.items) for job in jobs))
            for at, deciding in checked.items():
                address = decides[at].caller.address
                conduct = self._addresses.conduct(deciding.experiment.id, address, now) if address else None
                results[at] = deciding.answer(now, conduct)
        return results

    def put(self, name: str, edit: ExperimentEdit, draft: Draft | None = None) -> None:
        with self._store.write() as journal:
            transaction = journal.transaction
            transaction.lock_administration()
            for experiment in self._store.lock(journal, [name]):
                return self._change(journal, experiment, editor_of(edit), draft)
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

    def edit(self, name: str, editor: Editor, draft: Draft | None = None) -> None:
        with self._store.write() as journal:
            self._change(journal, self._store.lock_one(journal, name), editor, draft)

    def _change(self, journal: Journal, experiment: Served, editor: Editor, draft: Draft | None) -> None:
        journal.now, old = self.clock(), experiment.core.settings
        if draft and draft.fits(experiment):
            draft.swap_into(experiment)
            experiment.core.leave_behind(old, journal.now)
        else:
            with refusing():
                experiment.core.change(editor(old, experiment.counters.next > 0), journal.now)
        if text := " ".join(events.edits(old, experiment.core.settings)):
            events.add(journal.transaction, experiment.id, journal.now, {"kind": "edit", "text": text})
        save_settings(journal.transaction, experiment)

    def draft(self, name: str, editor: Editor | None = None) -> Draft | None:
        """Any thread may call this, since it only reads. A faulty edit gives None, and `edit` refuses it."""
        with self.database.read() as transaction, suppress(ValueError):
            return drafts.draft(self._store, Journal(transaction), name, self.clock(), editor)
        return None

    def renew(self, name: str, draft: Draft) -> None:
        with self._store.write() as journal:
            for experiment in filter(draft.fits, self._store.lock(journal, [name])):
                draft.swap_into(experiment)
                experiment.core.prune(self.clock(), CHUNK)

    def delete_some(self, name: str) -> bool:
        """Call until this returns True: other experiments get their turns in between."""
        with self._store.write() as journal:
            experiment, run = self._store.lock_one(journal, name), journal.transaction.run
            counters = experiment.counters
            if min(counters.settled, experiment.core.counted()) > counters.kept + CHUNK:
                experiment.records.drop(counters.kept, counters.kept + CHUNK)
                counters.kept += CHUNK
                experiment.core.learned |= not experiment.core.live  # It could not be replayed from these.
                return False
            experiment.records.drop(counters.kept, counters.next)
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
            core, counters = experiment.core, experiment.counters
            now = journal.now = self.clock()
            if counters.settled < counters.next:
                core.settle(now, CHUNK)
            if counters.settled < counters.next and counters.settle_at <= now:
                return None
            listed = core.learner.policy.attributes.listed if core.settings.attributes else []
            absent = [each.name for each in listed if each.numeric is None]
            ignored = sorted(experiment.sent.difference(core.settings.attributes, UNASKED))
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
