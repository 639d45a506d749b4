import pytest

SMALL_SITE = ("plan", "--base-rate", "1%", "--difference", "0.2%", "--daily-traffic", 500)


def words(result):
    assert result.exit_code == 0, result.stderr
    return " ".join(result.stdout.split())


def test_identify_compares_methods(cli_json):
    methods = ("--policy", "naive:gap=0.3", "--policy", "track-and-stop")
    naive, tracking = cli_json("identify", "20%", 0.6, *methods, "--runs", 5)["policies"].values()
    assert (naive["pulls"], naive["named"], naive["gap"]) == (196, [0, 1], 0.3)
    assert (tracking["threshold"], tracking["wrong"], tracking["cannot_tell"]) == ("proven", 0, 0)


def test_identify_names_its_threshold_and_admits_a_spent_budget(cli):
    text = words(cli("identify", 0.5, 0.49, "--budget", "1e2", "--runs", 1))
    assert "proven threshold" in text
    assert "cannot tell yet in 100.0% of the runs: its budget of 100 pulls ran out" in text


def test_a_small_site_is_told_what_it_cannot_get(cli):
    text = words(cli(*SMALL_SITE))
    assert "You cannot get a proven winner in 90 days" in text
    assert "You cannot follow changes of this size" in text
    assert "reach about 1.57%" in text


def test_a_large_site_is_told_what_it_can(cli):
    text = words(
        cli("plan", "--base-rate", 0.05, "--difference", 0.02, "--arms", 4, "--daily-traffic", "5e4")
    )
    assert "cannot" not in text
    assert "You can follow changes of this size with adswitch-k" in text


def test_a_plan_as_json(cli_json):
    needs = cli_json(*SMALL_SITE)
    assert (needs["base_rate"], needs["difference"]) == (0.01, 0.002)
    assert needs["methods"]["naive"]["days"] == needs["methods"]["naive"]["visitors"] / 500
    assert needs["advice"][0].startswith("You cannot")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (("identify", 5, 4), "write a percentage as 5%"),
        (("identify", "0,5", "0,4"), "not a rate"),
        (("identify", "nan", 0.4), "not between"),
        (("identify", 0.5), "at least two arms"),
        (("identify", 0.5, 0.4, "--policy", "ucb"), "unknown identification method"),
        (("identify", 0.5, 0.4, "--budget", 1.5), "budget"),
        ((*SMALL_SITE, "--base-rate", "99.9%"), "at most 1"),
        ((*SMALL_SITE, "--base-rate", 0), "base rate"),
        ((*SMALL_SITE, "--difference", 0), "difference"),
        ((*SMALL_SITE, "--arms", 1), "number of arms"),
        ((*SMALL_SITE, "--daily-traffic", "inf"), "daily traffic"),
        ((*SMALL_SITE, "--delta", "95%"), "delta"),
    ],
)
def test_bad_input_exits_with_its_cause(cli, command, cause):
    result = cli(*command)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_plan_reads_traffic_as_it_prints_it(cli):
    assert "1,500 visitors a day" in words(cli(*SMALL_SITE[:-1], "1,500"))
    assert cli(*SMALL_SITE[:-1], "1,5").exit_code == 2
