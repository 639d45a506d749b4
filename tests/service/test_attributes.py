import adswitch
from adswitch.client import Client
from tests.service.servers import CLIENT, Threaded, ok


def traffic(api, likes, steps, dice):
    """Returns the share of the last step's visitors who got the arm that they like."""
    for _ in range(steps):
        devices = dice.choices(list(likes), k=400)
        decisions = api.decide_many(
            [{"context": {"device": each, "visits": 3, "email": "a@b.c"}} for each in devices]
        )
        liked = [
            decision["arm"] == likes[device] for device, decision in zip(devices, decisions, strict=True)
        ]
        api.clock.now += 10
        api.reward_many(
            [
                each
                for each, good in zip(decisions, liked, strict=True)
                if dice.random() < (0.2 if good else 0.05)
            ]
        )
    return sum(liked) / len(liked)


def told(results):
    return {each["where"]["device"][0]: (each["best"], len(each["changes"])) for each in results["segments"]}


def test_two_segments_get_their_own_arm_across_a_restart_and_one_changes(
    location, closed_later, dice, tmp_path
):
    first, likes = Threaded(location), {"phone": "A", "desktop": "B"}
    first.put("AB", attributes=["device", "visits"], reward_window_seconds=30)
    traffic(first, likes, 20, dice)
    first.close()
    api = closed_later(Threaded(location, first.clock))
    assert traffic(api, likes, 1, dice) > 0.8
    assert traffic(api, likes, 20, dice) > 0.9
    assert told(api.get()) == {"phone": ("A", 0), "desktop": ("B", 0)}
    assert traffic(api, likes | {"phone": "B"}, 40, dice) > 0.9
    assert told(api.get()) == {"phone": ("B", 1), "desktop": ("B", 0)}
    (tmp_path / "log.csv").write_text(export := api.admin.get("/v1/experiments/e/decisions.csv").text)
    assert export.split()[0] == "time,arm,reward,probability,device,context.visits"
    assert told(adswitch.analyze(tmp_path / "log.csv", context="device,visits").as_json()) == told(api.get())
    assert "a@b.c" not in str(api.rows("contexts"))


def test_each_way_of_sending_attributes(api, closed_later):
    api.put(attributes=["device"], origins=["*"], retention_seconds=0)
    closed_later(Client(api.url, CLIENT, timeout=30)).decide(
        "e", default="A", context={"device": "日本", "x": float("nan")}
    )
    ok(
        api.client.post(
            "/ofrep/v1/evaluate/flags/e",
            json={"context": {"targetingKey": "v", "device": True, "roles": [1]}},
        )
    )
    offer = ok(api.page.post("/v1/experiments/e/decisions", json={"offer": True, "context": {"device": 4.5}}))
    ok(api.page.post(f"/v1/decisions/{offer['id']}/shown"))
    assert [row[1] for row in sorted(api.rows("contexts"))] == [
        '{"device":"\\u65e5\\u672c"}',
        '{"device":true}',
        '{"device":4.5}',
    ]
    refused = api.client.post("/v1/experiments/e/decisions", json={"context": {"device": ["phone"]}})
    assert (refused.status_code, "'device' must be text" in refused.text) == (422, True)
    api.clock.now += 7200
    api.decide()
    assert api.rows("contexts") == []
