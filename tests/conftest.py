import gc
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from adswitch.cli.main import main
from tests.needs import unavailable

gc.set_threshold(50_000)  # Numba keeps many objects, which each collection would search.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        unavailable("the real data in ../shared")
    return folder


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        unavailable("Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def cli():
    """Run the command in this process."""
    return lambda *words: CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture
def cli_json(cli):
    def run(*words):
        result = cli(*words, "--json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture
def page(browser):
    """Fails the test if a script throws or is blocked, or the page asks for anything off this machine."""
    context = browser.new_context(
        permissions=["clipboard-read", "clipboard-write"], locale="en-GB", timezone_id="UTC"
    )
    faults = []
    context.route(
        lambda url: not url.startswith(("http://127.0.0.1:", "file:")),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on(
        "console", lambda message: "Content Security Policy" in message.text and faults.append(message.text)
    )
    yield page
    context.close()
    assert not faults
