import json
import re

import pytest
from click.testing import CliRunner

from adswitch.cli.main import main


def rehearse(*words):
    return CliRunner().invoke(main, ["rehearse", *words], catch_exceptions=False)


def test_the_default_shows_a_winner_a_change_and_the_gain():
    output = rehearse().stdout
    assert re.search(r"50,000 +free shipping +free shipping +\d+% +free shipping", output)
    assert re.search(r"100,000 +a free mug +a free mug +\d+% +a free mug", output)
    assert "“a free mug” took over from “free shipping”" in output
    earned, even, possible = re.findall(r"\d,\d+", output.splitlines()[-1])
    assert (even, possible) == ("4,333", "6,000")
    assert "5,500" < earned < possible


def test_json_holds_each_poll(tmp_path):
    (tmp_path / "equal.toml").write_text("means = [[0.5, 0.5]]\nhorizon = 100")
    polls = json.loads(rehearse(str(tmp_path / "equal.toml"), "--polls", "2", "--json").stdout)["polls"]
    assert [(poll["visitors"], poll["earned"], poll["regret"]) for poll in polls] == [
        (50, 25, 0),
        (100, 50, 0),
    ]


def test_it_names_segments():
    assert "Where device is desktop, “long” leads." in rehearse("devices").stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--delay-seconds 4000", "--window-seconds"), ("--polls 0", "polls"), ("nowhere", "offers")],
)
def test_bad_input_is_named(words, cause):
    result = rehearse(*words.split())
    assert result.exit_code == 2
    assert cause in result.stderr
