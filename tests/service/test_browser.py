"""The dashboard, the sample page and the snippet in Chromium."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.pages import AWKWARD, NAMES, check
from tests.service.servers import ADMIN, CLIENT, PAGE, Threaded, wait_for

expect.set_options(timeout=30_000)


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


def press(page, name):
    """By keyboard."""
    page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    ).press("Enter")


def opened(page, api, address="experiments/e"):
    page.goto(f"{api.url}/#key={ADMIN}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Experiments")
    page.evaluate(f"location.hash = '/{address}'")


def fault_beside(page, control):
    expect(control).to_be_focused()
    return page.locator("#" + control.get_attribute("aria-describedby").split()[-1])


def test_an_experiments_whole_life(api, page, site, dice, tmp_path):
    page.goto(api.url)
    page.get_by_label("Admin key").fill(ADMIN)
    press(page, "Sign in")
    press(page, "Create the first one")
    page.get_by_label("Name", exact=True).fill("e")
    for at, (arm, content) in enumerate([("calm", AWKWARD), ("bold", AWKWARD)]):
        page.get_by_label("Arm", exact=True).nth(at).fill(arm)
        page.get_by_label("Content").nth(at).fill(content)
    page.get_by_label("Sites").fill(site.removeprefix("http://") + "/shop")
    page.get_by_label("Control").select_option("calm")
    expect(page.locator("#wait")).to_contain_text(
        re.compile(r"best of 2 arms is confirmed after about \d+ days")
    )
    press(page, "Create")

    expect(page.get_by_role("status")).to_contain_text("Waiting for the first view")
    press(page, "Copy the snippet")
    (tmp_path / "site/index.html").write_text(page.evaluate("navigator.clipboard.readText()"))
    visitor = page.context.new_page()
    visitor.add_init_script("AbortSignal.timeout = () => undefined")  # A busy machine is no slow service.
    with visitor.expect_response("**/shown?*"):
        visitor.goto(site)
    with visitor.expect_response("**/rewards?*"):
        visitor.get_by_role("button", name=AWKWARD).click()
    assert visitor.evaluate("window.ran") is None
    visitor.close()
    expect(page.get_by_role("status")).to_contain_text(
        "Views are arriving: 1 so far.✓ Rewards are arriving: 1 so far."
    )

    press(page, "Results")
    api.traffic({"calm": 0.1, "bold": 0.3}, 2, dice, size=200, seconds=600)
    expect(page.locator(".answer")).to_contain_text(re.compile("“bold” leads.*takes about .* more"))
    api.traffic({"calm": 0.1, "bold": 0.3}, 10, dice, seconds=600)
    expect(page.locator(".answer")).to_contain_text(
        re.compile("^“bold” is the best arm now.*control, “calm”.*gained.*lift is \\+")
    )
    expect(page.locator(".plot .scatterlayer")).to_have_count(2)
    for label, holds in (
        ("Decisions as CSV", "time,arm,reward"),
        ("Totals as CSV", "time,arm,trials"),
        ("Report", "is the best"),
    ):
        with page.expect_download() as download:
            press(page, label)
        download.value.save_as(saved := tmp_path / download.value.suggested_filename)
        assert holds in saved.read_text(encoding="utf-8")
    report = page.context.new_page()
    report.goto(saved.as_uri())
    expect(report.locator(".plot .scatterlayer")).to_have_count(2)
    report.close()

    press(page, "Settings")
    press(page, "Add an arm")
    page.keyboard.type("loud")
    page.get_by_role("group", name="calm").get_by_role("button", name="Retire").press("Enter")
    page.get_by_label("Reward window", exact=True).fill("45")
    press(page, "Save")
    expect(page.locator("tbody th")).to_have_text(["calm", "bold", "loud"])
    assert (api.get()["reward_window_seconds"], api.get()["arms"]["bold"]["payload"]) == (2700, AWKWARD)
    press(page, "Settings")
    page.get_by_label("Winner").select_option("loud")
    press(page, "End the experiment")
    expect(page.locator(".answer")).to_contain_text("Everyone gets “loud”.")
    assert {each["arm"] for each in api.decide_many(50)} == {"loud"}
    press(page, "adswitch")
    expect(page.locator("main")).to_contain_text("Ended")
    for name in ("e", "Settings", "Resume the experiment", "Bring back", "History"):
        press(page, name)
    for text in (
        "Created the",
        "“bold” is confirmed",
        "Retired “calm”",
        "Ended with “loud”",
        "Resumed the experiment",
    ):
        expect(page.locator(".history")).to_contain_text(text)

    press(page, "Settings")
    press(page, "Delete for good")
    confirmation = page.get_by_label("Type the experiment's name")
    expect(fault_beside(page, confirmation)).to_have_text("Type e to confirm.")
    confirmation.fill("e")
    press(page, "Delete for good")
    expect(page.locator("main")).to_contain_text("There are no experiments yet")
    press(page, "Sign out")
    expect(page.get_by_label("Admin key")).to_be_visible()


def test_faults_are_told_in_plain_words_beside_their_field(web, page):
    page.goto(f"{web.url}/#/new")
    for key, reason in (
        ("wrong", "This key is not valid."),
        ("admin’s", "This key is not valid."),
        (CLIENT, "needs the admin key"),
    ):
        page.get_by_label("Admin key").fill(key)
        press(page, "Sign in")
        expect(fault_beside(page, page.get_by_label("Admin key"))).to_contain_text(reason)
    check(page, "sign-in")
    page.get_by_label("Admin key").fill(ADMIN)
    press(page, "Sign in")
    page.get_by_label("Revenue").check()
    page.get_by_text("More settings").click()
    steps = [
        ("Name", "a/b", "Use letters from a to z", "shop"),
        ("Arm", "a\tb", "cannot hold a tab", "a"),
        ("Content", '{"text": }', "not valid", '{"text": "Buy"}'),
        ("Sites", "exa^mple", "is not a site", "Example.com"),
        ("Webhook", "slack", "Give an address that begins with https://", ""),
    ]
    for label, wrong, reason, right in steps:
        control = page.get_by_label(label, exact=True).first
        control.fill(wrong)
        press(page, "Create")
        expect(fault_beside(page, control)).to_contain_text(reason)
        control.fill(right)
    check(page, "create")
    press(page, "Create")
    expect(page.locator("pre").first).to_contain_text('data-adswitch-clicks="off">Buy<')
    made = web.get("shop")
    assert (made["origins"], made["rewards"], made["reward_window_seconds"]) == (
        ["https://example.com"],
        "amount",
        604_800,
    )


def test_a_page_stays_with_its_address(web, page):
    web.put()
    opened(page, web, "experiments/e/settings")
    press(page, "Add an arm")
    page.keyboard.type("mine")
    web.put(name="a"), web.put("ABCD")
    page.wait_for_timeout(2500)
    press(page, "Save")
    expect(page.locator("tbody th")).to_have_text([*"ABCD", "mine"])
    web.admin.delete("/v1/experiments/e")
    expect(page.get_by_role("heading", level=1)).to_have_text("Not found")
    assert list(web.get("a")["arms"]) == list("ABC")


def test_focus_stays_on_pause_and_a_hung_server_is_told(web, page):
    web.put()
    opened(page, web)
    button = page.get_by_role("row", name=re.compile("^B")).get_by_role("button")
    button.focus()
    for text in ("Resume", "Pause"):
        page.keyboard.press("Enter")
        expect(button).to_have_text(text)
        expect(button).not_to_have_attribute("aria-busy", "true")
        expect(button).to_be_focused()
    page.route(re.compile("/(v1|dashboard)/experiments"), lambda route: None)
    page.keyboard.press("Enter")
    expect(button).to_have_attribute("aria-busy", "true")
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer. What you see is from")


@pytest.mark.parametrize("names", [["Red", "Blue"], NAMES], ids=len)
def test_each_page_can_be_read_empty_and_busy(web, page, dice, names):
    web.put(names, reward_window_seconds=2, holdout=0.1)
    opened(page, web)
    expect(page.locator("tbody th")).to_have_text(names)
    check(page, f"empty-{len(names)}")
    for best in names[:2]:
        web.traffic(dict.fromkeys(names, 0.02) | dict.fromkeys(names[:8], 0.1) | {best: 0.3}, 40, dice)
    expect(page.locator(".answer")).to_contain_text(
        f"“{names[1]}” is the best arm now.It took over from “{names[0]}” around 15 Jan 2027, 08:00."
    )
    legend = page.locator(".legend").first.locator("li")
    expect(legend).to_contain_text(names[:2])
    assert len({each.get_attribute("style") for each in legend.all()}) == legend.count() == len(names[:8])
    page.locator(".plot").first.hover()
    expect(page.locator(".hoverlayer").first).to_contain_text("%")
    check(page, f"busy-{len(names)}")
    for link, text in (
        ("Install", "From your server"),
        ("Settings", "Delete for good"),
        ("History", "Created"),
        ("adswitch", "Confirmed"),
    ):
        press(page, link)
        expect(page.get_by_text(re.compile(text))).to_be_visible()  # A plain string matches in any case.
        check(page, f"{link}-{len(names)}")


def test_the_sample_page_and_the_fallback(sqlite, page, closed_later):
    web = closed_later(Threaded(sqlite, sample={"experiment": "e", "key": PAGE, "fallback": "Default"}))
    web.put(["Free shipping", "A free mug"], reward_window_seconds=2, origins=["http://127.0.0.1"])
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
    wait_for(web.total)
    web.clock.now += 30  # Far past the window.
    page.route("**/rewards?*", lambda route: route.abort(), times=1)  # The snippet tries again.
    for status in ("accepted", "duplicate"):
        page.locator("#offer").click()
        expect(page.get_by_role("status")).to_have_text(f"Your click: {status}.")
    assert web.counts("reward")[page.locator("#offer").inner_text()] == web.total("reward") == 1


def test_only_the_demo_serves_the_sample_page_and_its_key(web):
    assert web.client.get("/sample").status_code == 404
