"""Behind nginx, through PgBouncer, on a read-only install, and with callers that stall."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx
import psycopg
import pytest

from adswitch.client import Client
from adswitch.service.ledger import addresses, database
from adswitch.service.web import connections, server
from tests.needs import unavailable
from tests.service.postgres import free_port
from tests.service.servers import ADMIN, CLIENT, PAGE, Process, Threaded, ok, wait_for

ROOT = Path(__file__).parents[2]


@pytest.fixture
def daemon():
    """Starts one of Debian's servers, and waits for its port."""
    with ExitStack() as stack:

        def start(name, port, *words, **options):
            if not (program := shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")):
                unavailable(name)
            process = stack.enter_context(
                subprocess.Popen([program, *words], stderr=subprocess.DEVNULL, **options)
            )
            stack.callback(process.terminate)

            def listens():
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    return True

            wait_for(listens)

        yield start


def test_behind_nginx_with_tls_and_a_prefix(web, daemon, tmp_path, monkeypatch, closed_later):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    words = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *words.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    [location] = re.findall(
        r"```nginx\n(.*?)```", (ROOT / "docs/operations.md").read_text("utf-8"), re.DOTALL
    )
    folders = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}"
        f"http {{ access_log off; {folders} server {{"
        f"listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};"
        f"{location.replace('http://127.0.0.1:8000', web.url)} }} }}"
    )
    daemon("nginx", port, "-e", "stderr", "-c", tmp_path / "nginx.conf")
    url, trust = f"https://127.0.0.1:{port}/adswitch", ssl.create_default_context(cafile=certificate)
    web.put(origins=["https://shop.example"])
    monkeypatch.setattr(addresses, "MOST_DECISIONS", 3)

    def counted(address):
        transport = httpx.HTTPTransport(verify=trust, local_address=address)
        with httpx.Client(base_url=url, transport=transport, params={"key": PAGE}) as visitor:
            assert [
                visitor.get(path).status_code for path in ("/", "/adswitch.js", "/static/dashboard/main.js")
            ] == [200] * 3
            claims = ({"X-Forwarded-For": f"192.0.2.{n}"} for n in range(5))
            return [
                bool(ok(visitor.post("/v1/experiments/e/decisions", headers=each))["id"]) for each in claims
            ]

    assert counted("127.0.0.2") == counted("127.0.0.3") == [True] * 3 + [False] * 2
    monkeypatch.setattr("adswitch.client.wire.tls", lambda: trust)
    client = closed_later(Client(url, CLIENT, timeout=60))
    assert [client.reward(client.decide("e", default="A")) for _ in range(2)] == ["accepted"] * 2


def test_through_pgbouncer_in_transaction_mode(cluster, daemon, closed_later, dice, cli_json, tmp_path):
    port, name = free_port(), cluster.new_real_database()
    (cluster.folder / "users").write_text('"postgres" ""\n')
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\n"
        f"listen_addr=127.0.0.1\nlisten_port={port}\n"
        f"unix_socket_dir=\nauth_type=trust\nauth_file={cluster.folder}/users\npool_mode=transaction\n"
        "default_pool_size=3\nserver_round_robin=1\n"
    )
    daemon("pgbouncer", port, cluster.folder / "pgbouncer.ini", user=cluster.user)
    location = f"postgresql://postgres@127.0.0.1:{port}/{name}"
    first = closed_later(Threaded(location))
    servers = [first, closed_later(Threaded(location, first.clock))]
    first.put("AB", reward_window_seconds=5)
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(lambda each: each.traffic({"A": 0.5, "B": 0.1}, 20, dice, size=50, seconds=0.5), servers)
        )
    assert (first.total(), first.get()["best"]) == (2000, "A")
    assert cli_json("backup", tmp_path / "backup.db", "--database", location)["experiments"] == 1
    with psycopg.connect(location) as neighbour:
        assert neighbour.execute("SHOW enable_seqscan").fetchone() == ("on",)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_postgres_in_any_encoding(cluster, encoding, closed_later):
    location = f"postgresql://postgres@127.0.0.1:{cluster.port}/{cluster.new_real_database(encoding)}"
    closed_later(Threaded(location)).put([{"name": "Save €5", "payload": "赤"}])
    assert closed_later(Threaded(location)).decide()["arm"] == "Save €5"


def test_a_slow_backup_and_a_read_only_file(cluster, cli_json, closed_later, tmp_path, monkeypatch):
    api = closed_later(Threaded(cluster.new_database()))
    api.put()
    insert = database.Transaction.insert
    with monkeypatch.context() as patch:
        patch.setitem(database.POSTGRES_SETTINGS, "idle_in_transaction_session_timeout", "'1s'")
        pauses = iter([1.5])
        patch.setattr(database.Transaction, "insert", lambda *a: (time.sleep(next(pauses, 0)), insert(*a)))
        cli_json("backup", file := tmp_path / "backup.db", "--database", api.location)
    file.chmod(0o444)
    before = file.read_bytes(), file.stat().st_mtime_ns
    assert cli_json("restore", file, "--database", cluster.new_database()) == {"experiments": 1}
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before


@pytest.mark.parametrize(
    "location",
    [
        "host=db password=s3cret",
        "postgresql:/u:s3cret@db/x",
        "u:s3cret@db/x",
        "postgresql://u:a@s3cret@db/x",
        "postgresql://u:a/s3cret@db/x",
    ],
)
def test_a_database_that_is_not_understood_is_refused_and_never_printed(location, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = cli("serve", "--port", 0, "--database", location)
    assert (result.exit_code, "s3cret" in result.output, list(tmp_path.iterdir())) == (2, False, [])


def test_connections_that_stall_are_closed_and_others_are_not(sqlite, closed_later, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.3)
    web = closed_later(Threaded(sqlite))
    web.put()
    start = f"POST /v1/experiments/e/decisions HTTP/1.1\r\nHost: a\r\nX-API-Key: {ADMIN}\r\n".encode()
    whole = start + b"Content-Length: 0\r\n\r\n"
    for sent in (b"", start, start + b"Content-Length: 9\r\n\r\n{"):
        with socket.create_connection(("127.0.0.1", int(web.url.rpartition(":")[2])), timeout=30) as caller:
            for _ in range(2 * (sent == start)):
                caller.sendall(whole)
                time.sleep(0.8)
                assert caller.recv(9999).startswith(b"HTTP/1.1 200")
            caller.sendall(sent)
            assert caller.recv(9999) == b""


def test_sigterm_is_quiet_about_half_requests_and_the_access_log_has_the_whole_ones(sqlite, closed_later):
    served = closed_later(Process(sqlite, words=["--access-log"], stderr=subprocess.PIPE))
    with ExitStack() as stack:
        for _ in range(20):
            caller = stack.enter_context(socket.create_connection(("127.0.0.1", served.port)))
            caller.sendall(
                f"POST /v1/rewards HTTP/1.1\r\nHost: a\r\nX-API-Key: {ADMIN}\r\n".encode()
                + b"Content-Length: 9\r\n\r\n"
            )
        ok(served.admin.get("/healthz"))
        served.process.terminate()
        output, errors = served.process.communicate()
    assert (served.process.returncode, b"Traceback" in errors, b"GET /healthz" in output) == (0, False, True)


def test_replies_are_not_held_back_without_uvloop():
    listener, _ = server.listen("127.0.0.1", 0)
    with closing(listener):
        listener.listen()
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_files_are_asked_for_again_after_an_upgrade(web):
    for path in ("/static/dashboard/main.js", "/adswitch.js"):
        first = web.client.get(path)
        assert re.match("no-cache|max-age=300,", first.headers["cache-control"])
        assert web.client.get(path, headers={"If-None-Match": first.headers["etag"]}).status_code == 304


def test_it_serves_with_nothing_writable_but_its_database(closed_later):
    """The steps of the Dockerfile. Root gives up its right to write everywhere."""
    unprivileged = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory() as name:
        install, data = Path(name) / "install", Path(name) / "data"
        shutil.copytree(ROOT / "src/adswitch", install / "adswitch")
        data.mkdir()
        settings = dict.fromkeys(("PYTHONPATH", "HOME", "XDG_CACHE_HOME", "TMPDIR"), str(install))
        subprocess.run(
            [sys.executable, "-m", "adswitch", "compile", "--serving-only"],
            env=os.environ | settings,
            check=True,
        )
        for damaged in (install / "adswitch/__pycache__").glob("betting.*.nb?"):
            damaged.write_bytes(damaged.read_bytes()[:40])
        subprocess.run(["chmod", "-R", "a-w", install], check=True)
        options = {"settings": settings, "wrapper": unprivileged, "cwd": install, "stderr": subprocess.PIPE}
        served = closed_later(Process(str(data / "adswitch.db"), **options))
        served.put("AB"), served.put("AB", "other", policy="uniform")
        assert (served.reward(served.decide()), served.client.get("/").status_code) == ("accepted", 200)
        served.process.terminate()
        errors = served.process.communicate()[1].decode()
        assert set(re.findall(r"Compiling (\w+)", errors)) - {"Uniform"} == {"Betting"}
