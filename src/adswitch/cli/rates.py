"""Rates as people type them: 0.05 or 5%."""

from decimal import Decimal
from typing import Any

import click


class RateType(click.ParamType[float]):
    name = "rate"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            rate = float(Decimal(text.removesuffix("%")) / (100 if text.endswith("%") else 1))
        except ArithmeticError, ValueError:
            self.fail(f"{text!r} is not a rate such as 0.05 or 5%", param, ctx)
        if not 0 <= rate <= 1:
            self.fail(f"{text} is not between 0 and 1; write a percentage as 5%", param, ctx)
        return rate


RATE = RateType()
