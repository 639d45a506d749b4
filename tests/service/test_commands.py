"""serve, export, backup, restore and demo."""

import csv
import json
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from adswitch.service.ledger.database import Database
from adswitch.service.ledger.keys import Keys
from tests.service.postgres import free_port
from tests.service.servers import Process, Threaded, ok


def test_the_first_start_makes_keys_once_and_listens_on_loopback(tmp_path, closed_later):
    server = closed_later(Process(None, keys=False, cwd=tmp_path))
    keys = {role: server.announced[f"{role}_key"] for role in ("admin", "client", "page")}
    assert [each.laddr.ip for each in psutil.Process(server.process.pid).net_connections()] == ["127.0.0.1"]
    assert server.admin.get("/v1/experiments").status_code == 401
    server.kill()
    server.start()
    assert set(server.announced) == {"url", "database"}
    server.admin.headers["Authorization"], server.client.headers["Authorization"] = (
        f"Bearer {k}" for k in (keys["admin"], keys["client"])
    )
    server.put()
    assert server.reward(server.decide()) == "accepted"
    assert ok(server.admin.get("/v1/client-key")) == {"key": keys["client"]}
    assert ok(server.admin.get("/v1/page-key")) == {"key": keys["page"]}
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("adswitch.db*"))
    assert stored and not any(key.encode() in stored for key in keys.values())


def test_a_given_key_replaces_the_stored_one_for_good(location, closed_later):
    keys = Keys(closed_later(Database(location)))
    made = keys.install(None, None)
    assert keys.install("new", None) == keys.install(None, None) == {}
    assert [keys.role(key) for key in ("new", made["admin"], made["client"], "")] == [
        "admin",
        None,
        "client",
        None,
    ]
    assert keys.reveal("client", "new") is None
    with pytest.raises(ValueError, match="must differ"):
        keys.install("same", "same")


def test_servers_that_start_together_make_one_schema_and_one_set_of_keys(cluster):
    code = (
        "import sys; from adswitch.service.ledger import database, keys; print(flush=True); input();"
        "print(len(keys.Keys(database.Database(sys.argv[1])).install(None, None)))"
    )
    command = [sys.executable, "-c", code, cluster.new_database()]
    starts = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for start in starts:
        start.stdout.readline()
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda start: start.communicate(b"\n")[0].strip(), starts)) == [
            b"0",
            b"0",
            b"3",
        ]


def test_bad_starts_name_the_cause(cli, tmp_path):
    (tmp_path / "text.db").write_text("not a database, but precious\n" * 9)
    Database(str(tmp_path / "newer.db")).close()
    with closing(sqlite3.connect(tmp_path / "newer.db")) as connection, connection:
        connection.execute("UPDATE adswitch_version SET version_num = '999'")
    for database, reason in [
        ("mysql://127.0.0.1/x", "SQLite or PostgreSQL"),
        ("sqlite://", "needs a file"),
        (tmp_path / "nowhere" / "a.db", "No such file"),
        (tmp_path / "text.db", "not a database"),
        (tmp_path / "newer.db", "newer adswitch"),
        (f"postgres://me:hunter2@127.0.0.1:{free_port()}/x", "refused"),
    ]:
        result = cli("serve", "--port", 0, "--database", database)
        assert (result.exit_code, reason in result.stderr, "hunter2" in result.stderr) == (2, True, False), (
            result.stderr
        )
    assert (tmp_path / "text.db").read_text() == "not a database, but precious\n" * 9
    with socket.create_server(("127.0.0.1", 0)) as busy:
        result = cli("serve", "--port", busy.getsockname()[1], "--database", tmp_path / "unmade.db")
    assert (result.exit_code, "--port" in result.stderr, (tmp_path / "unmade.db").exists()) == (
        2,
        True,
        False,
    )


@pytest.fixture
def swapped(api, dice):
    """A finished experiment with one change of the best arm."""
    api.clock.now = 1_700_000_000.0
    api.put(['Å, "big"', "-10%"], reward_window_seconds=40, holdout=0.2, retention_seconds=1e8)
    for rates in ((0.6, 0.2), (0.2, 0.6)):
        api.traffic(dict(zip(api.counts(), rates, strict=True)), 20, dice, size=200, seconds=30)
    api.clock.now += 60
    return api


def test_exports_feed_analyze_and_replay(swapped, cli_json, tmp_path):
    summary = swapped.get()
    for name, options in (("decisions", []), ("totals", ["--totals"])):
        file = tmp_path / f"{name}.csv"
        rows = cli_json("export", "e", file, "--database", swapped.location, *options)["rows"]
        assert rows == (80 if options else 8000)
        assert file.read_text("utf-8") == swapped.admin.get(f"/v1/experiments/e/{name}.csv").text
        analysis = cli_json("analyze", file)
        assert {name: (arm["trials"], arm["reward"]) for name, arm in analysis["arms"].items()} == {
            name: (arm["decisions"], arm["reward"]) for name, arm in summary["arms"].items()
        }
        assert analysis["best"] == summary["best"] == "-10%"
        assert [change["best"] for change in analysis["changes"]] == ["-10%"]
    assert cli_json("replay", tmp_path / "decisions.csv", "--policy", "tracker")


@pytest.mark.parametrize("among", [None, ["A", "C"]])
def test_analyze_gives_the_services_answer(web, dice, cli_json, tmp_path, among):
    web.put()
    for day in range(28):
        for _ in range(4):
            decisions = web.decide_many([{}, {"among": among}] * 200)
            rates = {"A": 0.1, "B": 0.05, "C": 0.02} if day < 14 else {"A": 0.05, "B": 0.1, "C": 0.02}
            web.reward_many([each for each in decisions if dice.random() < rates[each["arm"]]])
            web.clock.now += 6 * 3600
    (tmp_path / "log.csv").write_text(web.admin.get("/v1/experiments/e/decisions.csv").text)
    served, analysed = web.get(), cli_json("analyze", tmp_path / "log.csv")
    for answer in (served, analysed):
        assert (answer["leader"], answer["best"], [each["best"] for each in answer["changes"]]) == (
            "B",
            "B",
            ["B"],
        )
    assert served["changes"][0]["time"].startswith(analysed["changes"][0]["time"])
    for name, arm in served["arms"].items():
        assert analysed["arms"][name]["chance_best"] == pytest.approx(arm["chance_best"])
        assert analysed["arms"][name]["estimate"] == pytest.approx(arm["estimate"])


def test_an_export_leaves_out_open_decisions_and_holds_no_formula(web, cli, tmp_path):
    web.clock.now = time.time()
    web.put(["=1+1", "@x"])
    web.reward_many(web.decide_many(30)[:20])
    result = cli("export", "e", tmp_path / "log.csv", "--database", web.location)
    assert "10 decisions are left out" in result.stderr
    arms = [row["arm"] for row in csv.DictReader((tmp_path / "log.csv").read_text().splitlines())]
    assert (len(arms), set(arms)) == (20, {"'=1+1", "'@x"})
    (tmp_path / "foreign.db").touch()
    for words, reason in [
        (["nope", tmp_path / "x.csv", "--database", web.location], "no experiment named 'nope'"),
        (["e", tmp_path / "x.csv", "--database", tmp_path / "typo.db"], "no database at"),
        (["e", tmp_path / "x.csv", "--database", tmp_path / "foreign.db"], "no adswitch database"),
        (["e", tmp_path / "adswitch.db", "--database", web.location], "end in .csv"),
    ]:
        result = cli("export", *words)
        assert (result.exit_code, reason in result.stderr, (tmp_path / "x.csv").exists()) == (2, True, False)


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_backup_and_restore_between_any_two_databases(
    swapped, target, request, cli, cli_json, tmp_path, closed_later
):
    waiting, summary, file = swapped.decide(visitor="v"), swapped.get(), tmp_path / "backup.db"
    assert cli_json("backup", file, "--database", swapped.location)["experiments"] == 1
    lost = swapped.decide()
    location = (
        request.getfixturevalue("cluster").new_database() if target == "postgres" else tmp_path / "new.db"
    )
    cli_json("restore", file, "--database", location)
    restored = closed_later(Threaded(str(location), swapped.clock))
    assert restored.get() == summary
    assert restored.decide(visitor="v") == waiting
    restored.decide()  # Takes the place that the lost decision had.
    assert restored.reward_many([waiting, lost]) == ["accepted", "unknown"]
    assert "exists already" in cli("backup", file, "--database", location).stderr
    assert "in use already" in cli("restore", file, "--database", location).stderr
    assert restored.total() == 8002


def test_a_backup_under_load_is_consistent(api, cli_json, tmp_path, closed_later):
    api.put()
    api.decide_many(1000)
    with ThreadPoolExecutor(1) as pool:
        backup = pool.submit(cli_json, "backup", tmp_path / "backup.db", "--database", api.location)
        while not backup.done():
            api.reward_many(api.decide_many(10))
        backup.result()
    copy = closed_later(Threaded(str(tmp_path / "backup.db"), api.clock))
    rows = copy.rows("decisions")
    assert (copy.total(), copy.total("reward")) == (len(rows), sum(row[7] or 0 for row in rows))


def test_the_demo_adapts():
    words = ["demo", "--port", "0", "--flip-seconds", "12", "--seconds", "23.5", "--json"]
    run = subprocess.run(
        [sys.executable, "-m", "adswitch", *words], capture_output=True, text=True, check=True
    )
    summary = json.loads(run.stdout)
    segments = {each["where"]["device"][0]: each for each in summary["segments"]}
    assert [change["best"] for change in segments["phone"]["changes"]] == ["Ten percent off"]
    assert (segments["desktop"]["best"], summary["lift"]["low"] > 0) == ("A free mug", True)
    assert summary["arms"]["Ten percent off"]["weight"] > 0.4
    assert "/#key=admin-" in run.stderr
