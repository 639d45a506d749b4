"""What an experiment with many arms learns is worked out on a copy, so that other experiments need not wait.

A draft is made on any thread, from a transaction that only reads. The ledger then swaps it in.
"""

from collections.abc import Callable
from dataclasses import dataclass

from adswitch.experiment.core import Core
from adswitch.experiment.settings import Settings
from adswitch.service.ledger.journal import Journal
from adswitch.service.ledger.store import Served, Store, stored_settings

LARGE = 64  # arms

type Editor = Callable[[Settings, bool], Settings]  # is also told whether there are decisions yet


def _footing(experiment: Served) -> tuple[object, ...]:
    knowledge = experiment.core.learner.knowledge
    learned = knowledge.time, knowledge.tally.decisions
    return experiment.id, experiment.revision, experiment.counters.next > 0, learned


@dataclass(frozen=True)
class Draft:
    footing: tuple[object, ...]
    core: Core
    news: int  # how many of the counters' it has learned from
    saved: tuple[bytes, bytes]

    def fits(self, experiment: Served) -> bool:
        """False if the experiment has been edited, or has learned, since the copy was made."""
        return self.footing == _footing(experiment)

    def swap_into(self, experiment: Served) -> None:
        del experiment.counters.news[: self.news]
        self.core.resume(experiment.counters, experiment.records)
        experiment.core, experiment.saved = self.core, self.saved


def draft(store: Store, journal: Journal, name: str, now: float, editor: Editor | None) -> Draft | None:
    """The experiment renewed, with its settings edited if there is an `editor`. None if it needs no draft."""
    rows = journal.transaction.run("SELECT id, revision FROM adswitch_experiments WHERE name = ?", name)
    if not rows:
        return None
    [(number, revision)] = rows
    settings = stored_settings(journal.transaction, number)
    if len((editor(settings, True) if editor else settings).arms) <= LARGE:
        return None
    experiment = store.load(journal, number, revision, None)
    core, footing, news = experiment.core, _footing(experiment), len(experiment.counters.news)
    if not core.live:
        return None
    if editor:
        core.relearn(editor(settings, experiment.counters.next > 0), now)
    else:
        core.renew(now)
    core.chances(core.active)  # The next decision would otherwise work out the split.
    learner = core.learner
    saved = learner.policy.to_bytes(), learner.knowledge.to_bytes()
    return Draft(footing, core, news, saved)
