"""A database that the first release wrote must open in every later one. Never rewrite its dump."""

import gzip
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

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


def test_version_1_keeps_what_tracker_learned_from_decisions_that_are_gone(
    tmp_path, location, cli_json, closed_later
):
    """A was best for 2,440 decisions and B for the next 3,660. All but the last 488 have been deleted."""
    packed = Path(__file__).with_name("version_1_tracker.db.gz")
    (tmp_path / "old.db").write_bytes(gzip.decompress(packed.read_bytes()))
    cli_json("restore", tmp_path / "old.db", "--database", location)
    api = closed_later(Threaded(location))
    summary = api.get()
    assert (api.counts(), api.counts("reward")) == (
        {"A": 2453, "B": 3157, "C": 490},
        {"A": 791, "B": 1195, "C": 43},
    )
    assert (summary["open_decisions"], summary["lift"]["estimate"]) == (182, pytest.approx(0.887768))
    assert (summary["best"], [each["best"] for each in summary["changes"]]) == ("B", ["B"])
    assert summary["changes"][0]["earliest"] < "2027-01-15T07:20:40" < summary["changes"][0]["latest"]
    assert api.put(confirm=False)["arms"]["B"]["weight"] > 0.7
    assert summary["arms"]["B"]["rate"] == pytest.approx(0.379633)
    sticky = api.decide(visitor="v99")
    assert (sticky["id"], api.reward(sticky)) == ("1b05b0d45d41d74d5154b346a28c0089", "accepted")
    shown = api.traffic({"A": 0.1, "B": 0.4, "C": 0.1}, 5, random.Random(1), size=200, seconds=50)
    assert (api.get()["best"], sum(each["arm"] == "B" for each in shown) > 140) == ("B", True)
