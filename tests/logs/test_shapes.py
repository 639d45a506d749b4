"""The shapes that exports have, each written in the ways that people save them."""

import json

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


def totals(rows):
    return daily(rows).groupby("group")[["impressions", "clicks"]].sum().reset_index()


def outcomes(rows, *by):
    counts = rows.groupby([*by, "group", "converted"]).size().reset_index(name="users")
    return counts.assign(share=counts.users / len(rows))


def arms_on_views_only(rows):
    log = events(rows)
    return log.assign(group=log.group.where(log.action == "view"))


def with_misses(rows):
    return totals(rows).eval("failures = impressions - clicks\nsuccesses = clicks")[
        ["group", "successes", "failures"]
    ]


def last_actions(rows, otherwise):
    return rows[["date", "group"]].assign(user=rows.id, action=np.where(rows.converted, "click", otherwise))


def with_labels_once(rows):
    days = daily(rows)
    return days.assign(date=days.date.mask(days.date.duplicated()))


SHAPES = {
    "users with their last actions": lambda rows: last_actions(rows, "view"),
    "users with an action or none": lambda rows: last_actions(rows, "none"),
    "a date for each group of rows": with_labels_once,
    "outcomes by arm": lambda rows: pd.crosstab(rows.converted, rows.group).reset_index(),
    "a row per metric, a file per arm": lambda rows: {
        arm: own.drop(columns="group").melt("date", var_name="metric", value_name="f0_")
        for arm, own in daily(rows).groupby("group")
    },
    "views and clicks in files of their own": lambda rows: dict(list(events(rows).groupby("action"))),
    "arms by outcome": lambda rows: pd.crosstab(rows.group, rows.converted).reset_index(),
    "days on their side": lambda rows: (
        daily(rows)
        .melt(["date", "group"])
        .pivot(index=["date", "variable"], columns="group", values="value")
        .reset_index()
    ),
    "a row per user": lambda rows: rows.drop(columns="date"),
    "users with their page views": lambda rows: rows.drop(columns="date").assign(page_views=7),
    "users with their dates and sessions": lambda rows: rows.assign(sessions=3),
    "users who came by display ads": lambda rows: rows.assign(
        type=np.where(rows.id % 3, "display", "search")
    ),
    "totals": totals,
    "totals with misses": with_misses,
    "totals on their side": lambda rows: totals(rows).set_index("group").T.reset_index(names="Figure"),
    "a row per metric": lambda rows: daily(rows).melt(["date", "group"], var_name="metric"),
    "running totals, a row per metric": lambda rows: running(rows).melt(["date", "group"]),
    "a row per outcome": outcomes,
    "a row per outcome and day": lambda rows: outcomes(rows.astype({"converted": bool}), "date"),
    "a row per outcome and age": lambda rows: outcomes(rows.assign(age=18 + rows.id % 40), "age").rename(
        columns={"users": "sessions"}
    ),
    "arms on views only": arms_on_views_only,
    "events": events,
    "events with each user's sessions": lambda rows: events(rows).assign(sessions=3),
    "events of a treatment": lambda rows: events(rows).assign(page="treatment"),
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
    "columns per arm, and totals": lambda rows: side_by_side(rows).assign(
        **{"Total impressions": 200, "Total clicks": 30}
    ),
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
    "trailing separators": lambda frame, path: path.write_text(
        frame.to_csv(index=False).replace("\n", ",\n")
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
        *((shape, False) for shape in ("totals", "events", "running totals", "a row per outcome")),
        ("arms on views only", True),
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
    "GA4 by event": "Event name,Variant,Event count,Total users\npage_view,A,3000,1000\npurchase,A,33,30\n"
    "page_view,B,5000,2000\npurchase,B,41,40\n",
    "a pivot table": "Variant,Device,Visitors,Clicks\nA,phone,1000,30\nA Total,,1000,30\nB,phone,500,10\n"
    "B,desktop,1500,30\nB Total,,2000,40\nGrand Total,,3000,70\n",
    "a breakdown with its sums": "Variant,Device,Visitors,Clicks\nA,phone,1000,30\nA,All,1000,30\n"
    "B,phone,500,10\nB,desktop,1500,30\nB,All,2000,40\n",
    "arms that are written once": "Variant,Device,Visitors,Clicks\nA,phone,600,10\n,desktop,400,20\n"
    "B,phone,500,10\n,desktop,1500,30\n,,3000,70\n",
    "a sum above each arm's parts": "Variant,Device,Visitors,Clicks\nA,Overall,1000,30\n,phone,600,10\n"
    ",desktop,400,20\nB,Overall,2000,40\n,phone,500,10\n,desktop,1500,30\n",
    "an arm that joins later": "Date,Variant,Visitors,Clicks\n2024-05-01,A,600,10\n2024-05-02,A,400,20\n"
    ",B,2000,40\n,Average,1000,23\n",
    "segments on their side": "Audience,Metric,A,B\nAll users,Visitors,1000,2000\nAll users,Clicks,30,40\n"
    "New,VISITORS,400,500\nNew,Clicks,20,10\nOld,Visitors,600,1500\nOld,Clicks,10,30\n",
    "events of a treatment": "Variant,Event,Count\nControl,View,1000\nControl,Click,30\n"
    "Treatment,View,2000\nTreatment,Click,40\n",
    "headlines with keywords": "Headline,Group,Impr.,Clicks\n{KeyWord:Boots},new,1000,30\n"
    "{KeyWord:Shoes},new,2000,40\n",
    "a blank for no conversions": "day,group,0,1\n1,A,70,\n2,A,900,30\n2,B,1960,40\n",
    "traffic with no arm": "Variant,Source,Visitors,Clicks\nA,mail,1000,30\nB,mail,2000,40\n,direct,900,9\n",
    "an audience named All": "Variant,Audience,Visitors,Clicks\nA,All,1000,30\nB,All,1500,30\nB,New,500,10\n",
    "a query by outcome": "group,converted,cnt\nA,NULL,970\nA,1,30\nB,NULL,1960\nB,1,40\n",
    "a query with its rollup": "group,converted,n\nA,0,970\nA,1,30\nA,,1000\nB,0,1960\nB,1,40\nB,,2000\n",
    "outcomes above a sum": "group,converted,n\nA,0,970\nA,1,30\nB,0,1960\nB,1,40\nTotal,2,3000\n",
    "numbered arms": "views_1,clicks_1,views_2,clicks_2\n1000,30,2000,40\n",
    "Google Ads' API": "segments.date,campaign.id,ad_group_ad.ad.id,metrics.impressions,metrics.clicks\n"
    "2024-05-01,7,11,1000,30\n2024-05-01,7,12,2000,40\n",
    "Meta by week": "Ad name,Week,Impressions,inline_link_clicks\n"
    "A,2024-05-06 - 2024-05-12,1000,30\nB,2024-05-13 - 2024-05-19,2000,40\n",
    "two rows of headings": "Day,A,,B,\n,Visitors,Clicks,Visitors,Clicks\nDay 1,1000,30,2000,40\n",
    "a sheet on its side": ",A,B,Lift\nVisitors,1000,2000,1000\nConversions,30,40,10\nRate,3%,2%,-33%\n",
    "camel case": "date,aVisitors,aClicks,bVisitors,bClicks\n2024-05-01,1000,30,2000,40\n",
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


def test_clicks_are_no_money_beside_a_total_of_revenue(read):
    log = read("day,A views,A clicks,B views,B clicks,Total revenue\n1,100,3,200,4,99.5\n")
    assert (log.rewards.tolist(), log.provenance.amounts) == ([[3, 4]], False)


def totals_of(log):
    return log.trials.sum(axis=0).tolist(), log.rewards.sum(axis=0).tolist()


EXPECTED = tuple(totals(visits())[column].tolist() for column in ("impressions", "clicks"))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("day", lambda rows: rows.date.dt.day_name()),
        ("timestamp", lambda rows: rows.id.map(lambda id: f"{id % 60:02}:{id % 59:02}.5")),
        ("time", lambda rows: rows.id.map(lambda id: id * 37 % 100 + 0.25)),
        ("timestamp", lambda rows: rows.date.where(rows.group == "test")),
        ("time", lambda rows: np.random.default_rng(0).exponential(60, len(rows)).astype(int)),
        ("converted_at", lambda rows: rows.date.where(rows.converted == 1)),
    ],
)
def test_a_column_that_only_seems_to_hold_the_time_loses_no_rows(name, cells):
    rows = visits()
    log = read_log(rows.assign(**{name: cells}).drop(columns="date"))
    assert (log.kind, totals_of(log)) == ("timeless", EXPECTED)


def test_totals_by_weekday_name_the_option_that_reads_them():
    days = daily(visits()).assign(date=lambda days: days.date.dt.day_name())
    with pytest.raises(ValueError, match="--time none"):
        read_log(days)
    assert totals_of(read_log(days, time="none")) == EXPECTED
    assert totals_of(read_log(running(visits()), time="none", cumulative=True)) == EXPECTED


def test_a_subtotal_for_each_arm_does_not_cost_the_times():
    log = read_log(pd.concat([totals(visits()), daily(visits())]))
    assert (len(log.labels), totals_of(log)) == (14, EXPECTED)


@pytest.mark.parametrize("times", [{}, {"date": DAYS.repeat(6)}])
def test_totals_with_rare_rewards_are_neither_users_nor_outcomes(times):
    frame = pd.DataFrame({"ad": ["A", "B"] * 42, "impressions": 50, "conversions": [1, 1, 0, 0, 0, 0] * 14})
    assert totals_of(read_log(frame.assign(**times))) == ([2100] * 2, [14] * 2)
    assert totals_of(read_log(frame[:4])) == ([100] * 2, [1] * 2)


def test_counts_by_outcome_keep_their_meaning_with_attributes():
    counts = outcomes(visits().assign(device=lambda rows: rows.id % 2), "device")
    assert totals_of(read_log(counts, context="device")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Metric,Control,Treatment,B - A\nUsers,100,200,100\nRevenue,30.5,40,9.5\n", {}),
        (",A,,B,\nday,visitors,revenue,visitors,revenue\n1,100,30.5,200,40\n", {}),
        (
            "day,A users,A clicks,A sales,B users,B clicks,B sales\n1,100,9,30.5,200,9,40\n",
            {"amount": "sales"},
        ),
        ("arm,metric,value\nA,users,100\nA,sales,30.5\nB,users,200\nB,sales,40\n", {"amount": "sales"}),
    ],
)
def test_money_in_the_shapes_of_summaries(content, options, read):
    log = read(content, **options)
    assert (totals_of(log), log.provenance.amounts) == (([100, 200], [30.5, 40]), True)


def test_a_table_on_its_side_says_which_columns_are_no_arms(read):
    content = "Metric,Delta,10% off,Uplift\nVisitors,100,200,100\nClicks,3,4,1\n"
    assert read(content).arms == ("10% off", "Delta")
    assert "'Uplift' is not taken for an arm" in read(content).notes[1]
    assert read(content, arms="Delta,Uplift").arms == ("Delta", "Uplift")


def test_what_pandas_has_grouped():
    assert totals_of(read_log(visits().groupby(["group", "converted"]).size())) == EXPECTED
    assert read_log(daily(visits()).pivot(index="date", columns="group")).arms == ("control", "test")


@pytest.mark.parametrize("column", ["experiment_id", "Goal"])
def test_tests_in_one_file_are_never_mixed_unasked(column, save, cli):
    rows = pd.concat([visits().assign(**{column: "hero"}), visits(1).assign(**{column: "it's"})])
    path = save(rows.to_csv(index=False))
    with pytest.raises(ValueError, match=f"several tests.*--where '{column}=hero'"):
        read_log(path)
    assert totals_of(read_log(path, where={column: "hero"})) == EXPECTED
    assert "2,800 rows" in cli("analyze", path, "--where", f"{column}=It's").stderr
    assert read_log(path, where={column: "*"}).trials.sum() == 5600
    with pytest.raises(ValueError, match="no row has 'cart'"):
        read_log(path, where={column: "cart"})
    for harmless in (visits().group, visits().id, "hero"):
        assert totals_of(read_log(visits().assign(**{column: harmless}))) == EXPECTED


def test_rewards_find_their_arms_across_files_and_within_one_experiment():
    log = arms_on_views_only(visits())
    log["experiment"] = np.where(log.action == "view", "hero", None)
    other = log[log.action == "view"].assign(experiment="price", group="cheap")
    both = pd.concat([log, other]).sample(frac=1, random_state=0)
    assert totals_of(read_log([both[:3000], both[3000:]], where={"experiment": "hero"})) == EXPECTED


def test_a_reward_takes_its_visitors_arm_only_where_that_is_certain(read):
    views = "1,A,view\n2,B,view\n3,A,view\n3,B,view\n"
    log = read("user,arm,event\n" + views + "1,,purchase\n3,,purchase\n4,,purchase\n" + "4,,scroll\n" * 20)
    assert (totals_of(log), [group.lines for group in log.set_aside]) == (([2, 2], [1, 0]), [(7, 8)])
    with pytest.raises(ValueError, match=r"no reward could be used.*the arm is blank"):
        read_log(arms_on_views_only(visits()).drop(columns="id"))


@pytest.mark.parametrize("form", ["json", "parquet", "csv"])
def test_an_events_properties_are_columns_too(form, tmp_path):
    log = events(visits())
    properties = [{"variant": arm, "a/b": "it's"} for arm in log.pop("group")]
    log["properties"] = list(map(json.dumps, properties)) if form == "csv" else properties
    assert totals_of(read_log(paths := saved(log, tmp_path, form))) == EXPECTED
    assert read_log(paths, arm="properties.a/b").arms == ("it's",)


def test_a_lone_campaign_is_not_taken_for_the_arm(read):
    with pytest.raises(ValueError, match=r"--arm.*'Text'"):
        read("Campaign,Text,Impressions,Clicks\nMay,Hello,1000,30\nMay,Hi there,2000,40\n")


@pytest.mark.parametrize(
    ("arm", "reward", "words"),
    [
        ("ab_variant", "is_converted", [0, 1]),
        ("group_name", "conversion_flag", ["N", "Y"]),
        ("experimental_group", "outcome", ["Not converted", "Converted"]),
        ("treatment_group", "result", ["failure", "success"]),
    ],
)
def test_names_and_words_from_warehouses(arm, reward, words):
    rows = visits()
    frame = pd.DataFrame({"age_group": rows.id % 3, arm: rows.group, reward: np.array(words)[rows.converted]})
    assert totals_of(read_log(frame)) == EXPECTED


@pytest.mark.parametrize("name", ["hour", "total_time", "Time (s)"])
def test_dates_come_before_hours_of_the_day_and_durations(name):
    rows = visits().assign(**{name: lambda rows: rows.id * 7 % 24})
    for frame in (rows, rows.rename(columns={"date": "first_seen"})):
        assert len(read_log(frame).labels) == 14


def test_an_exposure_comes_before_a_page_view():
    log = events(visits()).replace("view", "experiment_viewed")
    assert totals_of(read_log(pd.concat([log, log.assign(action="page_view", group=None)]))) == EXPECTED


def test_where_keeps_just_the_rows_with_that_value(read):
    content = "new,A views,A clicks,B views,B clicks\n1,10,1,10,2\n1.0,10,1,10,2\n0,10,1,10,2\n,10,1,10,2\n"
    assert totals_of(read(content, where={"new": 1})) == ([20, 20], [2, 4])


def test_an_arm_named_none_keeps_its_events_if_it_is_asked_for():
    assert totals_of(read_log(events(visits()).replace("control", "None"), arms="None,test")) == EXPECTED


def test_an_arm_is_not_asked_for_by_a_part_of_another_name():
    log = events(visits()).replace("control", "banana")
    log["group"] = log.group.where(log.action == "view", "nan")
    assert totals_of(read_log(log, arms="banana,test")) == EXPECTED


def test_tests_whose_names_are_written_once_are_not_mixed(read):
    content = "test,arm,device,views,clicks\n" + "".join(
        f"{test},A,phone,10,{clicks}\n,,desktop,10,1\n,B,phone,10,2\n,,desktop,10,2\n"
        for test, clicks in (("hero", 1), ("price", 5))
    )
    with pytest.raises(ValueError, match="several tests"):
        read(content)
    assert totals_of(read(content, where={"test": "price"})) == ([20, 20], [6, 4])


@pytest.mark.parametrize(
    "shape",
    [
        lambda rows: outcomes(rows).rename(columns={"users": "nb"}),
        lambda rows: events(rows).groupby(["date", "group", "action"]).size().reset_index(name="nb"),
        lambda rows: totals(rows).rename(columns={"impressions": "nb"}),
    ],
)
def test_a_count_with_an_unusual_name_is_asked_for(shape):
    with pytest.raises(ValueError, match="--trials 'nb'"):
        read_log(shape(visits()))
    assert totals_of(read_log(shape(visits()), trials="nb")) == EXPECTED


def test_trials_none_makes_each_row_one_trial(read):
    content = "arm,clicked,age,views\nA,0,31,9\nA,1,42,8\nB,0,25,7\nB,1,58,6\n"
    assert totals_of(read(content, trials="none")) == ([2, 2], [1, 1])
    assert read_log(events(visits()), trials="none").trials.sum() == len(events(visits()))


def test_views_stay_the_trials_of_shuffled_events_and_of_numbered_ones():
    log = events(visits(count=100_000))
    for frame in (
        log.sample(frac=1, random_state=0).rename(columns={"id": "user"}),
        log.assign(id=range(len(log))),
    ):
        assert read_log(frame).trials.sum() == 100_000


def test_an_arm_that_is_an_object_goes_by_its_name():
    rows = visits()
    variants = [json.dumps({"name": arm, "slot": at % 3}) for at, arm in enumerate(rows.pop("group"))]
    assert totals_of(read_log(rows.assign(variant=variants))) == EXPECTED


def test_steps_may_come_in_any_order():
    rows = visits().drop(columns="date").assign(time=lambda rows: rows.id // 28)
    assert len(read_log(rows.sample(frac=1, random_state=0)).labels) == 100


@pytest.mark.parametrize(
    "content",
    [
        "group,0,1\nA,87.5,12.5\nB,91.25,8.75\n",
        "group,0,1,2\nA,500,60,20\nB,400,70,30\n",
        "Metric,2024-05-13,2024-05-14\nVisitors,900,950\nClicks,40,55\n",
        '{"A": [{"arm": "A", "reward": 1}], "B": [{"arm": "B", "reward": 0}]}',
        "Variant Visitors Clicks\nControl 900 40\nNew one 950 55\n",
    ],
)
def test_tables_that_only_resemble_a_known_shape_are_refused(content, read):
    with pytest.raises(ValueError, match=r"--(arm|reward|trials)|line 3 has more words"):
        read(content)


def test_files_agree_on_the_event_that_counts():
    log = events(visits())
    purchases = log[log.action == "click"].assign(action="purchase")
    assert totals_of(read_log([log, purchases])) == EXPECTED


def test_clicks_with_no_visitor_are_no_last_actions():
    log = events(visits(rates=(0.02, 0.03))).rename(columns={"id": "user"})
    assert read_log(log.assign(user=log.user.where(log.action == "view"))).trials.sum() == 2800
