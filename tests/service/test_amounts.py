import numpy as np
import pytest

import adswitch
from adswitch.client import Client
from tests.service.servers import CLIENT, Threaded, ok

SHOP = "https://shop.example"


def pay(caller, decision, value, **more):
    return caller.post(f"/v1/decisions/{decision['id']}/reward", json={"value": value, **more})


def test_orders_and_refunds_count_once_across_a_restart(location, closed_later):
    first = Threaded(location)
    first.put("A", rewards="amount")
    decision, refunded = first.decide(visitor="v"), first.decide()
    assert ok(pay(first.client, decision, 249.9))["status"] == "accepted"
    assert ok(pay(first.client, refunded, -7, event_id="early refund"))["status"] == "accepted"
    first.close()
    api = closed_later(Threaded(location, first.clock))
    client = closed_later(Client(api.url, CLIENT, timeout=30))
    for status in ("accepted", "duplicate"):
        assert client.reward_visitor("e", "v", 100, event_id="second") == status
        assert client.reward(decision["id"], -49.9, event_id="refund") == status
    assert api.reward(decision, 249.9) == "duplicate"
    api.clock.now += 4000
    assert (api.total("reward"), api.counts("rate")) == (pytest.approx(300), {"A": pytest.approx(150)})
    for export in ("decisions", "totals"):
        header, *rows = api.admin.get(f"/v1/experiments/e/{export}.csv").text.split()
        amounts = [float(row.split(",")[header.split(",").index("amount")]) for row in rows]
        assert sum(amounts) == pytest.approx(300)


def test_a_value_that_does_not_fit_refuses_its_whole_batch(web, closed_later):
    web.put(), web.put(name="shop", rewards="amount")
    click, order = web.decide(), web.decide("shop")
    batch = [{"id": order["id"], "value": 30}, {"id": click["id"], "value": 30}]
    assert web.client.post("/v1/rewards", json={"rewards": batch}).status_code == 422
    assert "event_id" in pay(web.client, order, -1).json()["detail"]
    with pytest.raises(ValueError, match="between 0 and 1"):
        closed_later(Client(web.url, CLIENT, timeout=30)).reward(click["id"], 30)
    assert (web.total("reward"), web.total("reward", "shop")) == (0, 0)


def test_the_page_key_sends_amounts_only_where_allowed_and_one_freak_at_most(web):
    web.put("A", rewards="amount", origins=[SHOP])
    web.reward_many(web.decide_many(40)[:20], 50)
    decisions = [ok(web.page.post("/v1/experiments/e/decisions")) for _ in range(4)]
    assert [pay(web.page, decisions[0], value).status_code for value in (1, 60)] == [403, 403]
    web.put("A", page_amounts=True)
    assert pay(web.page, decisions[0], -5, event_id=1).status_code == 403
    statuses = [
        ok(pay(web.page, *pair))["status"] for pair in zip(decisions, (1e6, 1e6, 600, 60), strict=True)
    ]
    assert statuses == ["accepted", "uncounted", "uncounted", "accepted"]


def test_the_export_gives_the_services_answer(api, tmp_path):
    api.put("AB", rewards="amount", reward_window_seconds=5)
    rng = np.random.default_rng(1)
    for _ in range(60):
        bought = [each for each in api.decide_many(400) if rng.random() < 0.06]
        rewards = [{"id": each["id"], "value": rng.lognormal(3 + (each["arm"] == "B"))} for each in bought]
        ok(api.client.post("/v1/rewards", json={"rewards": rewards}))
        api.clock.now += 10
    (tmp_path / "log.csv").write_text(api.admin.get("/v1/experiments/e/decisions.csv").text)
    served, found = api.get(), adswitch.analyze(tmp_path / "log.csv")
    assert served["best"] == found.best == "B"
    assert served["arms"]["B"]["estimate"] == pytest.approx(found.arms["B"].estimate._asdict())
