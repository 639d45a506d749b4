"""The dashboard, the sample page and the snippet in Chromium."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.service.servers import ADMIN, CLIENT, PAGE, Threaded

expect.set_options(timeout=30_000)
AWKWARD = '</script><img src=x onerror="window.ran=1">'


@pytest.fixture
def page(browser):
    """Fails the test if a script throws or the page asks for anything off this machine."""
    context = browser.new_context(
        permissions=["clipboard-read", "clipboard-write"], locale="en-GB", timezone_id="UTC"
    )
    faults = []
    context.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda r: (faults.append(r.request.url), r.abort()),
    )
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def site(tmp_path):
    """Another origin, which serves the folder `tmp_path/site`."""
    (tmp_path / "site").mkdir()
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_from_signing_in_to_a_click_on_another_site(web, page, site, tmp_path):
    page.goto(web.url)
    for key, reason in (("wrong", "not valid"), (CLIENT, "needs the admin key"), (ADMIN, None)):
        page.get_by_label("Admin key").fill(key)
        page.get_by_role("button", name="Sign in").click()
        if reason:
            expect(page.get_by_role("alert")).to_contain_text(reason)
    page.get_by_label("Name").fill("banner")
    page.get_by_label("Arms, one a line").fill(f"{AWKWARD}\n plain \n")
    page.get_by_label("Policy", exact=True).fill("adswitch")
    page.get_by_role("button", name="Create").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a horizon")
    page.get_by_label("Policy", exact=True).fill("tracker")
    page.get_by_role("button", name="Create").click()
    expect(page.locator("#arms td:first-child")).to_have_text([AWKWARD, "plain"])

    page.get_by_role("row", name="plain").get_by_role("button", name="Pause").click()
    expect(page.get_by_role("row", name="plain")).to_contain_text("paused")
    page.get_by_label("Allowed sites").fill(site)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.get_by_role("button", name="Save the sites").click()
    page.get_by_role("button", name="Copy the snippet").click()
    (tmp_path / "site/index.html").write_text(page.evaluate("navigator.clipboard.readText()"))
    assert page.evaluate("window.ran") is None

    page.add_init_script("AbortSignal.timeout = () => undefined")  # A busy machine is no slow service.
    for _ in range(2):
        with page.expect_response("**/shown?*"):
            page.goto(site)
        expect(page.locator("button")).to_have_text(AWKWARD)
    with page.expect_response("**/rewards?*"):
        page.locator("button").click()
    assert web.counts(name="banner") == web.counts("reward", "banner") == {AWKWARD: 1, "plain": 0}
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("policy", [{"policy": "tracker"}, {"policy": "adswitch", "horizon": 10**5}], ids=str)
def test_the_dashboard_names_the_change(web, page, dice, policy, tmp_path):
    web.put(["Red", "Blue"], reward_window_seconds=2, holdout=0.1, **policy)
    web.traffic({"Red": 0.3, "Blue": 0.1}, 30, dice)
    web.traffic({"Red": 0.1, "Blue": 0.3}, 30, dice)
    page.goto(f"{web.url}/#key={ADMIN}")
    expect(page.locator("#best")).to_have_text("“Blue” is the best arm now.")
    expect(page.locator("#changes")).to_contain_text(
        re.compile("^The best arm changed at 15 Jan 2027, 08:00:(29|30|31) UTC, from “Red” to “Blue”.$")
    )
    expect(page.locator("#lift")).to_contain_text("95% interval")
    expect(page.locator("#share path, #rates path")).to_have_count(4)
    expect(page.get_by_role("button", name="Pause")).to_have_count(2 * (policy["policy"] == "tracker"))
    assert ADMIN not in page.url
    page.screenshot(path=tmp_path / "dashboard.png", full_page=True)
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("#experiment")).to_be_hidden()


def test_the_sample_page_and_the_fallback(sqlite, page, closed_later, tmp_path):
    web = closed_later(Threaded(sqlite, sample={"experiment": "e", "key": PAGE, "fallback": "Default"}))
    web.put(["Free shipping", "A free mug"], origins=["http://127.0.0.1"])
    page.route("**/decisions?*", lambda route: None, times=1)  # No answer ever comes.
    page.goto(f"{web.url}/sample")
    expect(page.locator("#offer")).to_have_text("Default")
    page.route("**/decisions?*", lambda route: route.abort(), times=1)
    page.reload()
    expect(page.locator("#offer")).to_have_text("Default")
    page.locator("#offer").click()
    expect(page.get_by_role("status")).to_have_text("Your click: skipped.")

    page.add_init_script("AbortSignal.timeout = () => undefined")
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("a chance of 50.0%")
    page.screenshot(path=tmp_path / "sample.png")
    page.route("**/rewards?*", lambda route: route.abort(), times=1)  # The snippet tries again.
    for status in ("accepted", "duplicate"):
        page.locator("#offer").click()
        expect(page.get_by_role("status")).to_have_text(f"Your click: {status}.")
    assert web.counts("reward")[page.locator("#offer").inner_text()] == web.total("reward") == 1


def test_only_the_demo_serves_the_sample_page_and_its_key(web):
    assert web.client.get("/sample").status_code == 404
