import base64
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.service.servers import Threaded, ok, wait_for


@pytest.fixture
def receiver():
    """Answers with its `statuses` in turn and then with 200, once `open` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append((self.headers, self.rfile.read(int(self.headers["content-length"]))))
            server.open.wait()
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("location", server.url)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.got, server.statuses, server.open = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/secret-path"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


def test_each_event_is_sent_once_across_a_restart_and_two_servers(location, closed_later, receiver, dice):
    first, names = Threaded(location), ["<!channel>", "B"]
    second = closed_later(Threaded(location, first.clock))
    receiver.statuses += [500, 302]
    receiver.open.set()
    first.put(names, reward_window_seconds=2, webhook=receiver.url)
    first.traffic(dict(zip(names, (0.3, 0.1), strict=True)), 20, dice)
    wait_for(lambda: receiver.got)
    first.close()
    closed_later(Threaded(location, second.clock))
    second.traffic(dict(zip(names, (0.1, 0.3), strict=True)), 30, dice)
    wait_for(lambda: len(receiver.got) == 4)
    time.sleep(2.5)
    bodies = [json.loads(body) for _, body in receiver.got]
    assert [body["kind"] for body in bodies] == ["best"] * 3 + ["change"]
    assert (len({body["id"] for body in bodies}), bodies[0]["text"]) == (
        2,
        "e: “&lt;!channel&gt;” is confirmed as the best arm.",
    )
    secret = ok(second.admin.get("/v1/experiments/e/webhook-secret"))["key"].removeprefix("whsec_")
    for headers, body in receiver.got:
        signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
        assert (
            headers["webhook-signature"]
            == "v1," + base64.b64encode(hmac.digest(base64.b64decode(secret), signed, "sha256")).decode()
        )
    events = ok(second.admin.get("/v1/experiments/e/events"))["events"]
    assert [(each["kind"], each["undelivered"]) for each in events] == [
        ("change", False),
        ("best", False),
        ("edit", False),
    ]


def test_a_receiver_that_hangs_delays_nothing_and_only_the_admin_sets_it(web, receiver, dice):
    for name in "ab":
        web.put("AB", name, reward_window_seconds=2)
        web.put("AB", name, webhook=receiver.url)
        web.traffic({"A": 0.3, "B": 0.1}, 20, dice, name=name)
        wait_for(lambda name=name: any(json.loads(body)["experiment"] == name for _, body in receiver.got))
    assert (len(receiver.got), web.decide("a")["arm"] in "AB") == (2, True)
    receiver.open.set()
    assert "secret-path" not in web.admin.get("/v1/experiments/a/events").text
    assert web.client.put("/v1/experiments/a", json={"webhook": receiver.url}).status_code == 403
    assert web.admin.put("/v1/experiments/a", json={"webhook": "file:///tmp/x"}).status_code == 422
