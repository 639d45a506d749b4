import numpy as np
import pandas as pd
import pytest
from scipy import stats

import adswitch
from adswitch.pages.charts import plotly_script
from adswitch.reports.simulation_text import errors_in_interval
from tests.pages import AWKWARD, NAMES, check


@pytest.mark.parametrize("names", [["Red", "Blue"], NAMES], ids=len)
@pytest.mark.parametrize("kind", ["simulation", "analysis", "replay"])
def test_each_report_draws_offline_and_names_stay_text(page, tmp_path, kind, names):
    rng, means = np.random.default_rng(1), np.full((2, len(names)), 0.1)
    means[0, 0] = means[1, 1] = 0.4
    arms, days = rng.integers(len(names), size=60_000), np.arange(60_000) // 2000
    log = pd.DataFrame(
        {
            "date": np.datetime64("2024-05-01") + days,
            "arm": np.take(names, arms),
            "probability": 1 / len(names),
        }
    )
    log["click"] = rng.random(len(log)) < means[days // 15, arms]
    scenario = adswitch.Scenario(means, [0, 2000], 4000, arms=names, name=names[-1] + AWKWARD)
    make = {
        "simulation": lambda: adswitch.simulate(scenario, ["tracker", "uniform"], runs=5),
        "analysis": lambda: adswitch.analyze(log),
        "replay": lambda: adswitch.replay(log, ["tracker", "uniform"]),
    }
    adswitch.write_report(make[kind](), tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    check(page, f"{kind}-{len(names)}")
    assert page.locator(".plot .trace").count() >= page.locator("figure").count() >= 2
    assert set(page.locator(".legend").first.locator("li").all_inner_texts()) >= (
        {"tracker"} if kind == "replay" else set(names[:2])
    )


@pytest.mark.parametrize(("means", "horizon"), [([0.0], 1), (np.linspace(0, 1, 300), 1000)])
def test_extreme_scenarios_get_a_small_report(tmp_path, means, horizon):
    results = adswitch.simulate(adswitch.Scenario(means, horizon=horizon), "uniform", runs=1)
    adswitch.write_report(results, tmp_path / "report.html")
    assert 5000 < (tmp_path / "report.html").stat().st_size - plotly_script().stat().st_size < 1_000_000


def test_intervals_are_students():
    runs = np.arange(2, 200)
    assert [errors_in_interval(count) for count in runs] == pytest.approx(
        stats.t.ppf(0.975, runs - 1), rel=0.03
    )
