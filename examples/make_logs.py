"""Write the two synthetic logs in this folder: python examples/make_logs.py"""

import csv
import datetime
import math
from pathlib import Path

import numpy as np

START = datetime.datetime(2025, 4, 21)


def clicks(random):
    """Six weeks of three banners. All share a weekly cycle; "summer" overtakes "spring" on 14 May."""
    yield "date", "banner", "impressions", "clicks"
    for day in range(42):
        turned = day >= 23
        rates = {"plain": 0.017, "spring": 0.022 if turned else 0.03, "summer": 0.031 if turned else 0.023}
        week = 1 + 0.12 * math.sin(2 * math.pi * day / 7)
        for banner, rate in rates.items():
            impressions = random.poisson(12_000 * week)
            earned = random.binomial(impressions, rate * week * random.lognormal(0, 0.05))
            yield f"{START + datetime.timedelta(day):%Y-%m-%d}", banner, impressions, earned


def decisions(random):
    """A fixed 60/40 test of two buttons, whose rates swap halfway."""
    yield "time", "arm", "reward", "probability"
    for visit in range(4000):
        arm = int(random.random() < 0.4)
        rate = 0.35 if arm == (visit >= 2000) else 0.1
        time = START + datetime.timedelta(minutes=7 * visit)
        yield f"{time:%Y-%m-%dT%H:%M:%SZ}", ("red", "blue")[arm], int(random.random() < rate), (0.6, 0.4)[arm]


if __name__ == "__main__":
    for log in (clicks, decisions):
        with (Path(__file__).parent / f"{log.__name__}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(log(np.random.default_rng(1)))
