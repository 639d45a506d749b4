"""Find the header of a table and, in it, the column that plays each part."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import accumulate, dropwhile
from operator import not_
from typing import Any, NamedTuple

AMOUNTS = ("amount", "revenue", "umsatz")  # With no column of clicks, these are the reward.
# Usual names, likeliest first, in lower case and without spaces or punctuation. A plus joins columns.
USUAL = {
    "time": "timestamp datetime date+time time date eventtime eventtimestamp eventdate createdat ts dt "
    "year+month+day month+day day reportingstarts reportdate period week month hour round step t "
    "datum fecha jour día giorno berichtsstart nthday",
    "arm": "arm variant variation treatment creative banner headline ad armid armname variantid variantname "
    "variationid variationname creativeid creativename adname adid testgroup abgroup experimentgroup "
    "itemid item version action group experimentvariant variationkey variantkey combination offer "
    "variante anzeige anzeigenname annonce anuncio annuncio anúncio advertentie groupname treatmentgroup "
    "experimentalgroup abvariant assignedvariant adtitle adgroupadadid propertiesvariant propertiesvariation",
    "reward": "reward rewards clicks click clicked isclick linkclicks conversions conversion converted "
    "successes success outcome keyevents klicks linkklicks clics clic cliques klikken clickcount "
    f"websiteclicks convert purchases purchase purchased orders signups results {' '.join(AMOUNTS)} "
    "inlinelinkclicks metricsclicks hasclicked isconverted hasconverted didconvert conversionflag result",
    "trials": "trials impressions impression impr imps displays views pageviews exposures visitors sessions "
    "users visits sends pulls decisions count n impressionen impresiones impressioni impressões vertoningen "
    "impressioncount eventcount activeusers successfuldeliveries delivered recipients sent samplesize "
    "participants metricsimpressions",
    "probability": "probability propensity propensityscore pscore prob actionprob actionprobability",
    "visitor": "visitorid userid visitor user uid userpseudoid clientid customerid cookieid sessionid id "
    "distinctid anonymousid",
    "pool": "among",
    "test": "experimentid experimentname experimentkey experiment testname testid test goal goalname metric",
}
EVENT_COLUMNS = "event eventname eventtype action actiontype type activity metric metricname measure variable"
# What may come with a usual name: a unit in brackets, or a word such as "# of" before it.
TRIMMINGS = r"(?i)\([^%]*\)|\[[^%]*\]|^\W*((number|num|no|sum|count)?[\W_]*of|total|unique|num|n(?=_))"
# Title rows and export details may come before the header, up to this many.
HEADER_SEARCH = 100

type Found = dict[str, tuple[int, ...]]


class Header(NamedTuple):
    merit: tuple[float, ...]  # It begins with 1 if the header has both an arm and a reward.
    place: int
    names: tuple[str, ...]


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: Iterable[Sequence[str]], options: Mapping[str, Any], ways: int = 1) -> Header:
    """The first row that names an arm and a reward, or else the one that is most like a header.

    Each line comes as several rows, if it can be split in several `ways`.
    """
    best, seen = Header((0, 0, 0), 0, ()), [tuple[str, ...]()] * ways
    width = 0  # of the rows under `best`
    for place, cells in enumerate(rows):
        seen.append(tuple(cell.strip().lstrip("\ufeff") for cell in cells))
        names = _under(seen[place], seen[-1])
        if 1 < width <= len(names) and not any(names[width:]):  # such as "treatment,click"
            continue
        words = sum(bool(re.search(r"[^\W\d]", name)) for name in names)
        found = match(names, options) if words or any(map(options.get, USUAL)) else {}
        if found.get("arm") and found.get("reward"):
            return Header((1,), place, names)
        # In "Visitors,900,950" the usual name is that of a row.
        roles = sum(map(bool, found.values())) * (words > sum(name[:1].isdigit() for name in names))
        if (merit := (0, roles + words / 2, len(set(names) - {""}))) > best.merit:
            best, width = Header(merit, place, names), _width_of_rows(names)
    return best


def _width_of_rows(header: Sequence[str]) -> int:
    """For a header that has no column of rewards, such as one of events. It is 0 for a likely title."""
    width = len([*dropwhile(not_, reversed(header))])
    if not all(name[:1].isalpha() for name in header[1:width]):
        return 0
    return width if {*map(plain, header)} & {*EVENT_COLUMNS.split()} or match(header, {})["arm"] else 0


def _under(above: Sequence[str], names: tuple[str, ...]) -> tuple[str, ...]:
    """Where names repeat, the row above may say whose each is, in cells that span several columns."""
    repeated = {name for name, count in Counter(names).items() if count > 1 and name[:1].isalpha()}
    if len(above) != len(names) or not repeated or not match([*repeated, *above], {})["reward"]:
        return names
    spanned: Iterable[str] = accumulate(above, lambda left, own: own or left)
    return tuple(
        f"{whose} {name}".strip() if name in repeated else name or own
        for whose, own, name in zip(spanned, above, names, strict=True)
    )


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


def used(found: Found) -> list[int]:
    return [*positions for role, positions in found.items() if role not in ("outcome", "test")]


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
    return {name: position(name, names, "context") for name in wanted or ()}


def position(name: str, names: Sequence[str], option: str) -> int:
    exact = _positions([f"{option}.{name}"], names) or _positions([name], names)
    for at in exact or _positions([plain(name)], list(map(plain, names))):
        return at
    raise refusal(f"no column is named {name!r} (--{option})", names)


def refusal(cause: str, names: Sequence[str]) -> ValueError:
    return ValueError(f"{cause}. The columns are {', '.join(repr(name[:40]) for name in names[:40] if name)}")
