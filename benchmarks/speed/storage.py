"""Export, backup and restore of a SQLite database, against plain loops over the same rows."""

import csv
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from adswitch.service.ledger.database import Database
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Ledger
from benchmarks.speed.commands import seconds
from benchmarks.speed.timing import fastest, row

HEADLINES = r"1,000,000 decisions"
SELECTION = "SELECT * FROM adswitch_decisions"


def fill(path, decisions):
    """All of them settled, a day ago."""
    with closing(Database(str(path))) as database:
        ledger = Ledger(database, lambda: time.time() - 86_400)
        ledger.keys.install("admin", "client", "page")
        ledger.put("e", {"arms": [{"name": f"arm {number}"} for number in range(10)]})
        for _ in range(decisions // 100):
            ledger.apply([Decide("e", [{}] * 100)])
        Ledger(database).read_whole("e")


def plain_export(path):
    with closing(sqlite3.connect(path)) as source, tempfile.TemporaryFile("w") as file:
        csv.writer(file).writerows(source.execute(SELECTION))


def plain_copy(path):
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(path)) as source:
        rows = source.execute(SELECTION)
        [(schema,)] = source.execute("SELECT sql FROM sqlite_master WHERE name = 'adswitch_decisions'")
        with closing(sqlite3.connect(Path(folder, "copy.db"))) as target, target:
            target.execute(schema)
            target.executemany(
                f"INSERT INTO adswitch_decisions VALUES ({','.join('?' * len(rows.description))})", rows
            )


def measure(quick):
    commands = {
        "export": ("e log.csv --database {}", plain_export, "Python's csv module"),
        "backup": ("copy.db --database {}", plain_copy, "Python's executemany"),
        "restore": ("{} --database copy.db", plain_copy, "Python's executemany"),
    }
    repeats, sizes = (1, (100, 50_000)) if quick else (3, (100, 100_000, 1_000_000))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{size}.db") for size in sizes]
        for path, size in zip(paths, sizes, strict=True):
            fill(path, size)
        for name, (words, plain, reference) in commands.items():
            start_up, *times = (
                seconds(["-m", "adswitch", name, *words.format(path).split()], repeats) for path in paths
            )
            for path, size, ours in zip(paths[1:], sizes[1:], times, strict=True):
                theirs = start_up + fastest(lambda path=path, plain=plain: plain(path), repeats)
                yield row(
                    f"`{name}`, {size:,} decisions", ours, f"{reference}, plus our start-up", theirs, "s", 1.5
                )
