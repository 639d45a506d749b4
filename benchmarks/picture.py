"""Photograph the dashboard during the demo, for the README: python -m benchmarks.picture"""

import re
import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

from benchmarks.figures import PAGE

if __name__ == "__main__":
    command = [sys.executable, "-m", "adswitch", "demo", "--port", "0", "--seconds", "48"]
    with (
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo,
        sync_playwright() as playwright,
    ):
        address = next(filter(None, (re.search(r"http\S+#key=\S+", line) for line in demo.stderr)))[0]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(locale="en-GB")
        page.set_viewport_size({"width": 1000, "height": 1240})
        page.goto(address)
        page.wait_for_timeout(44_000)
        page.screenshot(path=PAGE.parent / "images" / "dashboard.png")
        demo.communicate()
