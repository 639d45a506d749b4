"""Find the header of a table and, in it, the column that plays each part."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

AMOUNTS = ("amount", "revenue", "umsatz")  # With no column of clicks, these are the reward.
# Usual names, likeliest first, in lower case and without spaces or punctuation. A plus joins columns.
USUAL = {
    "time": "timestamp datetime date+time time date eventtime eventtimestamp eventdate createdat ts dt "
    "year+month+day month+day day reportingstarts reportdate period week month hour round step t "
    "datum fecha jour día giorno berichtsstart",
    "arm": "arm variant variation treatment creative banner headline ad armid armname variantid variantname "
    "variationid variationname creativeid creativename adname adid itemid item version action group "
    "testgroup abgroup experimentgroup experimentvariant variationkey variantkey combination offer "
    "variante anzeige anzeigenname annonce anuncio annuncio anúncio advertentie",
    "reward": "reward rewards clicks click clicked isclick linkclicks conversions conversion converted "
    "successes success outcome keyevents klicks linkklicks clics clic cliques klikken clickcount "
    "websiteclicks convert purchases purchase purchased orders signups results " + " ".join(AMOUNTS),
    "trials": "trials impressions impression impr imps displays views pageviews exposures visitors sessions "
    "users visits sends pulls decisions count n impressionen impresiones impressioni impressões vertoningen "
    "impressioncount eventcount activeusers successfuldeliveries delivered recipients sent",
    "probability": "probability propensity propensityscore pscore prob actionprob actionprobability",
    "visitor": "visitorid userid visitor user uid userpseudoid clientid customerid cookieid sessionid id",
    "pool": "among",
}
EVENT_COLUMNS = "event eventname eventtype action actiontype type activity"
# What may come with a usual name: a unit in brackets, or a word such as "# of" before it.
TRIMMINGS = r"(?i)\([^%]*\)|\[[^%]*\]|^\W*((number|num|no|sum|count)?[\W_]*of|total|unique|num|n(?=_))"
# Title rows and export details may come before the header, up to this many.
HEADER_SEARCH = 100

type Found = dict[str, tuple[int, ...]]


class Header(NamedTuple):
    merit: tuple[int, ...]  # It begins with 1 if the header has both an arm and a reward.
    place: int
    names: tuple[str, ...]


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: Iterable[Sequence[str]], options: Mapping[str, Any]) -> Header:
    """The first row that names an arm and a reward, or else the one that is most like a header."""
    best = Header((0, 0, 0), 0, ())
    for place, cells in enumerate(rows):
        names = tuple(cell.strip().lstrip("\ufeff") for cell in cells)
        words = sum(bool(re.search(r"[^\W\d]", name)) for name in names)
        found = match(names, options) if words or any(map(options.get, USUAL)) else {}
        if found.get("arm") and found.get("reward"):
            return Header((1,), place, names)
        if (merit := (0, sum(map(bool, found.values())) + words / 2, words)) > best.merit:
            best = Header(merit, place, names)  # type: ignore[arg-type]
    return best


def match(names: Sequence[str], options: Mapping[str, Any], taken: Collection[int] = ()) -> Found:
    """The columns of each role. Those named by an option come first, so that no usual name claims one."""
    keys, found = [plain(name) for name in names], {}
    for role in USUAL:
        if wanted := options.get(role) or (role == "reward" and options.get("amount")):
            parts = wanted.split(",") if role == "time" and wanted not in names else [wanted]
            found[role] = _positions([part.strip() for part in parts], names) or _positions(
                [plain(part) or part for part in parts], keys
            )
    taken = set(taken).union(*found.values())
    trimmed = [plain(re.sub(TRIMMINGS, "", name)) for name in names]
    free = [["" if at in taken else key for at, key in enumerate(kind)] for kind in (keys, trimmed)]
    for role, usual in USUAL.items():
        matches = (_positions(name.split("+"), kind) for name in usual.split() for kind in free)
        found.setdefault(role, next(filter(None, matches), ()))
    return found


def _positions(wanted: Sequence[str], names: Sequence[str]) -> tuple[int, ...]:
    return tuple(map(names.index, wanted)) if all(name in names for name in wanted) else ()


def context_column(attribute: str) -> str:
    """An attribute's name in an export, where it must not pass for the column of another role."""
    usual = any(match([attribute], {}).values()) or plain(attribute) in EVENT_COLUMNS.split()
    return f"context.{attribute}" if usual else attribute


def context_columns(names: Sequence[str], wanted: str | Sequence[str] | None) -> dict[str, int]:
    """Where each attribute is."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in names else [name.strip() for name in wanted.split(",")]
    found, keys = {}, [plain(name) for name in names]
    for name in wanted or ():
        if not (
            at := _positions([f"context.{name}"], names)
            or _positions([name], names)
            or _positions([plain(name)], keys)
        ):
            raise ValueError(
                f"no column is named {name!r} (--context). The columns are {', '.join(map(repr, names[:40]))}"
            )
        found[name] = at[0]
    return found
