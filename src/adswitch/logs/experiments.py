"""A table may hold several experiments, whose arms never met though they share names such as "control"."""

from collections import Counter

from adswitch.logs.engine import Columns, literal
from adswitch.logs.header import match, refusal
from adswitch.logs.options import ALL
from adswitch.logs.table import Table


def keep_experiment(table: Table, wanted: str | None) -> None:
    if wanted in (None, ALL):
        return
    if not (found := match(table.names, {})["experiment"]):
        raise refusal("--experiment needs a column with a name such as 'experiment_id'", table.names)
    table.refine(f"WHERE trim(c{found[0]}::VARCHAR) = {literal(str(wanted).strip())}")
    if not table.sample[0]:
        raise ValueError(f"no row has {wanted!r} as its {table.names[found[0]]!r} (--experiment)")


def refuse_several(totals: Columns) -> None:
    usable = (totals["slot"] >= 0) & (totals["trials"] > 0)
    pairs = set(zip(totals["experiment"][usable].tolist(), totals["arm"][usable].tolist(), strict=True))
    arms = Counter(experiment.strip() for experiment, arm in pairs if arm and experiment)
    if len(names := sorted(name for name in arms if arms[name] > 1)) > 1:
        raise ValueError(
            f"it holds {len(names):,} experiments: choose one of {', '.join(map(repr, names[:20]))} "
            f"with --experiment, or give --experiment {ALL} to read them as one"
        )
