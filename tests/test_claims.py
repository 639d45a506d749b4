import re
from pathlib import Path

from click.testing import CliRunner

from benchmarks.claims.__main__ import main

DOCS = Path(__file__).parents[1] / "docs"


def outline(folder):
    """Headings, plots and claims, without the figures."""
    page = (folder / "claims.md").read_text(encoding="utf-8")
    assert not re.search(r"\b(nan|inf)\b", page)
    for image in re.findall(r"\]\((images/.*)\)", page):
        assert (folder / image).stat().st_size > 5000
    return re.findall(r"(?m)^(?:#.*|!.*|\| [^|]*: [^|]*)", page)


def test_the_command_writes_the_page_that_the_docs_hold(tmp_path):
    result = CliRunner().invoke(main, ["--quick", "--folder", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0
    assert outline(tmp_path) == outline(DOCS)
    assert len(outline(DOCS)) > 25
