"""The package as users get it: built, and installed into an empty environment."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    pip = [folder / "venv/bin/python", "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", folder, ROOT], check=True)
    subprocess.run([*pip, "install", "--no-compile", *folder.glob("*.whl")], check=True)
    shutil.copy(ROOT / "examples/clicks.csv", folder)
    command = [folder / "venv/bin/python", "-I", folder / "venv/bin/adswitch"]
    return lambda *words: subprocess.run([*command, *words], cwd=folder, capture_output=True, text=True)


def test_the_base_install_simulates_analyses_and_names_missing_extras(installed):
    simulated = installed("simulate", "--policy", "ucb", "--runs", "2", "--report", "report.html", "--json")
    assert json.loads(simulated.stdout)["horizon"] == 200_000
    assert simulated.stderr.splitlines() == [
        "Compiling UCB; later runs reuse the result.",
        "Wrote report.html",
    ]
    assert json.loads(installed("analyze", "clicks.csv", "--report", "answer.html", "--json").stdout)[
        "changes"
    ]
    for extra, words in {"dask": ["simulate", "--scheduler", "127.0.0.1:1"], "server": ["serve"]}.items():
        refused = installed(*words)
        assert refused.returncode == 2
        assert f'pip install ".[{extra}]"' in refused.stderr
