"""Each claim that docs/claims.md calls shown must also show in shorter runs."""

import re
from pathlib import Path

import pytest

from benchmarks.claims.__main__ import CLAIMS
from benchmarks.claims.page import Page

DOCS = (Path(__file__).parents[1] / "docs" / "claims.md").read_text("utf-8")
SHOWN = {
    claim: shows == "yes" for claim, shows in re.findall(r"^\| (.*?) \| .* \| (\S+) \|$", DOCS, re.MULTILINE)
}


@pytest.mark.parametrize("measure", CLAIMS, ids=lambda measure: measure.__name__)
def test_the_claims_hold(measure, tmp_path):
    measure(page := Page(tmp_path, quick=True))
    promised = [each for each in page.findings if SHOWN[each.claim]]
    assert promised
    assert [each for each in promised if not each.holds] == []
    page.save("Claims", "")
    assert not re.search(r"\b(nan|inf)\b", (tmp_path / "claims.md").read_text("utf-8"))
