"""Simulated visitors, whose favourite offer changes, calling the service as a site would."""

import math
import random
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from adswitch.client import Client, Decision
from adswitch.service.bodies import ExperimentEdit

EXPERIMENT = "offer"
OFFERS = ("Free shipping", "Ten percent off", "A free mug")
SETTINGS: ExperimentEdit = {
    "arms": [{"name": offer} for offer in OFFERS],
    "reward_window_seconds": 2,
    "sticky_seconds": 0,
    "retention_seconds": 600,
    "holdout": 0.1,
    "origins": ["http://127.0.0.1"],  # The page key reaches only an experiment that lists a site.
}
FAVOURITE_RATE, OTHER_RATE = 0.2, 0.05
STEP_SECONDS, VISITORS_PER_STEP = 0.1, 150


def visit(
    url: str, key: str, flip_seconds: float, seconds: float | None, stopped: Callable[[], bool]
) -> Iterator[str]:
    """Send visitors, and yield each new favourite. Those who click do so a step later."""
    started, favourite = time.monotonic(), None
    clicks: list[tuple[Decision, float]] = []
    with closing(Client(url, key, timeout=10)) as client:
        while not stopped() and (elapsed := time.monotonic() - started) < (seconds or math.inf):
            if favourite != (favourite := OFFERS[int(elapsed / flip_seconds) % len(OFFERS)]):
                yield favourite
            client.reward_many(clicks)
            clicks = [
                (decision, 1)
                for decision in client.decide_many(EXPERIMENT, [{}] * VISITORS_PER_STEP, default=OFFERS[0])
                if random.random() < (FAVOURITE_RATE if decision.arm == favourite else OTHER_RATE)
            ]
            time.sleep(STEP_SECONDS)
        if not stopped():
            client.reward_many(clicks)
