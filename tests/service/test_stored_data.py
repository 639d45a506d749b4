"""A database that the first release wrote must open in every later one. Never rewrite its dump."""

import sqlite3
from contextlib import closing
from pathlib import Path

import adswitch
from tests.service.servers import Threaded


def test_version_1_carries_on(tmp_path, location, cli_json, closed_later):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(Path(__file__).with_name("version_1.sql").read_text())
        # The dump pins the service's tables and JSON. A saved policy has a format and a version of its own.
        with old:
            policy = adswitch.make("adswitch", 2, horizon=1000)
            assert [policy.choose() for _ in range(4)] == [0, 1, 0, 1]  # As when it was last stored.
            old.execute("UPDATE adswitch_policies SET policy = ?", (policy.to_bytes(),))
    cli_json("restore", tmp_path / "old.db", "--database", location)
    api = closed_later(Threaded(location))
    assert (api.counts(), api.counts("reward")) == ({"A": 3, "B": 2}, {"A": 1, "B": 1})
    assert api.get()["open_decisions"] == 3
    sticky = api.decide(visitor="v")
    assert (sticky["id"], sticky["arm"], sticky["payload"]) == (
        "daee695f8d54b71264ff8ae2de47f24f",
        "A",
        {"text": "hello"},
    )
    assert (api.reward(sticky), api.decide()["arm"]) == ("accepted", "B")
