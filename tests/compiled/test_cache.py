import os
import shutil
import subprocess
import sys
from pathlib import Path

import adswitch

SCRIPT = """
import adswitch
scenario = adswitch.Scenario([0.9, 0.1], horizon=10_000, rewards="constant")
print(round(adswitch.simulate(scenario, "ucb", runs=1)["ucb"].regret[0] / 0.8))
"""


def test_a_second_start_compiles_nothing_until_a_shared_kernel_is_edited(tmp_path):
    package = tmp_path / "adswitch"
    shutil.copytree(Path(adswitch.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def start():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
        return done.stdout, done.stderr

    compiling = "Compiling UCB; later runs reuse the result.\n"
    assert start() == ("26\n", compiling)
    assert start() == ("26\n", "")
    kernel = package / "stats" / "radius.py"
    kernel.write_text(kernel.read_text().replace("8 * variance", "32 * variance"))
    assert start() == ("94\n", compiling)
