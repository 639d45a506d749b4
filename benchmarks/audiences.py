"""Families of problems in which visitors have attributes. Each takes a NumPy generator."""

from typing import NamedTuple

import numpy as np

VISITORS = 100_000
LOW, HIGH = 0.03, 0.10
SIZES = {"device": 3, "returning": 2, "country": 6, "source": 4}


class Audience(NamedTuple):
    columns: dict  # each attribute's value for each visitor
    rates: np.ndarray  # [visitor, arm]
    segments: np.ndarray  # each visitor's true one

    def contexts(self):
        rows = zip(*(column.tolist() for column in self.columns.values()), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]


def _codes(rng):
    return {name: rng.choice(size, VISITORS, p=rng.dirichlet([6] * size)) for name, size in SIZES.items()}


def _audience(rng, codes, rates, segments, basket=None):
    """Visitors from some countries click more on every arm."""
    level = rng.lognormal(0, 0.15, codes["country"].max() + 1)[codes["country"]]
    columns = {name: np.char.add(name[0], each.astype(str)) for name, each in codes.items()}
    columns["returning"] = codes["returning"] == 1
    columns["basket"] = rng.lognormal(3.5, 0.8, VISITORS) if basket is None else basket
    return Audience(columns, rates * level[:, None], segments)


def _tastes(rng, segments, arms=4):
    """Rates by segment, in which the first two differ in their best arm."""
    while True:
        rates = rng.uniform(LOW, HIGH, (segments, arms))
        if segments == 1 or rates[0].argmax() != rates[1].argmax():
            return rates


def none(rng):
    return _audience(rng, _codes(rng), _tastes(rng, 1).repeat(VISITORS, axis=0), np.zeros(VISITORS, int))


def one(rng, codes=None):
    codes = codes or _codes(rng)
    return _audience(rng, codes, _tastes(rng, 3)[codes["device"]], codes["device"])


def several(rng):
    codes, names = _codes(rng), ("device", "returning", "source")
    odds = sum(rng.normal(0, 0.22, (SIZES[name], 4))[codes[name]] for name in names)
    segments = np.ravel_multi_index([codes[name] for name in names], [SIZES[name] for name in names])
    return _audience(rng, codes, 1 / (1 + 16 * np.exp(-odds)), segments)


def pair(rng):
    codes = _codes(rng)
    segments = (codes["source"] + codes["returning"]) % 2
    return _audience(rng, codes, _tastes(rng, 2)[segments], segments)


def changing(rng, everyone):
    """Twice, the best arm trades its rate with another: in one segment, or in all."""
    codes, tastes = _codes(rng), [_tastes(rng, 3)]
    for _ in range(2):
        tastes.append(rates := tastes[-1].copy())
        for segment in range(3) if everyone else [rng.integers(3)]:
            swapped = [rates[segment].argmax(), np.argsort(rates[segment])[rng.integers(3)]]
            rates[segment, swapped] = rates[segment, swapped[::-1]]
    times = np.searchsorted(VISITORS * rng.uniform([0.25, 0.6], [0.4, 0.75]), np.arange(VISITORS))
    return _audience(rng, codes, np.array(tastes)[times, codes["device"]], codes["device"])


def mix(rng):
    phones = rng.random(VISITORS) < np.linspace(0.1, 0.9, VISITORS)
    return one(rng, _codes(rng) | {"device": np.where(phones, 0, rng.integers(1, 3, VISITORS))})


def useless(rng):
    many = {name: rng.zipf(1.2, VISITORS) % size for name, size in (("country", 200), ("source", 500))}
    audience = one(rng, _codes(rng) | many)
    audience.columns["basket"] = np.char.add("b", rng.integers(300, size=VISITORS).astype(str))
    return audience


def number(rng):
    basket = rng.lognormal(3.5, 0.8, VISITORS)
    segments = (basket > np.quantile(basket, rng.uniform(0.25, 0.75))).astype(int)
    return _audience(rng, _codes(rng), _tastes(rng, 2)[segments], segments, basket)


def cycle(rng):
    audience = one(rng)
    level = 1 + 0.5 * np.sin(2 * np.pi * np.arange(VISITORS) / 14_400)
    return audience._replace(rates=audience.rates * level[:, None])


FAMILIES = {
    "No attribute matters": none,
    "One does": one,
    "Several add up": several,
    "Only a pair does": pair,
    "One segment changes": lambda rng: changing(rng, everyone=False),
    "All change": lambda rng: changing(rng, everyone=True),
    "The mix of visitors moves": mix,
    "Hundreds of useless values": useless,
    "A number matters": number,
    "One does, under a daily cycle": cycle,
}


def audience(family, purpose, number):
    return FAMILIES[family](np.random.default_rng([purpose, 300 + list(FAMILIES).index(family), number]))
