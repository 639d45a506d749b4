"""The peers run in a Python of their own, since pymab and Vowpal Wabbit have no builds for 3.15."""

import pickle
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
SET_UP = "python3.14 -m venv build/peers && build/peers/bin/pip install --group peers"
# pymab's counterparts of our policies
PYMAB = {
    "tracker": "CUSUMUCB",
    "ucb": "UCB",
    "thompson": "BernoulliThompsonSampling",
    "uniform": "Random",
    "successive-elimination": "SuccessiveElimination",
    "median-elimination": "MedianElimination",
    "klucb": "KLUCB",
    "glr-klucb": "CUSUMUCB",
    "cusum-klucb": "CUSUMUCB",
    "sliding-window-klucb": "SlidingWindowUCB",
    "discounted-klucb": "DiscountedUCB",
    "discounted-thompson": "DiscountedBernoulliThompsonSampling",
    "exp3s": "EXP3",
}


@cache
def _process():
    if not (python := ROOT / "build/peers/bin/python").exists():
        raise SystemExit(f"Install the peers first: {SET_UP}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([python, "-m", "benchmarks.peers"], cwd=ROOT, **pipes)


def ask(function, *arguments):
    """The result of the function of this name in __main__.py."""
    pickle.dump((function, arguments), _process().stdin)
    _process().stdin.flush()
    return pickle.load(_process().stdout)
