"""Everything that writes. Each method is one transaction, and returns only when that is on disk."""

import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from adswitch.service.bodies import MAX_EXPERIMENTS, ArmEdit, ExperimentEdit
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide, Deciding
from adswitch.service.ledger.experiment import Progress
from adswitch.service.ledger.keys import Keys
from adswitch.service.ledger.rewarding import Credit, Rewarding
from adswitch.service.ledger.settings import Settings
from adswitch.service.ledger.settling import drop, prune, settle
from adswitch.service.ledger.store import Store, save_settings
from adswitch.service.refusal import Refusal, no_such_experiment

# How many decisions a transaction settles or prunes beyond the number that it makes.
CHUNK = 2000

Job = Decide | Credit


@dataclass(frozen=True)
class Snapshot:
    """An experiment at one moment, safe to read from any thread."""

    id: int
    name: str
    settings: Settings
    progress: Progress
    weights: dict[int, float]
    adjustable: bool
    identified: int | None
    behind: bool  # More decisions are ready to be settled.


class Ledger:
    """For one thread at a time."""

    def __init__(self, database: Database, clock: Callable[[], float] = time.time) -> None:
        self.database, self.clock = database, clock
        self.keys = Keys(database)
        self._store = Store(database)

    def apply(self, jobs: Sequence[Job]) -> list[Any]:
        """Each job's list of replies, or the Refusal that it met. A job with no items only does upkeep."""
        results: list[Any] = [None] * len(jobs)
        decides = {at: job for at, job in enumerate(jobs) if isinstance(job, Decide)}
        credits = {at: job for at, job in enumerate(jobs) if isinstance(job, Credit)}
        rewarding = Rewarding(self.keys, list(credits.values()))
        with self._store.write() as transaction:
            names = (job.name for job in decides.values())
            experiments = self._store.lock(transaction, names, rewarding.experiment_ids)
            now = self.clock()
            by_id = {experiment.id: experiment for experiment in experiments}
            for at, statuses in zip(credits, rewarding.apply(transaction, by_id, now), strict=True):
                results[at] = statuses

            most = CHUNK + sum(len(job.items) for job in jobs)
            for experiment in experiments:
                if experiment.progress.settle_at <= now:
                    settle(transaction, experiment, now, most)
                if experiment.progress.prune_at <= now:
                    prune(transaction, experiment, now, most)

            by_name = {experiment.name: experiment for experiment in experiments}
            deciding, checked = Deciding(transaction, self.keys, now), {}
            for at, job in decides.items():
                try:
                    if job.name not in by_name:
                        raise no_such_experiment(job.name)
                    checked[at] = deciding.check(by_name[job.name], job)
                except Refusal as refusal:
                    results[at] = refusal
            deciding.recall()
            for at, requests in checked.items():
                results[at] = deciding.answer(by_name[decides[at].name], requests)
            deciding.save()
        return results

    def put(self, name: str, edit: ExperimentEdit) -> None:
        with self._store.write() as transaction:
            transaction.lock_administration()
            if found := self._store.lock(transaction, [name]):
                [experiment] = found
                experiment.change(experiment.settings.edited(edit, started=experiment.started))
            elif transaction.run("SELECT count(*) FROM adswitch_experiments")[0][0] >= MAX_EXPERIMENTS:
                raise Refusal(422, f"a database may hold at most {MAX_EXPERIMENTS} experiments")
            else:
                experiment = self._store.add(transaction, name, Settings().edited(edit))
            save_settings(transaction, experiment)

    def edit_arm(self, name: str, arm: str, edit: ArmEdit) -> None:
        with self._store.write() as transaction:
            experiment = self._store.lock_one(transaction, name)
            experiment.change(experiment.settings.with_arm_edited(arm, edit))
            save_settings(transaction, experiment)

    def delete_some(self, name: str) -> bool:
        """Call until this returns True: other experiments get their turns in between."""
        with self._store.write() as transaction:
            experiment = self._store.lock_one(transaction, name)
            progress = experiment.progress
            if progress.settled - progress.kept > CHUNK:
                drop(transaction, experiment, progress.kept + CHUNK)
                return False
            drop(transaction, experiment, progress.next)
            for table in ("adswitch_totals", "adswitch_settings", "adswitch_policies"):
                transaction.run(f"DELETE FROM {table} WHERE experiment = ?", experiment.id)
            transaction.run("DELETE FROM adswitch_experiments WHERE id = ?", experiment.id)
            self._store.forget(experiment)
            return True

    def snapshot(self, name: str) -> Snapshot:
        """Settles first. Call again while the result is `behind`."""
        with self._store.write() as transaction:
            experiment = self._store.lock_one(transaction, name)
            now, policy, progress = self.clock(), experiment.policy, experiment.progress
            if progress.settled < progress.next:
                settle(transaction, experiment, now, CHUNK)
            return Snapshot(
                experiment.id,
                name,
                experiment.settings,
                deepcopy(progress),
                experiment.chances(experiment.active),
                experiment.adjustable,
                policy.best if getattr(policy, "done", False) else None,
                progress.settled < progress.next and progress.settle_at <= now,
            )

    def check_health(self) -> None:
        """A real write, since a full disk still answers reads."""
        with self.database.write() as transaction:
            transaction.run("UPDATE adswitch_server SET checked = ?", self.clock())
