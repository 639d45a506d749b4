"""Keys, origins, limits and the descriptions of the API."""

import json
import subprocess
import sys

import httpx
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

from adswitch.compiled import entry
from adswitch.service.web import batcher
from tests.service.servers import ADMIN, CLIENT, ok

SHOP, OTHER = "https://shop.example", "https://other.example"


def test_every_route_asks_for_its_key(web):
    web.put()
    for_clients, public = set(), set()
    with httpx.Client(base_url=web.url, trust_env=False) as stranger:
        for path, methods in ok(stranger.get("/openapi.json"))["paths"].items():
            for method in methods:
                url = path.format(name="e", id="0")
                statuses = [
                    stranger.request(method, url, headers=headers).status_code
                    for headers in (
                        {},
                        {"Authorization": "Bearer wrong"},
                        {"Authorization": f"Basic {ADMIN}"},
                    )
                ]
                if statuses != [401] * 3:
                    public.add(path)
                elif web.client.request(method, url).status_code != 403:
                    for_clients.add(path)
    assert public == {"/healthz"}
    assert web.client.head("/healthz").status_code == 200
    assert for_clients == {
        "/v1/experiments/{name}/decisions",
        "/v1/experiments/{name}/rewards",
        "/v1/experiments/{name}/decisions/batch",
        "/v1/decisions/{id}/reward",
        "/v1/decisions/{id}/shown",
        "/v1/rewards",
        "/ofrep/v1/evaluate/flags",
        "/ofrep/v1/evaluate/flags/{name}",
    }


def test_nothing_secret_or_personal_is_stored(web, tmp_path):
    web.put()
    web.decide(visitor="visitor@example.com", request_id="request-12345")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("adswitch.db*"))
    assert b'"tracker"' in stored
    assert not any(text.encode() in stored for text in (ADMIN, CLIENT, "visitor@", "request-12345"))
    assert {path.stat().st_mode & 0o077 for path in tmp_path.glob("adswitch.db*")} == {0}


def test_decision_ids_show_no_pattern_and_every_bit_matters(web):
    web.put()
    decisions = web.decide_many(1000)
    bits = np.unpackbits(np.uint8([list(bytes.fromhex(each["id"])) for each in decisions]), axis=1)
    assert np.abs(bits.mean(axis=0) - 0.5).max() < 0.1
    assert np.abs((bits[1:] ^ bits[:-1]).mean(axis=0) - 0.5).max() < 0.1
    near = [{"id": f"{int(decisions[500]['id'], 16) ^ 1 << bit:032x}"} for bit in range(128)]
    assert set(web.reward_many(near)) == {"unknown"}


def test_origins_are_per_experiment(web):
    (
        web.put(origins=["HTTPS://Shop.example:443/"]),
        web.put(name="closed"),
        web.put(name="open", origins=["*"]),
    )

    def call(method, path, origin, **options):
        response = web.client.request(method, path, headers={"Origin": origin}, **options)
        return response.status_code, response.headers.get("access-control-allow-origin")

    for method, status in (("OPTIONS", 204), ("POST", 200)):
        assert call(method, "/v1/experiments/e/decisions", SHOP) == (status, SHOP)
        assert call(method, "/v1/experiments/open/decisions", OTHER) == (status, OTHER)
        assert call(method, "/v1/experiments/e/decisions", OTHER) == (403, None)
        assert call(method, "/v1/experiments/closed/decisions", SHOP) == (403, None)
    assert call("POST", "/v1/experiments/closed/decisions", web.url) == (200, None)
    assert call("POST", "/v1/experiments/e/decisions", SHOP, json={"among": []}) == (422, SHOP)
    reward = f"/v1/decisions/{web.decide()['id']}/reward"
    assert call("POST", reward, OTHER, json={"value": 1})[0] == 403
    assert (web.total(), web.total("reward")) == (2, 0)
    assert call("POST", reward, SHOP, json={"value": 1}) == (200, SHOP)
    flags = ok(web.client.post("/ofrep/v1/evaluate/flags", headers={"Origin": OTHER}))["flags"]
    assert [flag["key"] for flag in flags] == ["open"]
    assert (
        "access-control-allow-origin"
        not in web.admin.get("/v1/experiments/open", headers={"Origin": SHOP}).headers
    )


def test_a_page_may_send_headers_of_its_own(web):
    web.put(origins=[SHOP])
    asked = {"Origin": SHOP, "Access-Control-Request-Headers": "authorization, traceparent"}
    allowed = web.client.options("/v1/experiments/e/decisions", headers=asked).headers
    assert "traceparent" in allowed["access-control-allow-headers"]


def test_an_edit_need_not_repeat_the_arms(web):
    web.put()
    edited = ok(web.admin.put("/v1/experiments/e", json={"holdout": 0.1}))
    assert (edited["holdout"], list(edited["arms"])) == (0.1, list("ABC"))
    assert "needs its arms" in web.admin.put("/v1/experiments/new", json={"holdout": 0.1}).text


def test_deciding_goes_on_while_a_policy_compiles(web):
    web.put()
    with entry._one_at_a_time:
        assert len([each for _ in range(3) for each in web.decide_many(1000)]) == 3000


def test_bad_and_oversized_requests_are_refused_with_the_cause(web):
    web.put()
    decide, deep = "/v1/experiments/e/decisions", "[" * 5000 + "]" * 5000
    for method, path, body, status, reason in [
        ("POST", decide, b" " * (2**20 + 1), 413, "1048576 bytes"),
        ("POST", decide, iter([b" " * 2**16] * 17), 413, "1048576 bytes"),
        ("POST", decide + "/batch", json.dumps({"requests": [{}] * 1001}), 422, "at most 1000"),
        (
            "POST",
            "/v1/rewards",
            json.dumps({"rewards": [{"id": "", "value": 1}] * 1001}),
            422,
            "at most 1000",
        ),
        ("POST", decide, "visitor=1", 400, "Invalid JSON"),
        ("POST", decide, b'{"visitor": "\xff"}', 400, "Invalid JSON"),
        ("POST", decide, r'{"visitor": "\ud800"}', 400, "Invalid JSON"),
        ("POST", decide, '{"visitor": ""}', 422, "visitor"),
        ("POST", decide, '{"vistor": "a"}', 422, "vistor"),
        ("POST", "/v1/experiments/nope/decisions", "{}", 404, "'nope'"),
        ("POST", "/v1/experiments/%00/decisions", "{}", 404, "name"),
        ("GET", decide, "", 405, "POST"),
        ("PUT", "/v1/experiments/two words", '{"arms": ["A"]}', 422, "letter or digit"),
        (
            "PUT",
            "/v1/experiments/e",
            f'{{"arms": [{{"name": "A", "payload": {deep}}}]}}',
            400,
            "recursion limit",
        ),
        (
            "PUT",
            "/v1/experiments/e",
            f'{{"arms": [{{"name": "A", "payload": {deep[4850:5150]}}}]}}',
            422,
            "nest",
        ),
        ("PUT", "/v1/experiments/e", '{"arms": [{"name": "A", "payload": [1e999]}]}', 422, "payload"),
    ]:
        response = web.admin.request(method, path, content=body)
        assert (response.status_code, reason in response.json()["detail"]) == (status, True), response.text
    assert web.counts() == dict.fromkeys("ABC", 0)


def test_a_thousand_arms(web):
    names = [f"arm {number}" for number in range(1000)]
    web.put(names, holdout=0.1)
    assert len({each["arm"] for each in web.decide_many(1000)}) > 500
    refused = web.admin.put("/v1/experiments/e", json={"arms": ["one more"]})
    assert (refused.status_code, "retired ones included" in refused.text) == (422, True)


def test_a_full_queue_sheds_load(web, monkeypatch):
    web.put()
    monkeypatch.setattr(batcher, "MOST_WAITING", 0)
    assert web.client.post("/v1/experiments/e/decisions").status_code == 503
    assert web.total() == 0


def test_metrics(web):
    web.put()
    web.reward_many(web.decide_many(3) * 2)
    web.client.post("/v1/experiments/nope/decisions")
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(web.admin.get("/metrics").text)
        for sample in family.samples
    }
    assert samples["adswitch_decision_replies_total", "e"] == 3
    assert (
        samples["adswitch_rewards_total", "accepted"] == samples["adswitch_rewards_total", "duplicate"] == 3
    )
    assert samples["adswitch_request_seconds_count", "decide", "404"] == 1
    assert not any("nope" in key for key in samples)


def test_schemathesis_finds_no_fault(api, tmp_path):
    api.put(holdout=0.2)
    decision = api.decide()
    # Most cases meet an experiment and a decision that exist.
    (tmp_path / "schemathesis.toml").write_text(
        f'[dictionaries.names]\nvalues = ["e"]\n'
        f'[dictionaries.ids]\nvalues = ["{decision["id"]}"]\n[parameters]\n'
        '"path.name" = { dictionary = "names", probability = 0.7 }\n'
        '"path.id" = { dictionary = "ids", probability = 0.5 }\n'
    )
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --max-examples 25 --seed 1 --phases coverage,fuzzing --request-timeout 90"
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]
    command += [f"{api.url}/openapi.json", "-H", f"Authorization: Bearer {ADMIN}", *options.split()]
    command += ["--suppress-health-check", "all", "--exclude-method", "DELETE", "--max-redirects", "0"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
    assert api.total() > 1
