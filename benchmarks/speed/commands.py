"""Start-up and whole commands, with a warm cache."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.timing import fastest, row

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMANDS = [
    ("--help", 1),
    ("simulate steady --policy tracker --runs 4", 4),
    ("simulate swap --policy adswitch --policy ucb --runs 4", 4),
    ("simulate swap --runs 4 --report report.html", None),
    ("simulate --log EXAMPLES/clicks.csv --policy tracker --runs 2", None),
    ("sweep EXAMPLES/sweep.toml --output sweep.csv", None),
    ("analyze EXAMPLES/clicks.csv", None),
    ("replay EXAMPLES/decisions.csv --policy tracker", None),
]


def seconds(words, repeats):
    with tempfile.TemporaryDirectory() as folder:
        return fastest(
            lambda: subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, check=True),
            repeats,
        )


def measure(quick):
    repeats = 2 if quick else 7
    numba = seconds(["-c", "import numba"], repeats)
    rows = []
    for command, limit in COMMANDS:
        words = ["-m", "adswitch", *(word.replace("EXAMPLES", str(EXAMPLES)) for word in command.split())]
        work = f"`{command.replace('EXAMPLES', 'examples')}`"
        rows.append(row(work, seconds(words, repeats), "`import numba`", numba, "s", limit))
    return rows
