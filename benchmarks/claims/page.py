"""The page that the claims write to, and the measurements that they share."""

import textwrap
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

import adswitch
from adswitch.simulation.results import standard_error
from benchmarks.claims import plots
from benchmarks.figures import table


class Curve(NamedTuple):
    sizes: np.ndarray
    values: np.ndarray
    errors: np.ndarray

    @classmethod
    def of(cls, sizes, samples):
        means, errors = zip(*((each.mean(), standard_error(each)) for each in samples), strict=True)
        return cls(np.array(sizes, float), np.array(means), np.array(errors))

    def exponent(self, part=slice(None), against=np.array):
        return np.polyfit(np.log(against(self.sizes[part])), np.log(self.values[part]), 1)[0]

    def draw(self, axes, label, colour=0):
        axes.errorbar(*self, label=label, color=plots.colour(colour), marker="o", markersize=4)

    def guide(self, axes, values, label, colour=None, style="--"):
        axes.plot(
            self.sizes,
            values,
            style,
            label=label,
            color=plots.GREY if colour is None else plots.colour(colour),
        )

    def draw_shape(self, axes, values, label):
        """A rate has no constant, so it is laid through the last point."""
        self.guide(axes, np.array(values) * self.values[-1] / values[-1], f"{label}, scaled")


class Finding(NamedTuple):
    claim: str
    measured: str
    holds: bool


class Page:
    def __init__(self, folder, quick):
        self.folder, self.quick, self.findings, self.parts = folder, quick, [], []
        (folder / "images").mkdir(parents=True, exist_ok=True)

    def horizons(self, first, last):
        """Powers of ten."""
        return [10**power for power in range(first, last + 1 - (self.quick and last > 6))]

    def runs(self, runs):
        return max(runs // 10, 3) if self.quick else runs

    def simulate(self, spec, scenarios, rounds=1e8):
        """Each scenario gets about `rounds` rounds, in 4 to 1,000 runs."""
        rounds /= 20 if self.quick else 1
        runs = [
            int(np.clip(rounds / scenario.horizon, 2 if self.quick else 4, 1000)) for scenario in scenarios
        ]
        results = (
            adswitch.simulate(each, spec, count, 1) for each, count in zip(scenarios, runs, strict=True)
        )
        return [result[spec] for result in results]

    def section(self, title):
        self.parts.append(f"## {title}")

    def finding(self, claim, measured, holds):
        self.findings.append(Finding(claim, measured, bool(holds)))

    def summary(self):
        rows = [(claim, measured, "yes" if holds else "**no**") for claim, measured, holds in self.findings]
        return table(("Claim", "Measured", "Shows"), rows)

    def say(self, text):
        self.parts.append(wrapped(text))

    def table(self, header, rows):
        self.parts.append(table(header, rows))

    @contextmanager
    def plot(self, name, description, *x_labels, y_label="Regret"):
        """Yield one logarithmic panel per x label."""
        with plots.styled():
            figure = Figure(figsize=(9, 3.6), layout="constrained")
            panels = figure.subplots(1, len(x_labels), squeeze=False)[0]
            yield panels
            for axes, x_label in zip(panels, x_labels, strict=True):
                axes.set(xscale="log", yscale="log", xlabel=x_label, ylabel=y_label)
                axes.set_xticks(axes.lines[0].get_xdata().astype(float))
                for axis in (axes.xaxis, axes.yaxis):
                    axis.set_major_formatter(lambda value, _: short(value))
                    axis.set_minor_formatter("")
                low, high = axes.get_ylim()
                axes.set_ylim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high)))
                axes.legend(loc="center left", bbox_to_anchor=(1, 0.5)) if len(panels) == 1 else axes.legend()
            figure.savefig(self.folder / "images" / f"claims-{name}.png", dpi=100)
        self.parts.append(f"![{description}](images/claims-{name}.png)")

    def save(self, title, introduction):
        parts = [
            f"# {title}",
            wrapped(introduction),
            self.summary(),
            *self.parts,
        ]
        (self.folder / "claims.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def wrapped(text):
    return textwrap.fill(" ".join(text.split()), 110, break_on_hyphens=False)


def short(value):
    return f"{value:,.10g}" if value < 1e5 else f"{value:.0e}".replace("e+0", "e").replace("e+", "e")


def span(values, form=".2f"):
    return f"{min(values):{form}} to {max(values):{form}}"
