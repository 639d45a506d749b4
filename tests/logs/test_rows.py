"""Rows that cannot be used are counted, placed and explained."""

import pandas as pd
import pytest

from adswitch.logs import read_log
from tests.logs.samples import ROWS, assert_clean, table


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("2024-05-09,Café,5,7", "more reward than trials"),
        ("2024-05-09,Café,-5,0", "trials are negative"),
        ("2024-05-09,Café,5,-1", "reward is negative"),
        ("2024-05-09,Café,10.5,1", "fractional"),
        ("2024-05-09,Café,inf,1", "trials are blank or not a number"),
        ("2024-05-09,Café,5,NaN", "reward is not a number"),
        ("2024-05-09,Café,5,#N/A", "reward is not a number"),
        ("2024-05-09,Café,20000,", "reward is blank"),
        ("2024-05-09,Caf", "trials are blank"),
        ("2024-05-09, ,5,1", "arm is blank"),
        (",Café,5,1", "time is blank"),
        ("2024-02-30,Café,5,1", "not a date"),
        ("1970-01-01,Café,5,1", "not a date"),
        ("2024-05-09,Café,20,000,600", "more cells than the header"),
        ("Grand total,,5,1", "totals"),
    ],
)
def test_a_bad_row_is_set_aside_with_its_line_and_reason(row, reason, read):
    log = read(table() + row + "\n")
    assert_clean(log)
    [group] = log.set_aside
    assert (group.rows, group.lines) == (1, (18,))
    assert reason in group.reason
    assert "line 18" in log.notes[-1]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("note", ["", '"two\nlines"'])
def test_lines_are_those_of_an_editor(end, note, read):
    good, bad = "2024-05-09,A,5,1,", "2024-05-09,A,5,7,"
    lines = [
        "Title",
        "",
        "date,arm,trials,reward,note",
        "",
        bad,
        good + note,
        "",
        "",
        bad,
        ",,,,",
        good,
        bad,
        "",
    ]
    content = "\n".join(lines)
    expected = tuple(number for number, line in enumerate(content.split("\n"), 1) if line == bad)
    for skipped in (0, 2):
        [group] = read(content.split("\n", skipped)[-1].replace("\n", end)).set_aside
        assert group.lines == tuple(number - skipped for number in expected)
        assert (group.rows, group.trials, group.reward) == (3, 15, 21)


def test_a_line_far_into_a_file_that_is_read_in_parallel(read):
    good = "2024-05-09,a long name for an arm,0\n" * 400_000
    assert read(f"time,arm,reward\n{good}2024-05-09,A,2\n{good}").set_aside[0].lines == (400_002,)


def test_fractional_trials_among_plain_numbers_are_not_taken_for_thousands(read):
    with pytest.raises(ValueError, match="--decimal"):
        read(table() + "2024-05-09,Café,2.125,1\n" * 2)


def test_blank_rewards_are_zeros_only_where_no_zero_is_written(read):
    content = "time,arm,click\n" + "2024-05-09,A,1\n" + "2024-05-09,A,\n" * 3
    log = read(content)
    assert (log.trials.sum(), log.set_aside) == (4, ())
    assert "read as 0" in log.notes[1]
    log = read(content + "2024-05-09,A,0\n")
    assert (log.trials.sum(), log.set_aside[0].rows) == (2, 3)


def test_an_arm_may_begin_with_total_or_hold_a_comma(read):
    content = 'time,arm,reward\n1,Total Care,1\n1,"Buy, now",0\n1,Buy,1\n1,NA,1\n1,007,1\n1,Other,9\n'
    content += "1,Oral Total,1\n"
    assert read(content).arms == ("007", "Buy", "Buy, now", "NA", "Oral Total", "Total Care")
    log = read(content, arms="Total Care, Buy, now")
    assert (log.arms, log.set_aside) == (("Total Care", "Buy, now"), ())


def test_gaps_in_a_data_frame():
    frame = pd.DataFrame({"time": [1, 1, 2, 2], "arm": [10, 2, None, 2], "reward": [1, 0, 1, None]})
    log = read_log(frame)
    assert log.arms == ("2", "10")
    assert [(group.lines, group.reason) for group in log.set_aside] == [
        ((3,), "the arm is blank"),
        ((4,), "the reward is blank"),
    ]


@pytest.mark.parametrize("name", ["All", "(all variants)", "NULL", "\\N", "Insgesamt", " --"])
def test_a_sum_of_the_other_arms_is_no_arm(name, read):
    sums = [(a[0], name, a[2] + b[2], a[3] + b[3]) for a, b in zip(ROWS[::2], ROWS[1::2], strict=True)]
    log = read(table(rows=ROWS + sums))
    assert_clean(log)
    assert [group.rows for group in log.set_aside] == [8]


def test_an_arm_that_is_only_named_like_a_sum_stays(read):
    assert "All" in read(table() + "2024-05-09,All,5,1\n").arms


def test_a_rate_is_not_taken_for_a_total(read):
    with pytest.raises(ValueError, match="'CTR' looks like a rate"):
        read("date,arm,impressions,CTR\n2024-05-09,A,500,0.02\n", reward="ctr")


@pytest.mark.parametrize(("yes", "no"), [("WAHR", "FALSCH"), ("Oui", "Non"), ("1", "NULL"), ("1", "\\N")])
def test_clicks_as_spreadsheets_and_databases_spell_them(yes, no, read):
    log = read("date,arm,clicked\n" + "".join(f"2024-05-09,A,{cell}\n" for cell in (yes, no, no)))
    assert (log.trials.sum(), log.rewards.sum(), log.set_aside) == (3, 1, ())


@pytest.mark.parametrize("row", ["12,000;1,200;10.00%", "12.000;1.200;10,00 %"])
def test_a_column_of_percentages_settles_the_decimal_mark(row, read):
    log = read("Datum;Anzeige;Impressionen;Klicks;CTR\n" + f"2024-05-09;A;{row}\n" * 2)
    assert (log.trials.sum(), log.rewards.sum()) == (24_000, 2400)


def test_small_totals_are_not_read_as_single_trials(read):
    rows = "".join(f"2024-05-{day + 1:02},A,100,{day % 3}\n" for day in range(21))
    with pytest.raises(ValueError, match="with no --trials each row is one trial"):
        read("date,arm,served,clicks\n" + rows)
    assert read("date,arm,Total impressions,click_count\n" + rows).trials.sum() == 2100


def test_ids_that_a_spreadsheet_has_rounded_are_not_merged(read):
    with pytest.raises(ValueError, match="a spreadsheet has rounded"):
        read("date,ad id,trials,reward\n" + "2024-05-09,1.20210E+17,5,1\n" * 2)


@pytest.mark.parametrize("name", ["None", "null", "(not set)", "NaN"])
def test_rows_outside_the_test_are_set_aside_unless_asked_for(name, read):
    content = table(rows=ROWS + [(row[0], name, 900, 800) for row in ROWS * 2])
    assert_clean(log := read(content))
    assert "--arms" in log.notes[-1]
    assert read(content, arms=f"Café,{name}").arms == ("Café", name)


def test_spellings_of_one_arm_are_joined_under_the_commonest(save):
    files = [
        save(f"day,arm,trials,reward\n{day},{one},9,1\n{day},{two},9,1\n{day},a\u00a0b,9,1\n", str(day))
        for day, one, two in [(1, "0", "plain"), (2, "0.0", "PLAIN"), (3, "0", "plain")]
    ]
    log = read_log(files)
    assert (log.arms, log.trials.sum(axis=0).tolist()) == (("0", "a\u00a0b", "plain"), [27] * 3)


def test_names_that_differ_in_case_and_ran_side_by_side_are_a_question(read):
    content = table().replace("Größe L", "CAFÉ")
    with pytest.raises(ValueError, match="--arms"):
        read(content)
    assert read(content, arms="Café,CAFÉ").arms == ("Café", "CAFÉ")
    assert read(content, arms="Café").trials[0].tolist() == [40_000]


def test_one_large_row_cannot_take_all_the_rewards_with_it(read):
    with pytest.raises(ValueError, match="no reward could be used"):
        read("ad,impressions,clicks\nA,100,0\nB,100,0\n,100000,900\n")
