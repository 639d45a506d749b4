"""Any mix of requests, split into transactions in any way, against a model with no database."""

import itertools
import random
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adswitch.service.ledger.backup import back_up
from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Ledger
from adswitch.service.ledger.rewarding import Credit
from tests.service.servers import Clock

WINDOW, STICKY = 5, 8
ids = st.none() | st.sampled_from("xyz")
among = st.none() | st.lists(st.sampled_from("ABC"), min_size=1, max_size=2)
requests = st.lists(st.fixed_dictionaries({"visitor": ids, "request_id": ids, "among": among}), max_size=4)
rewards = st.lists(st.tuples(st.integers(0, 20), st.sampled_from([0.0, 0.5, 1.0])), max_size=4)
transactions = st.lists(st.tuples(st.integers(0, 4), st.booleans(), rewards, requests, requests), max_size=10)
names = (f"e{number}" for number in itertools.count())


class Model:
    def __init__(self):
        self.made, self.paid, self.requests, self.visitors, self.seen = {}, {}, {}, {}, {}

    def reward(self, decision_id, value, now):
        if decision_id in self.paid:
            return "duplicate"
        if now >= self.seen[decision_id] + WINDOW:
            return "late"
        self.paid[decision_id] = value
        return "accepted"

    def check(self, request, reply, now):
        allowed, sticky = request["among"] or "ABC", self.visitors.get(request["visitor"])
        if request["request_id"] in self.requests:
            assert reply == self.requests[request["request_id"]]
            return
        if sticky and sticky["arm"] in allowed and now < self.made[sticky["id"]][1] + STICKY:
            assert reply == sticky
        else:
            assert reply["id"] not in self.made
            assert reply["arm"] in allowed
            self.made[reply["id"]] = (reply["arm"], now)
        self.seen[reply["id"]] = now
        for known, key in ((self.visitors, request["visitor"]), (self.requests, request["request_id"])):
            if key:
                known[key] = reply


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(transactions)
def test_the_ledger_agrees_with_the_model(location, transactions):
    clock, name, model = Clock(), next(names), Model()
    with closing(Database(location)) as database:
        ledgers = Ledger(database, clock), Ledger(database, clock)
        arms = [{"name": arm} for arm in "ABC"]
        ledgers[0].put(name, {"arms": arms, "reward_window_seconds": WINDOW, "sticky_seconds": STICKY})
        for pause, second, rewards, first_batch, second_batch in transactions:
            clock.now += pause
            issued = list(model.made)
            sent = [{"id": issued[at % len(issued)], "value": value} for at, value in rewards if issued]
            jobs = [Decide(name, first_batch), Credit(sent), Decide(name, second_batch)]
            first_replies, statuses, second_replies = ledgers[second].apply(jobs)
            assert statuses == [model.reward(each["id"], each["value"], clock.now) for each in sent]
            for request, reply in zip(
                first_batch + second_batch, first_replies + second_replies, strict=True
            ):
                model.check(request, reply, clock.now)
        counters = ledgers[0].read_whole(name).snapshot.counters
    for place, arm in enumerate("ABC"):
        own = [decision_id for decision_id, made in model.made.items() if made[0] == arm]
        assert counters.decisions[place] == len(own)
        assert counters.reward[place] == sum(model.paid.get(decision_id, 0) for decision_id in own)
    final = [
        decision_id in model.paid or clock.now >= made[1] + WINDOW for decision_id, made in model.made.items()
    ]
    assert counters.settled - counters.kept == [*final, False].index(False)


@pytest.mark.parametrize("policy", ["tracker", "adswitch:c1=1,c2=1", "track-and-stop"])
def test_replayed_commits_give_the_choices_of_a_server_that_never_stopped(
    location, policy, tmp_path, closed_later
):
    clock, coin = Clock(), random.Random()
    first = Ledger(closed_later(Database(location)), clock, coin)
    settings = {"reward_window_seconds": 3, "holdout": 0.2, "sticky_seconds": 0, "retention_seconds": 50}
    first.put("e", {"arms": [{"name": "A"}, {"name": "B"}], "policy": policy, "horizon": 2000, **settings})
    back_up(location, tmp_path / "twin.db")
    steady = Ledger(closed_later(Database(str(tmp_path / "twin.db"))), clock, coin)
    servers = [first, Ledger(first.database, clock, coin)]

    def run(ledger_at):
        coin.seed(1)
        dice, clock.now, rewards, seen = random.Random(2), 0.0, [], []
        for step in range(200):
            clock.now += 0.1 + dice.random() * (step % 50 < 10)
            jobs = [Credit(rewards), Decide("e", [{}] * dice.randrange(30))]
            decisions = ledger_at(step).apply(jobs)[1]
            liked = "AB"[step // 100]
            rewards = [
                {"id": each["id"], "value": 1.0}
                for each in decisions
                if dice.random() < 0.3 + 0.4 * (each["arm"] == liked)
            ]
            seen += [(each["arm"], each["probability"]) for each in decisions]
        return seen

    assert run(
        lambda step: servers[step % 3 % 2] if step % 7 else Ledger(first.database, clock, coin)
    ) == run(lambda _: steady)
