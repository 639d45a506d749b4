import base64

import numpy as np
import pytest
from scipy import stats

import adswitch
from adswitch.reports.simulation_text import errors_in_interval

NAMES = ["<script>document.title='taken'</script>", r"$\broken{$", "_hidden"]


def test_the_report_draws_in_a_browser_and_names_stay_text(browser, tmp_path):
    scenario = adswitch.Scenario(
        [[0.8, 0.2, 0.1], [0.1, 0.2, 0.8]], [0, 2000], 4000, arms=NAMES, name=NAMES[0]
    )
    adswitch.write_report(
        adswitch.simulate(scenario, ["tracker", "uniform"], runs=5), tmp_path / "report.html"
    )
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    assert page.title() == page.inner_text("h1") == NAMES[0]
    assert page.inner_text(".answer").startswith("tracker did best")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 4
    assert [url for url in requests if not url.startswith(("data:", "file:"))] == []
    means = base64.b64decode(page.locator("img").first.get_attribute("src").split(",")[1]).decode()
    assert NAMES[1] in means
    assert NAMES[2] in means


@pytest.mark.parametrize(("means", "horizon"), [([0.0], 1), (np.linspace(0, 1, 300), 1000)])
def test_extreme_scenarios_get_a_small_report(tmp_path, means, horizon):
    results = adswitch.simulate(adswitch.Scenario(means, horizon=horizon), "uniform", runs=1)
    adswitch.write_report(results, tmp_path / "report.html")
    assert 10_000 < (tmp_path / "report.html").stat().st_size < 1_000_000


def test_intervals_are_students():
    runs = np.arange(2, 200)
    assert [errors_in_interval(count) for count in runs] == pytest.approx(
        stats.t.ppf(0.975, runs - 1), rel=0.03
    )
