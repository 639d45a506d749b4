import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def script(page):
    """The page's examples as one Python program. A block that opens with `# NAME.toml` or `.py` is a file."""
    for language, code in blocks(page):
        if named := re.match(r"# (\S+\.(?:toml|py))\n", code):
            yield f"__import__('pathlib').Path({named[1]!r}).write_text({code!r}, encoding='utf-8')"
        elif language == "python":
            yield code
        elif language == "sh":
            yield f"__import__('subprocess').run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"


@pytest.mark.parametrize("page", [page for page in PAGES if any(script(page))], ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page_examples.py").write_text("\n".join(script(page)), encoding="utf-8")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "page_examples.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = [line for _, code in blocks(PAGES[0]) for line in code.splitlines() if "pytest" in line]
    assert command in (ROOT / ".ci" / "run").read_text()
