"""Find the header of a table and, in it, the column that plays each part."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from adswitch.logs.options import Options

# Usual names, likeliest first, in lower case and without spaces or punctuation. A plus joins columns.
USUAL = {
    "time": "timestamp datetime date+time time date eventtime eventtimestamp eventdate createdat ts dt "
    "year+month+day month+day day reportingstarts reportdate period week month hour round step t "
    "datum fecha jour día giorno berichtsstart",
    "arm": "arm variant variation treatment creative banner headline ad armid armname variantid variantname "
    "variationid variationname creativeid creativename adname adid itemid item version action group "
    "variante anzeige anzeigenname annonce anuncio annuncio anúncio advertentie",
    "reward": "reward rewards clicks click clicked isclick linkclicks conversions conversion converted "
    "successes success outcome keyevents klicks linkklicks clics clic cliques klikken "
    "totalclicks clickcount numclicks sumofclicks",
    "trials": "trials impressions impression impr imps displays views pageviews exposures visitors sessions "
    "users visits sends pulls decisions count n impressionen impresiones impressioni impressões vertoningen "
    "totalimpressions impressioncount numimpressions sumofimpressions",
    "probability": "probability propensity propensityscore pscore prob actionprob actionprobability",
}
RATE = r"(?i)(?<![a-z])(ctr|cvr|rate)(?![a-z])|%"
# Title rows and export details may come before the header, up to this many.
HEADER_SEARCH = 100


@dataclass(frozen=True)
class Layout:
    """The header, and the position in it of each column that is read."""

    names: tuple[str, ...]
    time: tuple[int, ...]
    arm: int
    reward: int
    trials: int | None
    probability: int | None

    def described(self) -> dict[str, str]:
        parts = {role: getattr(self, role) for role in USUAL if role != "time"}
        time = {"time": ",".join(self.names[at] for at in self.time)} if self.time else {}
        return time | {role: self.names[at] for role, at in parts.items() if at is not None}


class HeaderError(ValueError):
    """No row names the columns that are needed."""


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: Iterable[Sequence[str]], options: Options) -> tuple[int, Layout]:
    """The first of the rows that can be the header: its index and its layout."""
    nearest: tuple[tuple[int, int], Sequence[str], list[str]] | None = None
    for index, cells in enumerate(rows):
        names = tuple(cell.strip().lstrip("\ufeff") for cell in cells)
        found = _match(names, options)
        missing = [
            role
            for role in USUAL
            if not found[role] and (getattr(options, role) or role in ("arm", "reward"))
        ]
        if not missing:
            trials, probability = (
                found[role][0] if found[role] else None for role in ("trials", "probability")
            )
            layout = Layout(names, found["time"], found["arm"][0], found["reward"][0], trials, probability)
            _check_reward(layout)
            _check_distinct(layout, [at for positions in found.values() for at in positions])
            return index, layout
        merit = (sum(map(bool, found.values())), sum(map(bool, names)))
        if merit[1] and (nearest is None or merit > nearest[0]):
            nearest = merit, names, missing
    if nearest is None:
        raise HeaderError("it is empty")
    raise HeaderError(no_column(nearest[2], nearest[1], options))


def no_column(roles: Sequence[str], names: Sequence[str], options: Options) -> str:
    causes = [
        f"no column is named {getattr(options, role)!r} (--{role})"
        if getattr(options, role)
        else f"cannot tell which column holds the {role}: name it with --{role}"
        for role in roles
    ]
    listed = ", ".join(repr(name[:40]) for name in names[:40] if name)
    return f"{'; '.join(causes)}. The columns are {listed}"


def _match(names: Sequence[str], options: Options) -> dict[str, tuple[int, ...]]:
    """Columns named by an option are placed first, so that no usual name claims one of them."""
    keys = [plain(name) for name in names]
    found: dict[str, tuple[int, ...]] = {}
    for role in USUAL:
        if wanted := getattr(options, role):
            parts = wanted.split(",") if role == "time" and wanted not in names else [wanted]
            found[role] = _positions([part.strip() for part in parts], names) or _positions(
                [plain(part) or part for part in parts], keys
            )
    taken = {at for positions in found.values() for at in positions}
    without_units = [plain(re.sub(r"\([^%]*\)|\[[^%]*\]", "", name)) for name in names]
    free = [["" if at in taken else key for at, key in enumerate(kind)] for kind in (keys, without_units)]
    for role, usual in USUAL.items():
        matches = (_positions(name.split("+"), kind) for name in usual.split() for kind in free)
        if role not in found:
            found[role] = next(filter(None, matches), ())
    return found


def _positions(wanted: Sequence[str], names: Sequence[str]) -> tuple[int, ...]:
    return tuple(map(names.index, wanted)) if all(name in names for name in wanted) else ()


def _check_reward(layout: Layout) -> None:
    """A rate would pass for a total, being small enough, and be divided by the trials once more."""
    name = layout.names[layout.reward]
    if layout.trials is not None and re.search(RATE, name):
        raise ValueError(
            f"the column {name!r} looks like a rate, but --reward needs each row's total, such as clicks: "
            f"name that column, or add one that multiplies the rate by {layout.names[layout.trials]!r}"
        )


def _check_distinct(layout: Layout, used: list[int]) -> None:
    for at in used:
        name = layout.names[at]
        if layout.names.count(name) > 1:
            raise ValueError(f"two columns are named {name!r}: rename one")
        if used.count(at) > 1:
            raise ValueError(f"the column {name!r} is named by two options")
