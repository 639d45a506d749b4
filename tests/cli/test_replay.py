from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_policies_are_compared_with_the_log(cli, tmp_path):
    report = tmp_path / "report.html"
    result = cli(
        "replay", EXAMPLES / "decisions.csv", "--policy", "uniform", "--policy", "tracker", "--report", report
    )
    first, second = result.stdout.splitlines()[:2]
    assert first.startswith("tracker would have earned")
    assert "is more than the log's own 23.0%" in first
    assert "cannot be told apart" in second
    assert "tracker would have earned" in report.read_text(encoding="utf-8")


def test_json(cli_json):
    value = cli_json("replay", EXAMPLES / "decisions.csv", "--policy", "uniform")["policies"]["uniform"]
    assert all(value[name]["low"] < 0.225 < value[name]["high"] for name in ("ips", "snips", "rejection"))
    assert 3700 < value["effective_sample_size"] < 4000


def test_a_log_without_probabilities_is_refused(cli):
    result = cli("replay", EXAMPLES / "clicks.csv")
    assert result.exit_code == 2
    assert "--probability" in result.stderr
