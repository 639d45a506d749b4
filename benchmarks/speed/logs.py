"""`analyze` on large files, against DuckDB grouping the same file by day and arm with no checks at all."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.speed.timing import fastest, row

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
# What is measured, the file's name and rows, how its times are written, and what counts its trials.
FILES = [
    ("CSV, a row per impression", "iso.csv", IMPRESSIONS, ISO, "count(*)"),
    ("CSV, day-first times", "dmy.csv", IMPRESSIONS, "%d/%m/%Y %H:%M:%S", "count(*)"),
    ("CSV of totals, 20 arms", "totals.csv", TOTALS, "", "sum(trials)"),
    (
        "Parquet",
        "log.parquet",
        f"SELECT * REPLACE (time::TIMESTAMP AS time) FROM ({IMPRESSIONS})",
        ISO,
        "count(*)",
    ),
]


def write(path, query, pattern, rows):
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(f"COPY ({query.format(rows=rows, pattern=pattern)}) TO '{path}'")
    return path


def analyze(path):
    """Run the command, and return its peak memory in MB."""
    command = [sys.executable, "-m", "adswitch", "analyze", path, "--json"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, command)
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def bare(path, trials):
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        connection.execute(
            f"SELECT time::DATE, arm, {trials}, sum(reward) FROM '{path}' GROUP BY ALL"
        ).fetchall()


def measure(quick):
    count, repeats = (10**6, 1) if quick else (10**7, 3)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tiny = write(folder / "tiny.csv", IMPRESSIONS, ISO, 100)
        start_up = fastest(lambda: analyze(tiny))
        for kind, file, query, pattern, trials in FILES:
            path = write(folder / file, query, pattern, count)
            ours = fastest(lambda path=path: analyze(path), repeats)
            theirs = fastest(lambda path=path, trials=trials: bare(path, trials), repeats)
            work, reference = (
                f"`analyze`, {count:,} rows: {kind}",
                "twice DuckDB's group-by, plus our start-up",
            )
            rows.append(row(work, ours, reference, 2 * theirs + start_up, "s", 1))
        large, small = folder / "iso.csv", write(folder / "tenth.csv", IMPRESSIONS, ISO, count // 10)
        rows.append(row(f"`analyze`, {count:,} rows: peak memory", analyze(large), "1 GB", 1000, "MB", 1))
        times = [fastest(lambda path=path: analyze(path), repeats) for path in (large, small)]
        rows.append(row(f"`analyze`, {count:,} rows", times[0], "a tenth of the rows", times[1], "s", 10))
    return rows
