import pytest
from openfeature import api as openfeature
from openfeature.contrib.provider.ofrep import OFREPProvider
from openfeature.evaluation_context import EvaluationContext
from openfeature.exception import ErrorCode

from tests.service.servers import CLIENT, ok


@pytest.fixture
def flags(web):
    provider = OFREPProvider(web.url, headers_factory=lambda: {"X-API-Key": CLIENT}, timeout=60)
    provider.session.trust_env = False
    openfeature.set_provider_and_wait(provider)
    yield openfeature.get_client()
    openfeature.clear_providers()
    provider.session.close()


def test_the_published_provider_gets_decisions(web, flags):
    web.put()
    visitor = EvaluationContext("v", {"country": "NZ", "among": ["B", "C"]})
    details = flags.get_string_details("e", "default", visitor)
    assert (details.value, details.reason) == (details.variant, "SPLIT")
    assert details.value in "BC"
    decision = {
        "id": details.flag_metadata["decision_id"],
        "arm": details.value,
        "probability": 0.5,
        "payload": None,
    }
    assert web.decide(visitor="v") == decision
    assert flags.get_string_value("e", "default", visitor) == details.value
    assert (web.reward(decision), web.total()) == ("accepted", 1)
    assert flags.get_string_value("e", "default") in "ABC"
    for _ in range(2):
        ok(web.client.post("/ofrep/v1/evaluate/flags/e", json={"context": {"targetingKey": ""}}))
    assert web.total() == 4


@pytest.mark.parametrize(
    ("kind", "payload"), [("object", {"a": [1]}), ("boolean", False), ("integer", 0), ("float", 2.0)]
)
def test_payloads_are_the_values(web, flags, kind, payload):
    web.put([{"name": name, "payload": payload} for name in "AB"])
    details = getattr(flags, f"get_{kind}_details")("e", None)
    assert (details.value, details.error_code) == (payload, None)


def test_errors_use_the_protocols_codes(web, flags):
    web.put()
    missing = flags.get_string_details("nope", "default")
    assert (missing.value, missing.error_code) == ("default", ErrorCode.FLAG_NOT_FOUND)
    invalid = flags.get_string_details("e", "default", EvaluationContext("v", {"among": ["?"]}))
    assert (invalid.value, invalid.error_code) == ("default", ErrorCode.INVALID_CONTEXT)
    assert web.client.post("/ofrep/v1/evaluate/flags/e", content="{").json()["errorCode"] == "PARSE_ERROR"


def test_bulk_evaluation_is_steady_and_no_impression(web):
    web.put(), web.put(name="f", sticky_seconds=0)
    decision = web.decide(visitor="v")
    replies = [
        ok(web.client.post("/ofrep/v1/evaluate/flags", json={"context": {"targetingKey": "v"}}))
        for _ in range(9)
    ]
    assert all(reply == replies[0] for reply in replies)
    e, f = replies[0]["flags"]
    assert (e["variant"], f["key"], list(e["metadata"])) == (decision["arm"], "f", ["probability"])
    assert (web.total(), web.total(name="f")) == (1, 0)


def test_bulk_polling_sees_a_change_only_when_a_flag_has_changed(web):
    web.put("A")
    path, body = "/ofrep/v1/evaluate/flags", {"context": {"targetingKey": "v", "visitor": {"plan": "free"}}}
    known = {"If-None-Match": web.client.post(path, json=body).headers["etag"]}
    assert web.client.post(path, json=body, headers=known).status_code == 304
    web.put([{"name": "A", "payload": [1, 2]}])
    assert ok(web.client.post(path, json=body, headers=known))["flags"][0]["value"] == {"items": [1, 2]}
