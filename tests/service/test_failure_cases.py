"""Troubles that users of other bandit and A/B testing services have met, on both databases."""

import csv
from collections import Counter

import pytest

import adswitch
from tests.service.servers import ok, wait_for


def test_no_rate_can_pass_one(api):
    api.put("AB")
    decision = api.decide()
    refused = api.client.post(f"/v1/decisions/{decision['id']}/reward", json={"value": 7})
    assert refused.status_code == 422
    assert "between 0 and 1" in refused.text
    assert api.reward_many([decision] * 7) == ["accepted"] + ["duplicate"] * 6
    assert api.get()["arms"][decision["arm"]]["rate"] == 1


def test_a_reward_counts_once_and_needs_a_decision(api):
    api.put()
    decision = api.decide()
    assert [api.reward(decision), api.reward(decision)] == ["accepted", "duplicate"]
    for never_issued in ("0" * 32, "f" * 32, "nonsense", decision["id"].upper() + "0"):
        assert api.client.post(f"/v1/decisions/{never_issued}/reward", json={"value": 1}).status_code == 404
    assert (api.total(), api.total("reward")) == (1, 1)


def test_a_new_arm_leaves_the_evidence_of_the_others(api):
    api.put("AB")
    for arm, clicks in (("A", 50), ("B", 30)):
        api.reward_many(api.decide_many([{"among": [arm]}] * 1000)[:: 1000 // clicks][:clicks])
    api.clock.now += 3600
    assert api.get()["open_decisions"] == 0
    arms = api.put("ABC")["arms"]
    assert [(arm["decisions"], arm["reward"]) for arm in arms.values()] == [(1000, 50), (1000, 30), (0, 0)]
    assert arms["A"]["weight"] > arms["B"]["weight"]
    assert "C" in {decision["arm"] for decision in api.decide_many(300)}


def test_previews_count_for_nothing(api):
    api.put()
    api.decide(visitor="one"), api.decide(visitor="two")
    stored = api.rows("experiments"), api.rows("claims")
    previews = [api.decide(preview=True, visitor=f"v{n}", request_id=f"r{n}") for n in range(50)]
    assert {(preview["id"], preview["arm"]) for preview in previews} == {(None, arm) for arm in "ABC"}
    assert api.total() == 2
    assert (api.rows("experiments"), api.rows("claims")) == stored


@pytest.mark.parametrize("field", ["visitor", "request_id"])
def test_one_exposure_is_one_impression(api, field):
    api.put()
    first = api.decide(**{field: "same"})
    for turn in range(4):
        api.decide_many([{field: f"{turn} {n}"} for n in range(250)])
        assert api.decide(**{field: "same"}) == first
    assert api.total() == 1001


def test_every_reward_counts_or_is_told_why_not(api):
    api.put()
    path = f"/v1/decisions/{api.decide()['id']}/reward"
    for body, reason in [
        ("{}", "value: Field required"),
        ('{"value": "1"}', "value: Input should be a valid number"),
        ('{"value": true}', "value: Input should be a valid number"),
        ('{"value": NaN}', "finite"),
        ('{"value": -0.1}', "between 0 and 1"),
        ('{"value": 1, "weight": 2}', "weight: Extra inputs"),
    ]:
        refused = api.client.post(path, content=body)
        assert (refused.status_code, reason in refused.json()["detail"]) == (422, True), refused.text
    assert api.total("reward") == 0
    assert ok(api.client.post(path, json={"value": 0.25})) == {"status": "accepted"}
    assert api.total("reward") == 0.25


def test_the_order_of_rewards_changes_nothing(api, dice):
    names = ("forward", "backward", "batch")
    clicked = {name: [] for name in names}
    for name in names:
        api.put(name=name)
    for _ in range(100):
        api.clock.now += 1
        arm = dice.choice("ABC")
        click = dice.random() < {"A": 0.7, "B": 0.5, "C": 0.3}[arm]
        for name in names:
            clicked[name] += [api.decide(name, among=[arm])] * click
    for early, late in zip(clicked["forward"], reversed(clicked["backward"]), strict=True):
        api.clock.now += 1
        api.reward(early), api.reward(late)
    api.reward_many(clicked["batch"])
    api.clock.now += 3600
    forward, backward, batch = (api.get(name)["arms"] for name in names)
    assert forward == backward == batch
    assert forward["A"]["weight"] > 0.4


def test_what_is_stored_stops_growing(api):
    """benchmarks/speed/service.py follows memory and latency to a million decisions."""
    api.put(reward_window_seconds=1, sticky_seconds=2, retention_seconds=2)
    sizes = []
    for turn in range(30):
        api.decide_many([{"visitor": f"{turn} {n}", "request_id": f"{turn} {n}"} for n in range(1000)])
        api.clock.now += 1
        sizes.append(sum(map(len, api.rows("policies")[0][1:] + api.rows("experiments")[0][-2:])))
        assert turn % 10 < 9 or len(api.rows("decisions")) <= 4000
    assert sizes[29] < 1.4 * sizes[14]  # The knowledge grows with the logarithm of the traffic.
    api.clock.now += 10
    wait_for(lambda: not api.rows("decisions"))
    assert not api.rows("claims")
    assert api.total() == sum(row[4] for row in api.rows("totals")) == 30_000


def test_among_limits_the_arms_and_leaves_the_evidence(api, dice):
    api.put(reward_window_seconds=2)
    api.traffic({"A": 0.1, "B": 0.1, "C": 0.6}, 5, dice)
    before = api.get()["arms"]["C"]
    assert before["weight"] > 0.6
    chances = {
        each["arm"]: each["probability"]
        for each in api.decide_many([{"among": ["A", "B"], "preview": True}] * 1000)
    }
    assert sum(chances.values()) == pytest.approx(1, abs=0.02 * (len(chances) == 1) + 1e-9)
    assert {each["arm"] for each in api.decide_many([{"among": ["A", "B"]}] * 500)} <= {"A", "B"}
    after = api.get()["arms"]["C"]
    assert (after["decisions"], after["reward"], after["weight"] > 0.6) == (
        before["decisions"],
        before["reward"],
        True,
    )
    for among, reason in (([], "at least 1 item"), (["A", "D"], "'D'")):
        refused = api.client.post("/v1/experiments/e/decisions", json={"among": among})
        assert (refused.status_code, reason in refused.text) == (422, True)


@pytest.mark.parametrize("arms", ["ABC", "CBA"])
def test_ties_are_shared(api, arms):
    api.put(arms)
    counts = Counter(decision["arm"] for _ in range(3) for decision in api.decide_many(1000))
    assert all(900 <= counts[arm] <= 1100 for arm in arms), counts


def test_a_small_probability_gives_a_click_no_extra_weight(api, dice):
    """The policy learns exactly what it would with no probabilities recorded at all."""
    api.put("AB", reward_window_seconds=2, confirm=False)
    for _ in range(5):
        decisions = api.decide_many([{"among": ["B" if n % 50 == 0 else "A"]} for n in range(1000)])
        api.reward_many([each for each in decisions if dice.random() < {"A": 0.04, "B": 0.03}[each["arm"]]])
    api.traffic({"A": 0.04, "B": 0.03}, 5, dice)
    api.clock.now += 5
    rows = list(csv.DictReader(api.admin.get("/v1/experiments/e/decisions.csv").text.splitlines()))
    assert len({row["probability"] for row in rows}) > 2
    blind = adswitch.make("tracker", ["A", "B"])
    for row in rows:
        blind.update(row["arm"], float(row["reward"]))
    assert api.counts("weight") == pytest.approx(blind.probabilities(), abs=0.05)
