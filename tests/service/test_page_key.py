"""What a visitor can do with the key that they find in a page."""

import random

import pytest

from adswitch.service.callers import Caller
from adswitch.service.ledger import addresses
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Ledger
from adswitch.service.ledger.rewarding import Credit
from adswitch.service.web.requests import network_of
from tests.service.servers import ADMIN, PAGE, Clock, ok

SHOP = "https://shop.example"
DECISIONS = "/v1/experiments/e/decisions"


def test_it_reaches_only_experiments_that_list_sites_one_decision_a_request(web):
    web.put(origins=[SHOP]), web.put([{"name": "A", "payload": "secret"}], "unlaunched")
    assert web.page.post(DECISIONS).status_code == 200
    for path in ("/v1/experiments/{}/decisions", "/ofrep/v1/evaluate/flags/{}"):
        hidden, absent = (web.page.post(path.format(name)) for name in ("unlaunched", "absent"))
        assert (hidden.status_code, hidden.text.replace("unlaunched", "absent")) == (404, absent.text)
    assert [flag["key"] for flag in ok(web.page.post("/ofrep/v1/evaluate/flags"))["flags"]] == ["e"]
    assert (
        web.page.post(f"/v1/decisions/{web.decide('unlaunched')['id']}/reward", json={"value": 1}).status_code
        == 404
    )
    assert web.page.post(DECISIONS + "/batch", json={"requests": [{}, {}]}).status_code == 403
    assert web.page.post("/v1/rewards", json={"rewards": [{"id": "", "value": 1}] * 2}).status_code == 403
    assert web.page.get("/v1/experiments").status_code == 403
    assert ok(web.admin.get("/v1/page-key")) == {"key": PAGE}
    del web.page.headers["Authorization"]
    assert [web.page.post(DECISIONS, params={"key": key}).status_code for key in (PAGE, ADMIN)] == [200, 401]


def test_an_offer_counts_once_it_is_shown_or_rewarded(api):
    api.put(origins=[SHOP], reward_window_seconds=60)
    shown, clicked, unseen = (
        ok(api.page.post(DECISIONS, json={"visitor": n, "offer": True})) for n in range(3)
    )
    assert (api.total(), api.rows("claims")) == (0, [])
    for _ in range(2):
        assert ok(api.page.post(f"/v1/decisions/{shown['id']}/shown")) == {"status": "accepted"}
    assert [api.reward(clicked), api.reward(clicked)] == ["accepted", "duplicate"]
    again = ok(api.page.post(DECISIONS, json={"visitor": 0, "offer": True}))
    assert (again["arm"], api.reward(again), api.reward(shown)) == (shown["arm"], "accepted", "duplicate")
    forged = unseen["id"][:20] + ("A" if unseen["id"][20] != "A" else "B") + unseen["id"][21:]
    assert api.reward_many([{"id": forged}]) == ["unknown"]
    api.clock.now += 61
    assert (api.reward_many([unseen]), api.total(), api.total("reward")) == (["unknown"], 2, 2)


@pytest.fixture
def ledger(tmp_path, closed_later):
    database = closed_later(Database(str(tmp_path / "adswitch.db")))
    ledger = Ledger(database, Clock(), random.Random(1))
    ledger.put("e", {"arms": ["A", "B"], "origins": [SHOP], "reward_window_seconds": 60})
    return ledger


def visit(ledger, count, address, clicks, request=None, shows=lambda arm: True):
    """Ten at a time, as on ten connections."""
    for start in range(0, count, 10):
        ledger.clock.now += 1
        callers = [Caller(SHOP, address or f"visitor {start + n}") for n in range(10)]
        replies = ledger.apply([Decide("e", [request or {"offer": True}], caller) for caller in callers])
        seen = [
            (caller, reply)
            for caller, [reply] in zip(callers, replies, strict=True)
            if reply["id"] and shows(reply["arm"])
        ]
        ledger.apply(
            [
                Credit([{"id": reply["id"]} | ({"value": 1} if clicks(reply["arm"]) else {})], caller)
                for caller, reply in seen
            ]
        )


def honestly(dice):
    return lambda arm: dice.random() < {"A": 0.06, "B": 0.03}[arm]


def settled(ledger):
    ledger.clock.now += 60
    return ledger.read_whole("e").results()


@pytest.mark.parametrize(
    "tricks",
    [
        {"clicks": lambda arm: arm == "B"},
        {"clicks": lambda arm: arm == "B", "request": {"preview": False}},
        {"clicks": lambda arm: True, "request": {"among": ["B"]}},
        {"clicks": lambda arm: True, "shows": lambda arm: arm == "B"},
        {"clicks": lambda arm: False, "shows": lambda arm: arm == "A"},
        {"clicks": lambda arm: arm == "B" and random.random() < 0.08},
    ],
    ids=["clicks on B", "without offers", "asks for B", "shows only B", "shows only A", "a few clicks on B"],
)
def test_one_address_cannot_change_the_answer(ledger, dice, tricks):
    visit(ledger, 10_000, None, honestly(dice))
    assert settled(ledger)["best"] == "A"
    visit(ledger, 10_000, "one address", **tricks)
    results = settled(ledger)
    assert (results["best"], results["leader"], results["changes"]) == ("A", "A", [])
    assert sum(arm["decisions"] for arm in results["arms"].values()) <= 10_000 + addresses.MOST_DECISIONS


def test_an_office_counts_in_full_and_past_its_limit_still_gets_arms(ledger, dice):
    visit(ledger, 2000, None, honestly(dice))
    visit(ledger, addresses.MOST_DECISIONS + 100, "office", honestly(dice))
    assert (
        sum(arm["decisions"] for arm in settled(ledger)["arms"].values()) == 2000 + addresses.MOST_DECISIONS
    )
    job = Decide("e", [{}], Caller(SHOP, "office"))
    [[past]] = ledger.apply([job])
    ledger.clock.now += 86_400
    assert (past["id"], past["arm"] in "AB", bool(ledger.apply([job])[0][0]["id"])) == (None, True, True)


def test_one_subscribers_ipv6_addresses_are_one():
    assert (
        network_of("2001:db8:1:200::1") == network_of("2001:db8:1:2ff::9") != network_of("2001:db8:1:300::1")
    )
    assert network_of("::ffff:192.0.2.1") == network_of("192.0.2.1")
