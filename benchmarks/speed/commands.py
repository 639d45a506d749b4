"""Start-up and whole commands."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.timing import fastest, row

HEADLINES = r"empty cache|^`analyze examples/clicks.csv`"
EXAMPLES = Path(__file__).parents[2] / "examples"
COMMANDS = [
    ("--help", 1),
    ("rehearse", None),
    ("rehearse shop", None),
    ("rehearse devices", None),
    ("simulate shop --runs 4", None),
    ("simulate devices --policy tracker --runs 2", None),
    ("simulate steady --policy tracker --runs 4", 4),
    ("simulate swap --policy adswitch --policy ucb --runs 4", 4),
    ("simulate swap --runs 4 --report report.html", None),
    ("simulate --log EXAMPLES/clicks.csv --policy tracker --runs 2", None),
    ("sweep EXAMPLES/sweep.toml --output sweep.csv", None),
    ("analyze EXAMPLES/clicks.csv", None),
    ("replay EXAMPLES/decisions.csv --policy tracker", None),
]
FIRST_USE = """
import adswitch
policy = adswitch.make("tracker", 3)
for turn in range(100):
    policy.update(policy.choose(), turn % 2)
"""


def seconds(words, repeats, cold=False):
    def run():
        with tempfile.TemporaryDirectory() as folder:
            settings = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
            subprocess.run(
                [sys.executable, *words], cwd=folder, env=settings, capture_output=True, check=True
            )

    return fastest(run, repeats)


def measure(quick):
    repeats = 2 if quick else 7
    numba = seconds(["-c", "import numba"], repeats)
    cold = {
        "Tracker's first 100 rounds": (["-c", FIRST_USE], 20),
        "`rehearse`": (["-m", "adswitch", "rehearse"], None),
    }
    rows = [
        row(
            f"{work}, with an empty cache",
            seconds(words, repeats // 2, cold=True),
            "`import numba`",
            numba,
            "s",
            limit,
        )
        for work, (words, limit) in cold.items()
    ]
    for command, limit in COMMANDS:
        words = ["-m", "adswitch", *(word.replace("EXAMPLES", str(EXAMPLES)) for word in command.split())]
        work = f"`{command.replace('EXAMPLES', 'examples')}`"
        rows.append(row(work, seconds(words, repeats), "`import numba`", numba, "s", limit))
    return rows
