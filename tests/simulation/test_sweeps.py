import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import adswitch

SWEEP = """
scenarios = ["mine.toml", {name = "=1+1", means = [[0.2, 0.4]], horizon = 100}]
policies = ["uniform", {name = "adswitch", c1 = [2, 4], c2 = 1}]
horizon = [1000, 2000]
delay = [0, 10]
runs = 3
seed = 5
"""


@pytest.fixture
def sweep_file(tmp_path):
    (tmp_path / "mine.toml").write_text("means = [[0.9, 0.1], [0.1, 0.9]]\nstarts = [0, 3]\nhorizon = 10")
    (tmp_path / "sweep.toml").write_text(SWEEP)
    return tmp_path / "sweep.toml"


def test_each_combination_is_what_simulate_gives(sweep_file):
    table = pd.DataFrame(adswitch.sweep(sweep_file))
    assert len(table) == 2 * 3 * 2 * 2 * 3
    cell = table.query("scenario == 'mine' and horizon == 2000 and delay == 10 and parameter_c1 == 4")
    scenario, spec = adswitch.Scenario([[0.9, 0.1], [0.1, 0.9]], [0, 600], 2000), "adswitch:c1=4,c2=1"
    assert cell.regret.tolist() == adswitch.simulate(scenario, spec, 3, 5, delay=10)[spec].regret.tolist()


def test_csv_and_parquet_agree_and_a_name_stays_text(cli_json, sweep_file, tmp_path):
    for name in ("out.csv", "out.parquet"):
        assert len(cli_json("sweep", sweep_file, "--output", tmp_path / name)["combinations"]) == 24
    text, binary = pd.read_csv(tmp_path / "out.csv"), pd.read_parquet(tmp_path / "out.parquet")
    assert (set(text.pop("scenario")), set(binary.pop("scenario"))) == ({"mine", "'=1+1"}, {"mine", "=1+1"})
    pd.testing.assert_frame_equal(text, binary, check_dtype=False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("policies = ['ucb']", "lacks the key 'scenarios'"),
        ("scenarios = []", "empty list"),
        ("scenarios = ['swap', 'swap']", "its own name"),
        ("scenarios = 'swap'\npolicies = [{c1 = 3}]", "its name and parameters"),
        ("scenarios = 'swap'\ndelays = 3", "Did you mean 'delay'"),
        (
            f"scenarios = 'swap'\ndelay = {list(range(999))}\nbatch = {list(range(999))}",
            "number of combinations",
        ),
    ],
    ids=range(6),
)
def test_a_bad_sweep_names_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_text(content)
    with pytest.raises(ValueError, match=cause):
        adswitch.sweep(tmp_path / "bad.toml")


def test_dask_gives_the_local_results_though_a_worker_is_killed(cli_json, sweep_file):
    words = ["simulate", "swap", "--policy", "thompson", "--policy", "adswitch", "--runs", "300"]
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**settings) as cluster, Client(cluster) as client, ThreadPoolExecutor() as background:
        address = cluster.scheduler_address
        start = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        workers = [
            subprocess.Popen([*start, "--no-nanny", "--no-dashboard", "--nthreads", "1"]) for _ in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            remote = background.submit(cli_json, *words, "--scheduler", address)
            while not remote.done() and not all(map(len, client.has_what().values())):
                time.sleep(0.02)
            assert any(client.processing().values())
            os.kill(workers[0].pid, signal.SIGKILL)
            assert remote.result(timeout=240) == cli_json(*words)
            assert cli_json("sweep", sweep_file, "--scheduler", address) == cli_json("sweep", sweep_file)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
