import csv
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
CLICKS = EXAMPLES / "clicks.csv"


def test_the_answer_comes_first(cli):
    result = cli("analyze", CLICKS)
    assert result.stdout.startswith("“summer” is the best arm now")
    assert "“summer” overtook “spring” around 14 May 2025 (between 12 May and 17 May)." in result.stdout
    assert "association only" in result.stdout
    assert "period: day; encoding: utf-8" in result.stderr


def test_json(cli_json):
    result = cli_json("analyze", CLICKS)
    assert result["best"] == "summer"
    assert [(change["time"], change["best"]) for change in result["changes"]] == [("2025-05-14", "summer")]
    with CLICKS.open() as file:
        rows = [row for row in csv.DictReader(file) if row["banner"] == "plain"]
    plain = result["arms"]["plain"]
    assert plain["trials"] == sum(int(row["impressions"]) for row in rows)
    assert plain["reward"] == sum(int(row["clicks"]) for row in rows)
    assert sum(arm["weight"] for arm in result["arms"].values()) == pytest.approx(1)


def test_a_log_with_probabilities_needs_no_options_and_no_warning(cli):
    result = cli("analyze", EXAMPLES / "decisions.csv")
    assert "“blue” overtook “red”" in result.stdout
    assert "association" not in result.stdout


@pytest.mark.parametrize(
    "rows",
    [
        "2024-05-01,A,5,7\n2024-05-01,A,100,3\n2024-05-01,B,100,4\n",
        "2024-05-01,A,5,7\n2024-05-01,A,100,0\n2024-05-09,B,100,0\n2024-05-10,C,0,0\n",
        "May 1 10:00,A,5,7\nMay 1 10:00,A,1,1\n",
        "1,A,5,7\n" + "".join(f"{day},{day % 11},9,{day % 7}\n" for day in range(900)),
    ],
    ids=["one day", "no clicks", "one arm", "long"],
)
def test_more_clicks_than_impressions_leave_choices_and_report_working(rows, cli_json, tmp_path):
    (tmp_path / "log.csv").write_text("date,arm,impressions,clicks\n" + rows)
    result = cli_json("analyze", tmp_path / "log.csv", "--report", tmp_path / "report.html")
    assert [(group["lines"], group["reward"]) for group in result["set_aside"]] == [([2], 7)]
    assert all(arm["reward"] <= arm["trials"] for arm in result["arms"].values())
    assert result["best"] is None
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Cannot tell yet" in page
    assert "(line 2): more reward than trials" in page


def test_names_stay_text(cli, cli_json, page, tmp_path):
    names = {"summer": "<script>document.title=1</script>", "spring": "=1+1", "plain": "$x_$"}
    content = CLICKS.read_text()
    for name, odd in names.items():
        content = content.replace(name, odd)
    log, report, split, rates = (
        tmp_path / name for name in ("log.csv", "report.html", "split.csv", "rates.csv")
    )
    log.write_text(content)
    assert cli("analyze", log, "--report", report, "--split", split, "--rates", rates).exit_code == 0
    for path in (split, rates):
        with path.open(newline="") as file:
            assert {row["arm"] for row in csv.DictReader(file)} == {names["summer"], "'=1+1", "$x_$"}
    assert set(cli_json("analyze", rates)["arms"]) == set(names.values())

    page.goto(report.as_uri())
    assert page.title() == "log.csv"
    assert page.inner_text(".answer").startswith(f"“{names['summer']}” is the best arm now")
    assert "in 0 of 23 days before 14 May, and in 19 of 19 days from then on" in page.inner_text("main")
    assert set(page.locator(".legend").first.locator("li").all_inner_texts()) == set(names.values())
    with page.expect_download() as download:
        page.click("text=Download the split")
    assert Path(download.value.path()).read_bytes() == split.read_bytes()


def test_an_output_never_replaces_the_log(cli, tmp_path):
    log = tmp_path / "log.csv"
    log.write_bytes(CLICKS.read_bytes())
    result = cli("analyze", log, "--split", log)
    assert (result.exit_code, log.read_bytes()) == (2, CLICKS.read_bytes())
    assert "overwritten" in result.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        ([EXAMPLES], "directory"),
        ([CLICKS, "--arm", "colour"], "no column is named 'colour'"),
        ([CLICKS, "--error-rate", "5"], "--error-rate"),
        ([CLICKS, "--report", "no/such/report.html"], "no folder"),
    ],
)
def test_bad_input_exits_with_2(words, cause, cli):
    result = cli("analyze", *words, "--json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_standard_input_is_read_and_a_terminal_sees_progress():
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "adswitch", "analyze", "-", "--json"]
    environment = os.environ | {"TERM": "xterm"}
    done = subprocess.run(
        command, input=CLICKS.read_bytes(), stdout=subprocess.PIPE, stderr=terminal, env=environment
    )
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"Reading" in shown.read(4096)
    assert b'"best": "summer"' in done.stdout


def test_the_examples_are_what_their_script_makes(tmp_path):
    script = tmp_path / "make_logs.py"
    script.write_bytes((EXAMPLES / script.name).read_bytes())
    subprocess.run([sys.executable, script], check=True)
    for name in ("clicks.csv", "decisions.csv"):
        assert (tmp_path / name).read_text() == (EXAMPLES / name).read_text()


def test_any_name_is_printed_in_an_ascii_locale(tmp_path):
    (log := tmp_path / "log.csv").write_text("arm,views,clicks\nCrème,900,90\nB,900,9\n", encoding="utf-8")
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = subprocess.check_output([sys.executable, "-m", "adswitch", "analyze", log], env=environment)
    assert "|Crème" in printed.decode()
