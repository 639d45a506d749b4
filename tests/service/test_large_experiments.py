"""An experiment with many arms learns on a copy, while the ledger goes on."""

import threading

import pytest

from adswitch.experiment.core import Core
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Ledger, editor_of
from adswitch.service.ledger.rewarding import Credit
from tests.service.servers import Clock, wait_for

ARMS = [f"arm {number}" for number in range(100)]


def listed(names):
    return {"arms": [{"name": name} for name in names]}


@pytest.fixture
def ledger(location, closed_later):
    ledger = Ledger(closed_later(Database(location)), Clock())
    ledger.keys.install("admin", "client", "page")
    ledger.overdue = set()
    ledger.put("e", listed(ARMS))
    return ledger


def visit(ledger, count=1000):
    """Everyone who sees the first arm clicks."""
    [decisions] = ledger.apply([Decide("e", [{}] * count)])
    clicks = [{"id": each["id"], "value": 1} for each in decisions if each["arm"] == ARMS[0]]
    ledger.apply([Credit(clicks)])
    return len(clicks)


def known(ledger):
    """The views and the reward in the knowledge, as a new server finds it."""
    return (
        Ledger(ledger.database, ledger.clock).read_whole("e").snapshot.current.tally.sums[:2].sum((1, 2, 3))
    )


def test_what_comes_while_a_draft_is_made_counts_once(ledger):
    before = visit(ledger)
    assert ledger.overdue == {"e"}
    draft = ledger.draft("e")
    meanwhile = visit(ledger)
    assert meanwhile < 30
    ledger.renew("e", draft)
    ledger.renew("e", draft)
    after = visit(ledger)
    assert after > 200
    assert known(ledger).tolist() == [3000, before + meanwhile + after]


def test_it_learns_before_any_upkeep_has_been_due(ledger):
    ledger.apply([Decide("e", [{}] * 1000)])
    ledger.renew("e", ledger.draft("e"))
    assert known(ledger).tolist() == [1000, 0]


@pytest.mark.parametrize("overtaken", [False, True])
def test_an_edit_holds_whether_or_not_its_draft_still_fits(ledger, overtaken):
    clicks, edit = visit(ledger), listed([*ARMS, "new"]) | {"control": "new"}
    draft = ledger.draft("e", editor_of(edit))
    clicks += visit(ledger)
    if overtaken:
        ledger.put("e", {"holdout": 0.1})
    ledger.put("e", edit, draft)
    reading = Ledger(ledger.database, ledger.clock).read_whole("e")
    assert reading.snapshot.counters.lift_from == 2000
    results = reading.results()
    assert (len(results["arms"]), results["holdout"], results["leader"]) == (101, 0.1 * overtaken, ARMS[0])
    assert known(ledger).tolist() == [2000, clicks]


def test_the_service_renews_and_edits_it_off_the_ledgers_thread(web, dice, monkeypatch):
    web.put(ARMS[:2])
    web.decide()
    threads, renew = set(), Core.renew
    monkeypatch.setattr(
        Core, "renew", lambda *given: (threads.add(threading.current_thread().name), renew(*given))
    )
    web.put(ARMS)
    rates = dict.fromkeys(ARMS, 0.01) | {ARMS[7]: 0.9}
    wait_for(lambda: sum(each["arm"] == ARMS[7] for each in web.traffic(rates, 1, dice)) > 250)
    assert web.admin.patch("/v1/experiments/e/arms", json={"name": ARMS[7], "paused": True}).is_success
    assert ARMS[7] not in {each["arm"] for each in web.decide_many(500)}
    assert threads == {"aside_0"}
