"""The dashboard in Chromium, from asking for a page until its content shows."""

import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from playwright.sync_api import sync_playwright

from benchmarks.speed.service import BATCH, experiment, load, typical
from benchmarks.speed.timing import fastest, row
from tests.service.servers import ADMIN, Process

HEADLINES = r"results of 1,000"


def with_traffic(server, arms, decisions):
    """The first arm is rewarded twice as often as the others."""
    name, _ = experiment(server, [f"arm {number}" for number in range(arms)], reward_window_seconds=2)
    for _ in range(decisions // BATCH):
        shown = server.decide_many(BATCH, name)
        server.reward_many(shown[::20] + [each for each in shown[1::20] if each["arm"] == "arm 0"])
    return name


def loading(page, address, selector):
    def work():
        page.goto("about:blank")
        page.goto(address)
        page.wait_for_function(
            "(selector) => document.querySelector(selector)?.checkVisibility()", arg=selector
        )

    return fastest(work)


def measure(quick):
    rows, decisions = [], 10**5 if quick else 10**6
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Process(f"{folder}/many.db")) as server,
        sync_playwright() as playwright,
    ):
        wide, long = with_traffic(server, 1000, 10**5), with_traffic(server, 40, decisions)
        *_, (_, url) = [experiment(server, "AB") for _ in range(998)]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{server.url}/#key={ADMIN}")
        views = {
            "The list of 1,000 experiments": ("", "tbody tr"),
            "The results of 1,000 arms": (f"experiments/{wide}", "tbody tr"),
            "The settings of 1,000 arms": (f"experiments/{wide}/settings", ".arm"),
            f"The results of 40 arms after {decisions:,} decisions": (f"experiments/{long}", "tbody tr"),
            "The same, with the charts": (f"experiments/{long}", "figure + figure .trace"),
        }
        for work, (address, selector) in views.items():
            rows.append(
                row(work, loading(page, f"{server.url}/#/{address}", selector), "a second", 1, "s", 1)
            )
        for width in (390, 1280) if (pictures := os.environ.get("ADSWITCH_PICTURES")) else ():
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_timeout(500)
            page.screenshot(path=f"{pictures}/million-{width}.png", full_page=True)
        page.goto("about:blank")
        while any("decisions" not in each for each in server.admin.get("/dashboard/experiments").json()):
            time.sleep(1)
        alone = typical([load(url, 3) for _ in range(3)]).microseconds
        page.goto(f"{server.url}/#/experiments/{wide}")
        page.wait_for_selector("figure + figure .trace", state="attached")
        with ThreadPoolExecutor(1) as pool:
            watched = typical(pool.map(lambda _: load(url, 3), range(3))).microseconds
        rows.append(
            row(
                "Decisions while those 1,000 arms are on screen",
                watched,
                "with no dashboard",
                alone,
                "µs",
                1.25,
            )
        )
    return rows
