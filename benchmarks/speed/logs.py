"""`analyze` on large files, against DuckDB grouping the same file by day and arm with no checks at all."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.speed.timing import fastest, row

HEADLINES = r"per impression|no arm|pivot"
IMPRESSIONS = """
    SELECT strftime(TIMESTAMP '2024-01-01' + to_seconds(i * 5184000 // {rows}), '{pattern}') AS time,
        ['red', 'green', 'blue'][1 + (hash(i) % 3)::INTEGER] AS arm, (hash(-i) % 100 < 3)::INTEGER AS reward
    FROM range({rows}) AS rows(i)
"""
TOTALS = """
    SELECT DATE '2024-01-01' + (i * 365 // {rows})::INTEGER AS time, 'ad ' || hash(i) % 20 AS arm,
        100 + hash(i + 1) % 2000 AS trials, hash(-i) % 50 AS reward
    FROM range({rows}) AS rows(i)
"""
ISO = "%Y-%m-%dT%H:%M:%SZ"
VISITS = f"SELECT row_number() OVER () AS id, * FROM ({IMPRESSIONS})"
EVENTS = f"SELECT time, id, arm, ['view', 'click'][1 + reward] AS event FROM ({VISITS})"
LAST_ACTIONS = f"SELECT time, id AS user_id, arm, event FROM ({EVENTS})"
PIVOTED = """
    SELECT CASE WHEN i % 20 = 0 THEN TIMESTAMP '2024-01-01' + to_seconds(i) END AS time,
        'ad ' || i % 20 AS arm, 100 + hash(i + 1) % 2000 AS trials, hash(-i) % 50 AS reward
    FROM range({rows}) AS rows(i)
"""
BARE_CLICKS = f"""
    SELECT time, id, CASE WHEN event = 'view' THEN arm END AS arm, event
    FROM (SELECT time, id, arm, unnest(['view', 'click'][:1 + reward]) AS event FROM ({VISITS}))
"""
NESTED = f"SELECT time, id, event, json_object('variant', arm, 'page', id % 9) AS properties FROM ({EVENTS})"
METRICS = f"""
    SELECT time, arm, 'hero' AS experiment, unnest(['views', 'clicks']) AS metric,
        unnest([trials, reward]) AS n
    FROM ({TOTALS}) WHERE trials % 2 = 0
"""
COLUMNS = (
    "SELECT "
    + ", ".join(f"(hash(i, {n}) % 100 < 3)::INTEGER AS ad_{n}" for n in range(4))
    + " FROM range({rows}) AS rows(i)"
)
RUNNING = f"""
    SELECT time, arm, count(*) OVER so_far * 9 AS trials, sum(reward) OVER so_far AS reward
    FROM ({IMPRESSIONS}) WINDOW so_far AS (PARTITION BY arm ORDER BY time ROWS UNBOUNDED PRECEDING)
"""
ORDERS = f"SELECT time, arm, reward * (1 + hash(id) % 9000) / 100 AS amount FROM ({VISITS})"
VISITORS = f"""
    SELECT * EXCLUDE id, 0.3333 AS probability, hash(id, 2) % 200 AS basket,
        ['phone', 'desktop'][1 + (hash(id, 1) % 2)::INTEGER] AS device
    FROM ({VISITS})
"""
BY_DAY = "time::DATE, arm, count(*), sum(reward)"
# A group-by alone can neither give those clicks their arms, nor those rows their times.
JOINED = """
    time::DATE, seen, event, count(*)
    FROM {log} JOIN (SELECT id, min(arm) AS seen FROM {log} GROUP BY id) USING (id)
"""
FILLED = """
    filled::DATE, arm, sum(trials), sum(reward)
    FROM (SELECT *, last_value(time IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS filled FROM {log})
"""
# What is measured, the files' names and rows, how their times are written, and what DuckDB selects.
FILES = [
    ("CSV, a row per impression", ["iso.csv"], IMPRESSIONS, ISO, BY_DAY),
    ("CSV, day-first times", ["dmy.csv"], IMPRESSIONS, "%d/%m/%Y %H:%M:%S", BY_DAY),
    ("CSV of totals, 20 arms", ["totals.csv"], TOTALS, "", "time::DATE, arm, sum(trials), sum(reward)"),
    (
        "Parquet",
        ["log.parquet"],
        f"SELECT * REPLACE (time::TIMESTAMP AS time) FROM ({IMPRESSIONS})",
        ISO,
        BY_DAY,
    ),
    (
        "CSV with probabilities",
        ["chances.csv"],
        f"SELECT *, 0.3333 AS probability FROM ({IMPRESSIONS})",
        ISO,
        BY_DAY,
    ),
    (
        "a row per user",
        ["users.csv"],
        f"SELECT * EXCLUDE time FROM ({VISITS})",
        ISO,
        "arm, count(*), sum(reward)",
    ),
    ("events", ["events.csv"], EVENTS, ISO, "time::DATE, arm, event, count(*)"),
    ("last actions", ["last.csv"], LAST_ACTIONS, ISO, "time::DATE, arm, event, count(*)"),
    ("a pivot table", ["pivot.csv"], PIVOTED, "", FILLED),
    ("events, with no arm on clicks", ["bare.csv"], BARE_CLICKS, ISO, JOINED),
    (
        "events with properties",
        ["nested.csv"],
        NESTED,
        ISO,
        "time::DATE, properties ->> 'variant', event, count(*)",
    ),
    ("a row per metric", ["metrics.csv"], METRICS, "", "time::DATE, arm, metric, sum(n)"),
    (
        "a file per arm",
        ["a.csv", "b.csv"],
        f"SELECT time, reward FROM ({IMPRESSIONS})",
        ISO,
        "time::DATE, filename, count(*), sum(reward)",
    ),
    ("a column per arm", ["columns.csv"], COLUMNS, "", "count(*), sum(COLUMNS('ad_.*'))"),
    ("amounts", ["orders.csv"], ORDERS, ISO, "time::DATE, arm, count(*), sum(amount)"),
    ("running totals", ["running.csv"], RUNNING, ISO, "time::DATE, arm, max(trials), max(reward)"),
]


def write(path, query, pattern, rows):
    """In another process, since a command's peak of memory starts from that of its parent."""
    copy = f"SET enable_progress_bar = false; COPY ({query.format(rows=rows, pattern=pattern)}) TO '{path}'"
    subprocess.run(
        [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", copy], check=True
    )
    return path


def analyze(*words, command="analyze"):
    """Run the command, and return its peak memory in MB."""
    command = [sys.executable, "-m", "adswitch", command, *words, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def bare(paths, selection):
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        reader = f"read_{paths[0].suffix[1:]}({list(map(str, paths))})"
        query = selection.format(log=reader) if "FROM" in selection else f"{selection} FROM {reader}"
        connection.execute(f"SELECT {query} GROUP BY ALL").fetchall()


def turn(paths, selection, tiny, peaks):
    """Seconds for us, DuckDB and our start-up, close together since the machine's pace drifts."""
    ours = fastest(lambda: peaks.append(analyze(*paths)), 1)
    with ProcessPoolExecutor(1) as other:  # As in `write`
        theirs = other.submit(fastest, partial(bare, paths, selection), 1).result()
    return ours, theirs, fastest(lambda: analyze(tiny), 1)


def measure(quick):
    count, repeats = (10**6, 1) if quick else (10**7, 3)
    rows, peaks = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny = write(folder / "tiny.csv", IMPRESSIONS, ISO, 100)
        for kind, files, query, pattern, selection in FILES:
            paths = [write(folder / file, query, pattern, count // len(files)) for file in files]
            turns = [turn(paths, selection, tiny, peaks) for _ in range(repeats)]
            ours, theirs, start_up = map(min, zip(*turns, strict=True))
            before = {JOINED: "join and ", FILLED: "window and "}.get(selection, "")
            reference = f"twice DuckDB's {before}group-by, plus our start-up"
            rows.append(
                row(f"`analyze`, {count:,} rows: {kind}", ours, reference, 2 * theirs + start_up, "s", 1)
            )
        rows.append(
            row(f"`analyze`, {count:,} rows: the highest peak of memory", max(peaks), "1 GB", 1000, "MB", 1)
        )
        large, small = folder / "iso.csv", write(folder / "tenth.csv", IMPRESSIONS, ISO, count // 10)
        times = [fastest(partial(analyze, path), repeats) for path in (large, small)]
        rows.append(row(f"`analyze`, {count:,} rows", times[0], "a tenth of the rows", times[1], "s", 10))
        logs = [write(folder / f"{size}.csv", VISITORS, ISO, size) for size in (count // 10, count // 100)]
        for command, *words in (
            ("analyze", "--context", "device,basket"),
            ("replay",),
            ("replay", "--context", "device,basket"),
        ):
            times = [fastest(partial(analyze, log, *words, command=command), repeats) for log in logs]
            work = f"`{' '.join([command, *words])}`, {count // 10:,} rows"
            rows.append(row(work, times[0], "a tenth of the rows", times[1], "s", 10))
    return rows
