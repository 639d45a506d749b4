"""Which arm each cell names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adswitch.logs.engine import Columns
from adswitch.logs.log import pick_arms
from adswitch.logs.numbers import WHOLE

# What spreadsheets and ad platforms write beside a sum. "Total Care" and "Colgate Total" are arms.
TOTAL = r"(?i)(grand |sub-?)?totals?( *[:(].*)?|summe|gesamt|gesamtergebnis|totale"
# These may be arms too, so they are taken for a sum only where the figures agree.
PERHAPS_TOTAL = r"(?i).*\b(all|alle|tous|todos|totals?|sum|overall|insgesamt|null|none|nan?)\b.*|\\N|\W+"
NO_ARM = r"(?i)\(?(none|null|nan|not set|undefined|unassigned|#?n/a|<na>|\\N)\)?|\((blank|empty|other)\)"
TOTAL_ROW = "a row of totals"
OUTSIDE = "the arm's name says that the row was outside the test (--arms can bring it back)"


def spelling(cell: str) -> str:
    """Exports put an apostrophe before a name that a spreadsheet would take for a formula."""
    return re.sub(r"^'(?=[=+@-])", "", re.sub("[\0\u200b\ufeff]", "", cell).strip())


def _key(name: str) -> str:
    """Names that differ only in spacing, width or case, or by a decimal 0 are the same."""
    return re.sub(WHOLE, r"\1", " ".join(unicodedata.normalize("NFKC", name).casefold().split()))


class Names(NamedTuple):
    arms: dict[str, str]  # by cell, in the arms' order
    nameless: dict[str, str]  # Why a cell names no arm. Cells of arms that were not asked for are in neither.
    remarks: list[str]


def name_arms(totals: Columns, wanted: str | Sequence[object] | None) -> Names:
    cells = {cell: at for at, cell in enumerate(sorted(set(totals["arm"])))}
    cell_of = np.array([cells[cell] for cell in totals["arm"]], np.intp)
    usable = totals["time"] >= 0
    by_cell = [np.bincount(cell_of, np.where(usable, totals[x], 0)) for x in ("rows", "trials", "reward")]
    sums = dict(sorted(zip(cells, np.transpose(by_cell), strict=True), key=lambda pair: -pair[1][0]))
    nameless, alike = _nameless(sums, wanted is None), defaultdict(list)
    for cell in (cell for cell in sums if cell not in nameless):
        alike[_key(spelling(cell))].append(cell)
    spellings = sorted({spelling(cell) for cell in sums if cell not in nameless})
    chosen, arms = [] if wanted is None else pick_arms(wanted, spellings), dict[str, str]()
    for key, (usual, *others) in alike.items():
        listed = [name for name in chosen if _key(name) == key]
        if listed or wanted is None:
            name = [*listed, spelling(usual)][0]
            arms |= {cell: spelling(cell) if spelling(cell) in listed else name for cell in (usual, *others)}
        for cell in others if wanted is None else ():
            by_case = spelling(cell) != name and spelling(cell).lower() == name.lower()
            if by_case and 3 * sums[cell][1] > sums[usual][1]:
                own, theirs = (set(totals["time"][totals["arm"] == each].tolist()) for each in (cell, usual))
                if 2 * len(own & theirs) > len(own):
                    raise ValueError(
                        f"{name!r} and {spelling(cell)!r} ran side by side and differ only in case. List "
                        "both with --arms to keep them apart, or just one of them to join them"
                    )
    remarks = [
        f"The arm {spelling(c)!r} is read as {name!r}." for c, name in arms.items() if name != spelling(c)
    ]
    order = sorted(arms, key=lambda cell: (chosen.index(arms[cell]) if chosen else 0, _natural(arms[cell])))
    return Names({cell: arms[cell] for cell in order}, nameless, remarks[:5])


def _nameless(sums: dict[str, np.ndarray], outside_too: bool) -> dict[str, str]:
    """`sums` has each cell's rows, trials and reward."""
    # Two dashes are Google Ads' empty cell, as in its rows of totals.
    reasons = {cell: "the arm is blank" for cell in sums if spelling(cell) in ("", "--")}
    reasons |= {cell: TOTAL_ROW for cell in sums if re.fullmatch(TOTAL, spelling(cell))}
    named = {cell: each for cell, each in sums.items() if cell not in reasons}
    whole = np.sum([np.zeros(3), *named.values()], axis=0)
    for cell, (rows, trials, reward) in named.items():
        suspect = re.fullmatch(PERHAPS_TOTAL, spelling(cell)) and len(named) > 2 and reward
        sums_all = suspect and np.allclose([2 * trials, 2 * reward], whole[1:], rtol=1e-12)
        stem = re.sub(r"(?i) (total|ergebnis)$", "", cell)  # as a pivot table sums an arm's rows
        sums_one = stem != cell and stem in named and np.allclose(named[stem][1:], (trials, reward))
        if trials > rows and (sums_all or sums_one):
            reasons[cell] = TOTAL_ROW
        if outside_too and re.fullmatch(NO_ARM, spelling(cell)):
            reasons.setdefault(cell, OUTSIDE)
    return reasons


def _natural(name: str) -> list[str]:
    """Sorts "ad 2" before "ad 10"."""
    return [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name]
