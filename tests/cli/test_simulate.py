import signal
import subprocess
import sys
import time

import pytest


def test_json_holds_the_horizon_and_each_mean_regret(cli_json):
    result = cli_json("simulate", "swap", "--policy", "uniform", "--policy", "adswitch:c1=8", "--runs", 4)
    assert result["horizon"] == 200_000
    assert list(result["policies"]) == ["uniform", "adswitch:c1=8"]
    assert result["policies"]["uniform"]["regret"] == pytest.approx(40_000, rel=0.01)


def test_tracker_is_the_default_and_leads_the_table(cli):
    lines = cli("simulate", "--runs", 3).stdout.splitlines()
    assert next(line for line in lines if "±" in line).split()[0] == "tracker"
    assert lines[-1].startswith("tracker did best")


def test_one_run_claims_no_winner(cli):
    assert "within the noise" in cli("simulate", "--runs", 1).stdout


def test_a_log_lends_its_rates_and_traffic(cli_json, tmp_path):
    rows = [
        "2026-05-01,A,3000,300",
        "2026-05-01,B,1000,200",
        "2026-05-02,A,4000,1200",
        "2026-05-02,B,2000,200",
    ]
    (tmp_path / "log.csv").write_text("\n".join(["date,arm,impressions,clicks", *rows]))
    result = cli_json("simulate", "--log", tmp_path / "log.csv", "--policy", "uniform")
    assert result["horizon"] == 10_000
    assert result["policies"]["uniform"]["regret"] == pytest.approx(4000 * 0.05 + 6000 * 0.1, rel=0.01)


def test_the_ad_file_at_full_length(cli_json, shared):
    result = cli_json(
        *("simulate", "--log", shared / "data/ads/online_advertising_performance_data.csv"),
        *("--time", "month,day", "--arm", "banner", "--trials", "displays", "--reward", "clicks"),
        *("--arms", "240 x 400,580 x 400", "--policy", "adswitch", "--policy", "ucb", "--runs", 2),
    )
    assert result["horizon"] == 72_973_117
    assert result["policies"]["adswitch"]["regret"] > 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.toml"], "neither a file nor a built-in example"),
        (["--policy", "ucb:c=1"], "unknown ucb parameter 'c'"),
        (["headlines", "--policy", "adswitch"], "exactly two arms"),
        (["--runs", "0"], "runs must be"),
        (["--arm", "banner"], "needs --log"),
        (["swap", "--log", "x.csv"], "not both"),
        (["--report", "/proc/report.html"], "the folder /proc"),
        (["--report", "no/such/report.html"], "does not exist"),
    ],
)
def test_bad_input_exits_with_2_and_the_cause(cli, words, cause):
    result = cli("simulate", *words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_help_loads_no_heavy_library():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "adswitch", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "simulate" in imports.stdout
    loaded = {line.split("|")[-1].strip() for line in imports.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "numba", "duckdb", "fastapi", "matplotlib"}


def test_ctrl_c_ends_a_run_of_a_policy_in_the_working_folder(tmp_path):
    (tmp_path / "long.toml").write_text("means = [[0.1, 0.2]]\nhorizon = 1e14")
    (tmp_path / "mine.py").write_text(
        "import pathlib\n"
        "class First:\n"
        "    def __init__(self, arms, horizon, seed): pass\n"
        "    def choose(self): return 0\n"
        "    def update(self, arm, reward): pathlib.Path('running').touch()\n"
    )
    words = [sys.executable, "-P", "-m", "adswitch", "simulate", "long.toml", "--policy", "mine.First"]
    # A test run in the background inherits an ignored SIGINT.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        words, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        while not (tmp_path / "running").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (130, "Interrupted.")


def test_equal_arms_have_no_winner(cli, tmp_path):
    (tmp_path / "equal.toml").write_text("means = [[0.1, 0.1]]\nhorizon = 100")
    assert "no policy had any regret" in cli("simulate", tmp_path / "equal.toml", "--runs", 2).stdout
