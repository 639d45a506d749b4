"""The shapes that exports have, each written in the ways that people save them."""

import numpy as np
import pandas as pd
import pytest

from adswitch import analyze, read_log

DAYS = pd.date_range("2024-05-10", periods=14)


def visits(seed=0, rates=(0.1, 0.2), count=2800):
    luck = np.random.default_rng(seed)
    arm = luck.integers(2, size=count)
    return pd.DataFrame(
        {
            "date": DAYS[np.arange(count) * len(DAYS) // count],
            "id": np.arange(count),
            "group": np.array(["control", "test"])[arm],
            "converted": (luck.random(count) < np.array(rates)[arm]).astype(int),
        }
    )


def daily(rows):
    return rows.groupby(["date", "group"]).converted.agg(impressions="size", clicks="sum").reset_index()


def events(rows):
    both = [rows.assign(action="view"), rows[rows.converted == 1].assign(action="click")]
    return pd.concat(both).sort_values("id", kind="stable").drop(columns="converted")


def side_by_side(rows):
    wide = daily(rows).pivot(index="date", columns="group")
    return wide.set_axis([f"{arm} {count}" for count, arm in wide.columns], axis=1).reset_index()


def running(rows):
    days = daily(rows)
    return days.assign(**days.groupby("group")[["impressions", "clicks"]].cumsum())


SHAPES = {
    "a row per user": lambda rows: rows.drop(columns="date"),
    "users with their page views": lambda rows: rows.drop(columns="date").assign(page_views=7),
    "totals": lambda rows: daily(rows).groupby("group")[["impressions", "clicks"]].sum().reset_index(),
    "events": events,
    "events, views first": lambda rows: events(rows).sort_values("action", ascending=False),
    "events with a click column": lambda rows: events(rows).assign(click=lambda x: (x.action == "click") * 1),
    "counted events": lambda rows: (
        events(rows).groupby(["date", "group", "action"]).size().reset_index(name="Event count")
    ),
    "a file per arm": lambda rows: {
        arm: own.drop(columns="group") for arm, own in daily(rows).groupby("group")
    },
    "a column per arm": lambda rows: pd.DataFrame(
        {arm: own.converted.to_list() + [None] * (1500 - len(own)) for arm, own in rows.groupby("group")}
    ),
    "two columns per arm": side_by_side,
    "running totals": running,
}
TITLE = "Test report\n\n"
SAVES = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "German": lambda frame, path: frame.to_csv(
        path, index=False, sep=";", date_format="%d.%m.%Y", decimal=","
    ),
    "UTF-16": lambda frame, path: frame.to_csv(
        path, index=False, sep="\t", encoding="utf-16", date_format="%b %d, %Y"
    ),
    "capitals": lambda frame, path: path.write_text(frame.to_csv(index=False).upper()),
    "a title and empty rows": lambda frame, path: path.write_text(
        TITLE + frame.to_csv(index=False).replace("\n", "\n\n", 3)
    ),
    "parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "json": lambda frame, path: frame.to_json(path, orient="records", lines=True, date_format="iso"),
}


def saved(shape, folder, form="csv"):
    frames = shape if isinstance(shape, dict) else {"log": shape}
    paths = [folder / f"{name}.{'xlsx' if form == 'xlsx' else 'csv'}" for name in frames]
    for frame, path in zip(frames.values(), paths, strict=True):
        SAVES[form](frame, path)
    return paths


@pytest.mark.parametrize("form", SAVES)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_in_every_form_needs_no_options(shape, form, tmp_path):
    rows = visits()
    analysis = analyze(saved(SHAPES[shape](rows), tmp_path, form))
    found = {name.lower(): [arm.trials, arm.reward] for name, arm in analysis.arms.items()}
    assert found == {name: [len(own), own.converted.sum()] for name, own in rows.groupby("group")}
    assert analysis.best.lower() == "test"


def returning(rows, seed):
    """Users who come back, some of them often, and behave as they did before."""
    times = np.random.default_rng(seed).zipf(2.0, len(rows)).clip(max=200)
    return rows.loc[rows.index.repeat(times)]


@pytest.mark.parametrize(
    ("shape", "repeated"),
    [
        *((shape, False) for shape in ("totals", "events", "running totals")),
        ("events", True),
        ("a row per user", True),
    ],
)
def test_equal_arms_seldom_draw_a_claim(shape, repeated):
    claims = 0
    for seed in range(40):
        rows = visits(seed, (0.2, 0.2))
        analysis = analyze(SHAPES[shape](returning(rows, seed) if repeated else rows))
        claims += analysis.best is not None or bool(analysis.changes)
    assert claims <= 2


def test_a_log_without_times_says_that_it_cannot_see_changes(cli, tmp_path):
    [path] = saved(SHAPES["totals"](visits()), tmp_path)
    result = cli("analyze", path, "--report", tmp_path / "report.html", "--rates", tmp_path / "rates.csv")
    assert result.stdout.startswith("“test” is the best arm now")
    assert "cannot see changes" in result.stdout


@pytest.mark.parametrize("growth", [np.arange(1, 15), 1.2 ** np.arange(14), 10 + np.arange(14)])
@pytest.mark.parametrize("seed", range(5))
def test_a_site_that_grows_is_read_as_it_is(growth, seed):
    trials = (100_000 * growth).astype(int).repeat(2)
    clicks = np.random.default_rng(seed).binomial(trials, 0.03)
    frame = pd.DataFrame({"date": DAYS.repeat(2), "arm": ["A", "B"] * 14, "trials": trials, "clicks": clicks})
    assert read_log(frame).trials.sum() == trials.sum()
    assert read_log(frame, cumulative=True).trials.sum() == trials[-2:].sum()


def test_running_totals_that_begin_midway_or_come_hourly():
    luck = np.random.default_rng(1)
    hours = pd.date_range("2024-05-10", periods=480, freq="h")
    frames = [
        pd.DataFrame(
            {
                "time": hours,
                "arm": arm,
                "trials": np.arange(1, 481) * 500,
                "clicks": luck.binomial(500, 0.1, 480).cumsum(),
            }
        )
        for arm in "AB"
    ]
    frame = pd.concat(frames)
    assert read_log(frame).trials.tolist() == [[12_000] * 2] * 20
    with pytest.raises(ValueError, match="--cumulative"):
        read_log(frame[frame.time >= "2024-05-20"])
    with pytest.raises(ValueError, match="fall at times"):
        read_log(daily(visits()), cumulative=True)


def test_what_is_ambiguous_names_an_option_that_works(tmp_path):
    rows = visits()
    flags = pd.DataFrame({"red": rows.converted, "blue": rows.converted[::-1].to_numpy()})
    odd = events(rows).replace("click", "subscribe")
    for frame, options in ((flags, {"arms": "red,blue"}), (odd, {"reward": "subscribe"})):
        with pytest.raises(ValueError, match=f"--{next(iter(options))}"):
            read_log(frame)
        assert read_log(frame, **options).rewards.sum() % rows.converted.sum() == 0
    days = {
        f"day {at}": own.rename(columns={"group": "colour"})
        for at, (_, own) in enumerate(daily(rows).groupby("date"))
    }
    with pytest.raises(ValueError, match="--arm"):
        read_log(saved(days, tmp_path))


def test_a_click_after_midnight_counts_for_the_day_of_its_view(read):
    log = read(
        "date,arm,event\n2024-05-01,A,view\n2024-05-02,A,click\n2024-05-02,B,view\n2024-05-02,B,scroll\n"
    )
    assert (log.trials.tolist(), log.rewards.tolist()) == ([[1, 0], [0, 1]], [[1, 0], [0, 0]])


EXPORTS = {
    "Google Ads": 'Ad report\n"May 1, 2024 - May 2, 2024"\nDay,Ad ID,Impr.,Clicks,CTR\n'
    '2024-05-01,11,"1,000",30,3.00%\n'
    '2024-05-01,12,"2,000",40,2.00%\nTotal: Account, --,"3,000",70,2.33%\n',
    "Meta": "Reporting starts,Reporting ends,Ad name,Reach,Impressions,Results,Link clicks,Amount spent\n"
    "2024-05-01,2024-05-31,,2500,3000,9,70,99\n2024-05-01,2024-05-31,A,900,1000,4,30,40\n"
    "2024-05-01,2024-05-31,B,1600,2000,5,40,59\n",
    "GA4": "# ------\n# Experiment\n# ------\n\nExperiment - variant,Sessions,Key events\n"
    "(not set),50000,900\nA,1000,30\nB,2000,40\n",
    "Mailchimp": "Title,Subject,Total Recipients,Successful Deliveries,Opens,Unique Clicks,Total Clicks\n"
    "May,Hello,1010,1000,300,30,55\nMay,Hi there,2020,2000,700,40,61\n",
    "Optimizely": "Variation Name,Unique Visitors,Unique Conversions,Conversion Rate\n"
    "Original,1000,30,3%\nVariation #1,2000,40,2%\n",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_exports_in_the_shapes_of_well_known_tools(name, read):
    log = read(EXPORTS[name])
    assert (log.trials.sum(axis=0).tolist(), log.rewards.sum(axis=0).tolist()) == ([1000, 2000], [30, 40])


def test_it_says_when_a_column_of_money_goes_unused(save):
    path = save("Offer,Sessions,Orders,Revenue (£)\nA,100,4,120\nB,100,2,160\n")
    assert "'Revenue (£)' is not used" in read_log(path).notes[-1]
    assert len(read_log(path, reward="Orders").notes) == len(read_log(path, amount="Revenue (£)").notes) == 1
