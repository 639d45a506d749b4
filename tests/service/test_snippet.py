"""The snippet in Chromium and Firefox. Each page drives itself, and tells its site what it saw."""

import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack

import pytest

from tests.needs import unavailable
from tests.service.servers import CLIENT, PAGE, wait_for
from tests.service.sites import Network, Site

BROWSERS = {
    "chromium": [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--no-first-run",
        "--user-data-dir={}",
    ],
    "firefox-esr": ["--headless", "--no-remote", "--profile", "{}"],
}
# Neither browser can reach anything but loopback, which bypasses a proxy.
NO_NETWORK = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), "http://127.0.0.1:9") | {
    "no_proxy": "127.0.0.1"
}
HELPERS = """<script>
const tell = (value) => fetch("/told", { method: "POST", body: JSON.stringify(value), keepalive: true });
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
const until = async (test) => { while (!test()) await pause(20); };
const $ = (id) => document.getElementById(id);
const patient = () => (AbortSignal.timeout = () => undefined);  // A busy machine is no slow service.
</script>"""


class Visit:
    def __init__(self, web, site, network, launch):
        self.web, self.site, self.network, self._launch = web, site, network, launch

    def page(self, body, script, path="/", key=PAGE, loading="async crossorigin"):
        snippet = f'<script {loading} src="{self.network.url}/adswitch.js" data-key="{key}"></script>'
        self.site.pages[path] = (
            f"<!doctype html>{HELPERS}{body.replace('SNIPPET', snippet)}"
            f"<script>(async () => {{{script}}})()</script>"
        )

    def open(self):
        self._launch(self.site.url)
        return self.told()

    def told(self):
        return json.loads(self.site.told.get(timeout=90))


@pytest.fixture(params=BROWSERS)
def visit(request, web, closed_later, tmp_path):
    if not (program := shutil.which(request.param)):
        unavailable(f"{request.param} on PATH")
    site, network = closed_later(Site()), closed_later(Network(web.url))
    for name in ("e", "f"):
        web.put([{"name": arm, "payload": f"<b>{name} {arm}</b>"} for arm in "AB"], name, origins=[site.url])
    (profile := tmp_path / "profile").mkdir()
    with ExitStack() as stack:

        def launch(url):
            command = [program, *(word.format(profile) for word in BROWSERS[request.param]), url]
            environment = os.environ | NO_NETWORK | {"HOME": str(profile)}
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            browser = stack.enter_context(
                subprocess.Popen(command, env=environment, start_new_session=True, **quiet)
            )
            stack.callback(os.killpg, browser.pid, signal.SIGKILL)

        yield Visit(web, site, network, launch)


def test_two_experiments_a_click_that_leaves_and_a_return(visit):
    visit.page(
        """<script>patient()</script>SNIPPET SNIPPET<a id=e href=/next data-adswitch=e>Own</a>
        <div id=f data-adswitch=f><p data-arm=A>a</p><p data-arm=B hidden>b</p></div>
        <p id=far data-adswitch=g style="margin-top: 9999px">Own</p>""",
        """await until(() => ["e", "f", "far"].every((id) => $(id).dataset.adswitchArm)); await pause(500);
        await tell([e.textContent, f.innerText, f.dataset.adswitchArm]); e.click();""",
    )
    visit.page(
        "<script>window.fetch = ((real) => (url, ...rest) =>"
        "url === '/told' ? real(url, ...rest) : new Promise(() => {}))(fetch)</script>"
        "SNIPPET<h1 id=e data-adswitch=e>Own</h1><p></p>",
        "await until(() => window.adswitch); tell(e.textContent);",
        "/next",
    )
    visit.web.put("AB", "g", origins=[visit.site.url])
    text, shown, arm = visit.open()
    assert (text[:5], shown) == ("<b>e ", arm.lower())
    assert visit.told() == text  # The return needs no answer from the service.
    wait_for(lambda: visit.web.total("reward") == visit.web.total(name="f") == 1)
    assert [visit.web.total(name=name) for name in "efg"] == [1, 1, 0]
    assert (visit.web.counts("reward")[text[5]], visit.web.total("reward", "f")) == (1, 0)
    assert not any(line.startswith("OPTIONS") for line in visit.network.seen)


def test_a_frozen_service_leaves_the_page_its_own_content(visit):
    visit.network.open.clear()
    visit.page(
        "SNIPPET<h1 id=e data-adswitch=e>Own</h1>",
        'addEventListener("DOMContentLoaded", () => tell(e.innerText));',
    )
    assert visit.open() == "Own"


def test_a_slow_network_costs_one_round_trip_and_an_unseen_arm_is_not_charged(visit):
    visit.network.delay = 0.4
    visit.page(
        "SNIPPET",
        """const late = await adswitch.decide("f", { fallback: "Own", timeout: 200 });
        const timely = await adswitch.decide("e", { fallback: "Own", timeout: 60000 });
        tell([late.arm, late.id, timely.arm, await timely.reward(1), await adswitch.reward(timely.id)]);""",
        loading="",
    )
    late, late_id, arm, *statuses = visit.open()
    assert (late, late_id, statuses) == ("Own", None, ["accepted", "duplicate"])
    assert (visit.web.counts()[arm], visit.web.total(), visit.web.total(name="f")) == (1, 1, 0)
    assert visit.network.seen.count("POST decisions") <= 2  # A busy browser may never send the late one.


def test_a_page_that_still_has_the_client_key_works(visit):
    script = 'patient(); tell(await (await adswitch.decide("e", { fallback: "Own" })).reward(1));'
    visit.page("SNIPPET", script, key=CLIENT, loading="")
    assert visit.open() == "accepted"


def test_a_click_is_no_order_but_a_receipt_can_send_one(visit):
    visit.web.put("A", rewards="amount", page_amounts=True, origins=["*"])
    visit.page(
        'SNIPPET<button id="offer" data-adswitch="e">Buy</button><p></p>',
        """patient(); await until(() => $("offer").dataset.adswitchArm); $("offer").click();
        tell([await adswitch.earned("e", 49.5, "order 1"), await adswitch.earned("e", 49.5, "order 1")]);""",
    )
    assert (visit.open(), visit.web.total("reward")) == (["accepted", "duplicate"], 49.5)


def test_it_offers_the_device_the_language_and_the_referrer(visit):
    visit.web.put(attributes=["device", "language", "referrer", "plan"], origins=["*"])
    visit.page(
        '<script>adswitchContext = { plan: "pro" }</script>SNIPPET',
        """patient(); await until(() => window.adswitch);
        await (await adswitch.decide("e")).reward(); tell(navigator.language.slice(0, 2));""",
    )
    own = {"device": "desktop", "language": visit.open(), "referrer": "direct", "plan": "pro"}
    assert [json.loads(row[1]) for row in visit.web.rows("contexts")] == [own]
