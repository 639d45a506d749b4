"""Simulated visitors who call the service as a site would. Those on phones change their favourite."""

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
    "sticky_seconds": 3600,
    "attributes": ["device"],
    "retention_seconds": 600,
    "holdout": 0.1,
    "origins": ["http://127.0.0.1"],  # The page key reaches only an experiment that lists a site.
}
FAVOURITE_RATE, OTHER_RATE = 0.2, 0.05
STEP_SECONDS, VISITORS_PER_STEP = 0.1, 150


def visit(
    url: str, key: str, flip_seconds: float, seconds: float | None, stopped: Callable[[], bool]
) -> Iterator[str]:
    """Send visitors, and yield each new favourite of the phones. Those who click do so a step later."""
    started, favourite = time.monotonic(), None
    clicks: list[tuple[Decision, float]] = []
    with closing(Client(url, key, timeout=10)) as client:
        while not stopped() and (elapsed := time.monotonic() - started) < (seconds or math.inf):
            if favourite != (favourite := OFFERS[int(elapsed / flip_seconds) % 2]):
                yield favourite
            client.reward_many(clicks)
            likes = {"phone": favourite, "desktop": OFFERS[-1]}
            devices = random.choices(list(likes), [7, 3], k=VISITORS_PER_STEP)
            requests = [{"context": {"device": device}} for device in devices]
            clicks = [
                (decision, 1)
                for device, decision in zip(
                    devices, client.decide_many(EXPERIMENT, requests, default=OFFERS[0]), strict=True
                )
                if random.random() < (FAVOURITE_RATE if decision.arm == likes[device] else OTHER_RATE)
            ]
            time.sleep(STEP_SECONDS)
        if not stopped():
            client.reward_many(clicks)
