"""Bring a table of any usual shape to one: rows of a time, an arm, trials and a reward."""

import re

from adswitch.logs import wide
from adswitch.logs.dates import is_date
from adswitch.logs.engine import among, literal
from adswitch.logs.events import METRIC, find_events, has_a_row_per_visitor
from adswitch.logs.header import AMOUNTS, TRIMMINGS, context_columns, plain, refusal
from adswitch.logs.numbers import are_flags, number_sql
from adswitch.logs.options import NONE
from adswitch.logs.roles import find_roles
from adswitch.logs.table import Cell, Table

SHOWN = ("time", "arm", "reward", "trials", "probability", "visitor", "context")
SUBTOTAL = re.compile(r"(?i)\(?(all( \w+)?|overall|sum|(sub)?total)\)?")


class Shape:
    """`found` has each role's columns, `cells` the SQL of each but the time, and `columns` the names to show.

    The attributes' cells are context0, context1 and so on. `own_arm` names one of several tables.
    """

    amounts = False
    events = False  # A row's reward need not come from its own trials.
    flags = ""  # the arms' columns of 0 and 1, if nothing else is read

    def __init__(self, table: Table, own_arm: str) -> None:
        self.table, self.remarks = table, [*table.remarks]
        self.context = context_columns(table.names, table.options.get("context"))
        self.found = found = find_roles(table, self.context.values(), own_arm)
        self.cells = {x: table.cell(at[0]) for x, at in found.items() if at and x not in ("time", "context")}
        self.cells |= {f"context{rank}": table.cell(at) for rank, at in enumerate(self.context.values())}
        self.columns = {x: ",".join(table.names[at] for at in found[x]) for x in SHOWN if found[x]}
        if sides := wide.find_sides(table, found):
            self._stack(sides)
        elif own_arm and not found["arm"]:
            self.cells["arm"], self.columns["arm"] = Cell(literal(own_arm), "VARCHAR"), "each file"
        self._check_named(sides)
        if found["misses"]:
            self.cells["trials"] = self.cells["misses"]
            self.columns["trials"] = " + ".join(table.names[at] for at in found["reward"] + found["misses"])
        self.totalled = "trials" in self.cells  # A row stands for many trials.
        self.subtotals = self._subtotals() if found["trials"] else "false"
        self._settle_money(bool(sides))
        if found["event"]:
            self._count_events(found["event"][0])
        elif found["outcome"]:
            self._count_outcomes(found["outcome"][0])
        if missing := [role for role in ("arm", "reward") if role not in self.cells]:
            causes = [f"cannot tell which column holds the {role}: name it with --{role}" for role in missing]
            causes += ["if each arm has a column of its own, name those with --arms"] * (len(missing) == 2)
            headless = is_date(table.names[0]) and table.names[-1].isdigit()
            raise refusal("it has no header: add one" if headless else "; ".join(causes), table.names)
        if self.amounts:
            self.columns["amount"] = self.columns.pop("reward")

    def _stack(self, sides: wide.Sides) -> None:
        self.cells.pop("test", None)  # It may be an arm's name.
        self.cells |= wide.stacked(self.table, sides)
        for role in next(iter(sides.values())):
            listed = [self.table.names[own[role]] for own in sides.values()]
            self.columns |= {"arm": "each column", role: ",".join(listed[:3]) + ",…" * (len(listed) > 3)}
        alone = self.cells.keys() == {"arm", "reward"} and not self.found["time"]
        if alone and all(are_flags(self.table.sample[own["reward"]]) for own in sides.values()):
            self.flags = ", ".join(f"c{own['reward']}" for own in sides.values())

    def _check_named(self, sides: wide.Sides) -> None:
        """In a log of events, an option may name one of those."""
        present = {role for role in self.found if self.found[role]}.union(*sides.values())
        counting = () if "event" in present else ("trials", "reward", "amount")
        for option in ("time", "arm", "probability", *counting):
            wanted, role = self.table.options.get(option), "reward" if option == "amount" else option
            if wanted and role not in present and not (wanted == NONE and role in ("time", "trials")):
                raise refusal(f"no column is named {wanted!r} (--{option})", self.table.names)

    def _subtotals(self) -> str:
        """Tells the rows that say "All" or "Total" in a breakdown, if they hold what its other rows do."""
        sample, found, marks = self.table.sample, self.found, []
        counts = [int(re.sub(r"[.,]0$|[^0-9]", "", cell[:30]) or 0) for cell in sample[found["trials"][0]]]
        for at in {*range(len(sample))} - {*found["arm"], *found["time"]}:
            rows = list(zip(counts, sample[at], strict=True))
            for word in filter(SUBTOTAL.fullmatch, set(sample[at])):
                whole = sum(count for count, cell in rows if cell == word)
                parts = sum(count for count, cell in rows if cell not in (word, ""))
                # It is twice as much with a grand total.
                if min(abs(whole - parts), abs(whole - 2 * parts)) < parts / 100:
                    marks.append(among(f"trim(c{at}::VARCHAR)", [word]))
        return " OR ".join(marks) or "false"

    def _settle_money(self, stacked: bool) -> None:
        options, reward = self.table.options, self.columns.get("reward", "")
        money = [name for name in self.table.names if plain(re.sub(TRIMMINGS, "", name)) in AMOUNTS]
        if options.get("amount") or options.get("reward") or self.found["event"]:
            self.amounts = bool(options.get("amount"))
        elif (stacked and re.search("|".join(AMOUNTS), plain(reward))) or reward in money:
            self.amounts = True
        elif money:
            self.remarks.append(
                f"The column {money[0]!r} is not used. To judge by money, name it with --amount."
            )

    def _count_outcomes(self, at: int) -> None:
        """One row counts those who converted, and another those who did not. That one may be left blank."""
        earned, count = number_sql(*self.cells["reward"], ".", "click"), self.cells["trials"]
        missed = "ELSE" if len(set(self.table.sample[at])) == 2 else "WHEN 0 THEN"
        self.cells["reward"] = count._replace(sql=f"CASE {earned} WHEN 1 THEN {count.sql} {missed} '0' END")
        self.columns["reward"], self.events = f"{self.columns['trials']} where {self.columns['reward']}", True

    def _count_events(self, at: int) -> None:
        """Views are trials. The reward is one kind of event, or a column that an option names."""
        table, cells, visitor = self.table, self.cells, self.found["visitor"]
        chosen = table.options.get("reward") or table.options.get("amount")
        named = {} if chosen and "reward" in cells else {"reward": chosen}
        if "trials" not in cells and re.match(METRIC, table.keys[at]):
            raise refusal(
                "cannot tell which column holds the metrics' values: name it with --trials", table.names
            )
        views = None if table.match()["trials"] else table.options.get("trials")
        if visitor and not (views or self.found["trials"]) and has_a_row_per_visitor(table, visitor[0], at):
            self.remarks.append(
                "No visitor has two rows, so each row is a trial. --trials can name an event."
            )
        elif views != NONE:
            named, self.events = {"trials": views} | named, True
        count = cells.get("trials", Cell("1", "INTEGER"))
        for role, (event, is_it) in find_events(table, at, named, spare=cells).items():
            cells[role] = count._replace(sql=f"CASE WHEN {is_it} THEN {count.sql} ELSE '0' END")
            self.columns[role] = f"{event} in {table.names[at]}"
