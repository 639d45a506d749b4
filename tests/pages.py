"""Checks that every page and report must pass."""

import os
from pathlib import Path

from tests.needs import unavailable

AXE = Path(__file__).parents[1] / ".ci/node_modules/axe-core/axe.min.js"
AWKWARD = '</script><img src=x onerror="window.ran=1">'
NAMES = [
    "10",
    "2",
    AWKWARD,
    *(f"https://example.com/a/very/long/address/that/differs/only/at/its/end?variant={n}" for n in range(2)),
    "春のセール、全品二十パーセント引き",
    "خصم ٢٠٪ على كل شيء!",
    "👨‍👩‍👧‍👦 family",
    *(f"Headline {n}" for n in range(32)),
]


def check(page, name):
    """At a phone's width and a desktop's. With ADSWITCH_PICTURES set, pictures go into that folder."""
    if not AXE.exists():
        unavailable("axe-core, which .ci/run installs")
    page.evaluate(AXE.read_text(encoding="utf-8"))
    for width in (390, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function(
            "() => [...document.querySelectorAll('.plot')]"
            ".every((plot) => Math.abs(plot.querySelector('svg')?.clientWidth - plot.clientWidth) < 2)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        sizes = page.evaluate(
            "[...document.querySelectorAll('.plot text')].map((text) => text.getBoundingClientRect().height)"
        )
        assert min(filter(None, sizes), default=12) >= 12
        faults = page.evaluate("axe.run().then(({ violations }) => violations)")
        assert [
            (each["id"], each["nodes"][0]["html"])
            for each in faults
            if each["impact"] in ("serious", "critical")
        ] == []
        if folder := os.environ.get("ADSWITCH_PICTURES"):
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)
    assert page.evaluate("window.ran") is None
