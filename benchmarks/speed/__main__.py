"""Time everything beside its peers: python -m benchmarks.speed [--quick] [PART ...]

Needs gcc, wrk, the peers and the extra `test`.
Without --quick, each part also puts its headline rows, and any that miss their limit, into docs/figures.md.
"""

import argparse
import importlib
import pkgutil
import re
import sys

import benchmarks.speed
from benchmarks.figures import hardware, publish, published, table

HEADER = ("Work", "adswitch", "Reference", "Its cost", "Unit", "Ratio", "Limit")


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def cells(row):
    ratio, limit = row["ours"] / row["theirs"], row["limit"]
    verdict = "" if limit is None else f"{limit:.3g}" + (" **missed**" if ratio > limit else "")
    return (
        row["work"],
        figure(row["ours"]),
        row["reference"],
        figure(row["theirs"]),
        row["unit"],
        figure(ratio),
        verdict,
    )


def publish_part(name, rows):
    """Replace this part's rows in the one table."""
    old = [line.strip("|").split("|") for line in published("speed").splitlines()[2:]]
    kept = [[cell.strip() for cell in row] for row in old if row[0].strip() != name]
    new = [
        [name, work, f"{ours} {unit}", reference, ratio, limit]
        for work, ours, reference, _, unit, ratio, limit in rows
    ]
    header = ("Part", "Work", "Cost", "Reference", "Ratio", "Limit")
    publish("speed", table(header, sorted(kept + new, key=lambda row: row[0])))


def main():
    names = (module.name for module in pkgutil.iter_modules(benchmarks.speed.__path__))
    modules = {
        name: importlib.import_module(f"benchmarks.speed.{name}") for name in names if name != "__main__"
    }
    parts = {name: module for name, module in modules.items() if hasattr(module, "measure")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    sections = [f"Hardware: {hardware()}."]
    for name in options.parts or parts:
        print(f"Timing {name}", file=sys.stderr)
        part = parts[name]
        rows = list(map(cells, part.measure(options.quick)))
        sections += [
            f"### {part.__doc__.splitlines()[0].rstrip('.')}",
            table(HEADER, rows),
        ]
        if hasattr(part, "overview"):
            sections.append(part.overview(options.quick))
        if not options.quick:
            publish_part(
                name, [row for row in rows if re.search(part.HEADLINES, row[0]) or "missed" in row[-1]]
            )
    print("\n\n".join(sections))


if __name__ == "__main__":
    main()
