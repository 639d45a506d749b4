from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.servers import Threaded, ok


def refusal(response):
    return response.status_code, response.json()["detail"]


def test_defaults_and_edits_that_keep_what_they_leave_out(api):
    made = api.put()
    assert (made["policy"], made["reward_window_seconds"], made["sticky_seconds"]) == ("tracker", 3600, 3600)
    assert (made["best"], made["changes"], made["lift"], made["holdout"]) == (None, [], None, 0)
    api.put([{"name": "A", "payload": {"text": "é\x00"}}, {"name": "B", "paused": True}], holdout=0.2)
    edited = api.put("AB", sticky_seconds=5)
    assert (edited["holdout"], edited["sticky_seconds"], list(edited["arms"])) == (0.2, 5, ["A", "B"])
    assert api.decide() | {"id": ""} == {"id": "", "arm": "A", "probability": 1, "payload": {"text": "é\x00"}}


def test_paused_and_retired_arms_keep_their_evidence(api, dice):
    api.put(reward_window_seconds=2)
    api.traffic({"A": 0.6, "B": 0.1, "C": 0.1}, 6, dice)
    sticky, counts = api.decide(visitor=7, among=["A"]), api.counts()
    ok(api.admin.patch("/v1/experiments/e/arms", json={"name": "A", "paused": True}))
    assert api.decide(visitor="7")["arm"] != "A"
    assert api.reward(sticky) == "accepted"
    assert refusal(api.client.post("/v1/experiments/e/decisions", json={"among": ["A"]}))[0] == 422
    retired = api.put("BC")
    assert (retired["arms"]["A"]["status"], retired["arms"]["A"]["weight"]) == ("retired", 0)
    assert retired["best"] != "A"
    assert "A" not in {decision["arm"] for decision in api.decide_many(500)}
    back = api.put("CBA")["arms"]["A"]
    assert (back["status"], back["decisions"], back["weight"] > 0.6) == ("active", counts["A"], True)


def test_stickiness_ends_with_its_time_or_among(api):
    api.put(sticky_seconds=60)
    first = api.decide(visitor="v", among=["A"])
    api.clock.now += 59
    assert api.decide(visitor="v", request_id="r") == first
    assert api.decide(visitor="v", preview=True) == first | {"id": None}
    api.clock.now += 1
    second = api.decide(visitor="v", among=["A"])
    third = api.decide(visitor="v", among=["B", "C"])
    assert len({first["id"], second["id"], third["id"]}) == api.total() == 3
    assert api.decide(visitor="v") == third
    assert api.decide(visitor="v", request_id="r") == first


def test_ids_do_not_reach_across_experiments_or_kinds(api):
    api.put(name="one"), api.put(name="two")
    decisions = [
        api.decide(name, **{field: "x"}) for name in ("one", "two") for field in ("visitor", "request_id")
    ]
    assert api.reward_many(decisions) == ["accepted"] * 4


def test_repeats_within_a_batch_and_a_refused_batch(api):
    api.put()
    one, two, three = api.decide_many(
        [{"visitor": "v"}, {"visitor": "v", "request_id": "r"}, {"request_id": "r"}]
    )
    assert one == two == three
    refused = api.client.post("/v1/experiments/e/decisions/batch", json={"requests": [{}, {"among": ["?"]}]})
    assert (refused.status_code, api.total()) == (422, 1)
    assert api.decide_many(0) == api.reward_many([]) == []


def test_late_and_duplicate_after_the_window(api):
    api.put(reward_window_seconds=10)
    rewarded, waiting, last = api.decide_many(3)
    api.clock.now += 9.9
    assert api.reward(rewarded, 0) == "accepted"
    api.clock.now += 0.1
    assert api.reward_many([rewarded, waiting, waiting, {"id": "?"}]) == [
        "duplicate",
        "late",
        "late",
        "unknown",
    ]
    assert api.get()["open_decisions"] == 0
    api.put(reward_window_seconds=100)
    assert (api.reward(last), api.total("reward")) == ("late", 0)


def test_rewarded_decisions_are_learned_without_waiting_but_in_order(api):
    api.put()
    decisions = api.decide_many(10)
    api.reward_many(decisions[1:])
    assert api.get()["open_decisions"] == 10
    api.reward(decisions[0], 0)
    assert api.get()["open_decisions"] == 0


def test_a_shorter_window_applies_to_open_decisions(web):
    web.put()
    web.decide()
    web.clock.now += 10
    assert web.put(reward_window_seconds=5)["open_decisions"] == 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"policy": "adswitch-k", "horizon": 1000}, "history"),
        ({"policy": "adswitch"}, "needs a horizon"),
        ({"policy": "adswitch", "horizon": 1000, "arms": ["A", "B", "C"]}, "exactly two"),
        (
            {"policy": "adswitch", "horizon": 1000, "arms": ["A", {"name": "B", "paused": True}]},
            "cannot add, pause",
        ),
        ({"policy": "thompson"}, "no closed form"),
        ({"policy": "follow-the-leader"}, "simulation only"),
        ({"policy": "traker"}, "traker"),
        ({"arms": []}, "at least 1"),
        ({"arms": ["A", "A"]}, "'A' is listed 2 times"),
        ({"arms": ["A", "B\n"]}, "arms.1.name"),
        ({"arms": [{"name": "A", "paused": True}]}, "one arm must stay active"),
        ({"arms": [{"name": "A", "payload": "x" * 9000}]}, "at most 8192 bytes"),
        ({"arms": [str(n) for n in range(1001)]}, "at most 1000"),
        ({"holdout": 5}, "holdout"),
        ({"reward_window": 5}, "reward_window"),
        ({"origins": ["example.com"]}, "such as https://example.com"),
    ],
)
def test_refused_experiments(module_web, body, reason):
    status, detail = refusal(module_web.admin.put("/v1/experiments/e", json={"arms": ["A", "B"]} | body))
    assert (status, reason in detail) == (422, True), detail
    assert module_web.admin.get("/v1/experiments/e").status_code == 404


@pytest.fixture(scope="module")
def module_web(tmp_path_factory):
    web = Threaded(str(tmp_path_factory.mktemp("web") / "adswitch.db"))
    yield web
    web.close()


def test_what_adswitch_cannot_do_changes_nothing(api):
    api.put("AB", policy="adswitch", horizon=10_000)
    assert api.decide(among=["B", "A"])["arm"] == "A"
    before = api.get()
    for body in ({"arms": ["A", "B", "C"]}, {"arms": ["A"]}, {"policy": "tracker"}, {"horizon": 5000}):
        assert (
            api.admin.put("/v1/experiments/e", json={"arms": ["A", "B"], "holdout": 0.5} | body).status_code
            == 422
        )
    status, detail = refusal(api.client.post("/v1/experiments/e/decisions", json={"among": ["A"]}))
    assert (status, detail) == (422, "adswitch cannot limit a request to some arms; tracker can")
    assert api.put("BA") == before
    assert api.decide()["arm"] == "B"


@pytest.mark.parametrize(
    "policy", [{"policy": "tracker"}, {"policy": "adswitch", "horizon": 20_000}], ids=str
)
def test_probabilities_are_true_with_a_holdout(web, dice, policy):
    web.put("AB", holdout=0.3, reward_window_seconds=2, **policy)
    decisions = [each for _ in range(12) for each in web.traffic({"A": 0.8, "B": 0.2}, 1, dice, size=1000)]
    # Weighing by true probabilities makes each arm as frequent as if it had always been shown.
    for arm in "AB":
        weighted = sum(1 / each["probability"] for each in decisions if each["arm"] == arm)
        assert weighted / len(decisions) == pytest.approx(1, abs=0.1)
    assert Counter(row[6] for row in web.rows("decisions"))[1] == pytest.approx(3600, abs=250)
    assert min(web.counts("weight").values()) >= 0.15


def test_a_reward_may_name_the_visitor(api):
    api.put(sticky_seconds=0)
    path = "/v1/experiments/e/rewards"
    api.decide(visitor=7, among=["A"]), api.decide(visitor=7, among=["B"])
    assert ok(api.client.post(path, json={"visitor": "7", "value": 1, "event_id": "x"})) == {
        "status": "accepted"
    }
    api.decide(visitor=7, among=["C"])
    assert ok(api.client.post(path, json={"visitor": 7, "value": 1, "event_id": "x"})) == {
        "status": "duplicate"
    }
    assert api.counts("reward") == {"A": 0, "B": 1, "C": 0}
    assert api.client.post(path, json={"visitor": "stranger", "value": 1}).status_code == 404
    batch = [{"experiment": name, "visitor": 7, "value": 0.5} for name in ("absent", "e")]
    assert ok(api.client.post("/v1/rewards", json={"rewards": batch})) == {
        "statuses": ["unknown", "accepted"]
    }
    assert api.client.post("/v1/rewards", json={"rewards": [{"visitor": 7, "value": 1}]}).status_code == 422


def test_a_returning_visitors_window_runs_from_their_latest_view(api):
    api.put(reward_window_seconds=600)
    first, gone = api.decide(visitor="v"), api.decide(visitor="w")
    api.clock.now += 1200
    assert api.get()["open_decisions"] == 0
    assert api.decide(visitor="v") == first
    assert api.reward_many([first, gone, gone]) == ["accepted", "late", "late"]
    summary = api.get()
    assert (summary["late_rewards"], summary["arms"][gone["arm"]]["late_rewards"]) == (1, 1)
    assert [sum(row[at] for row in api.rows("totals")) for at in (4, 5)] == [2, 1]


def test_a_clock_that_is_a_year_ahead_for_a_while_does_no_harm(api, dice):
    api.put("AB", reward_window_seconds=2)
    api.traffic({"A": 0.5, "B": 0.1}, 4, dice)
    api.clock.now += 365 * 86_400
    api.decide_many(5)
    api.clock.now -= 365 * 86_400
    api.traffic({"A": 0.1, "B": 0.5}, 12, dice)
    api.clock.now += 5
    summary = api.get()
    assert (summary["best"], summary["open_decisions"], len(api.rows("decisions"))) == ("B", 0, 8005)


@pytest.mark.parametrize("policy", ["naive:epsilon=0.2", "median-elimination:epsilon=0.9", "track-and-stop"])
def test_identification_ends_on_the_best_arm(web, dice, policy):
    web.put(policy=policy, reward_window_seconds=1.5, holdout=0.05)
    web.traffic({"A": 0.1, "B": 0.8, "C": 0.1}, 12, dice)
    summary = web.get()
    assert (summary["best"], summary["arms"]["B"]["weight"]) == ("B", pytest.approx(0.95 + 0.05 / 3))


def test_deleting_leaves_nothing_and_spares_the_others(api):
    api.put(name="other"), api.put()
    kept = api.decide("other", visitor="v")
    old = [api.decide_many([{"visitor": f"{turn} {n}"} for n in range(1000)])[-1] for turn in range(5)]
    api.clock.now += 3600
    api.get(), api.get("other")
    ok(api.admin.delete("/v1/experiments/e"))
    assert ok(api.admin.get("/v1/experiments")) == {"experiments": ["other"]}
    assert [len(api.rows(table)) for table in ("decisions", "claims", "totals", "settings", "policies")] == [
        1
    ] * 5
    api.put()
    api.decide_many(1000)
    assert api.reward_many([*old, kept]) == ["unknown"] * 5 + ["late"]


def test_two_servers_share_one_experiment(api, closed_later):
    other = closed_later(Threaded(api.location, api.clock))
    api.put("AB", policy="adswitch", horizon=10_000)
    assert [server.decide()["arm"] for server in (api, other, other, api, other)] == list("ABABA")
    decision = api.decide(visitor="v")
    assert other.decide(visitor="v") == decision
    assert [other.reward(decision), api.reward(decision)] == ["accepted", "duplicate"]
    other.put([{"name": "A", "payload": 1}, {"name": "B", "payload": 1}])
    assert api.decide()["payload"] == 1


def test_a_damaged_experiment_fails_alone(web):
    web.put(name="sound"), web.put(name="damaged")
    with web.ledger.database.write() as transaction:
        transaction.run("UPDATE adswitch_experiments SET stamp = 1, progress = '?' WHERE name = 'damaged'")
    names = ["sound", "damaged"] * 40
    with ThreadPoolExecutor(8) as pool:
        statuses = pool.map(
            lambda name: web.client.post(f"/v1/experiments/{name}/decisions").status_code, names
        )
        assert list(statuses) == [200, 500] * 40
    assert web.total(name="sound") == 40
