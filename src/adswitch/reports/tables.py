"""Tables for spreadsheets and data frames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import duckdb

from adswitch.cells import as_csv

FORMATS = (".csv", ".parquet")


def write_table(columns: Mapping[str, NDArray[Any]], path: Path) -> None:
    """As Parquet or CSV, by the file's ending. NaN and None become empty cells."""
    if path.suffix.lower() == ".parquet":
        _write_parquet(columns, path)
        return
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    path.write_text(as_csv([list(columns), *rows]), encoding="utf-8", newline="")


def _write_parquet(columns: Mapping[str, NDArray[Any]], path: Path) -> None:

    def typed(column: NDArray[Any]) -> NDArray[Any]:
        if column.dtype.kind not in "OU":
            return column
        if any(isinstance(value, str) for value in column):
            return np.array([value if value is None else str(value) for value in column], object)
        return column.astype(float)

    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.register("results", {name: typed(column) for name, column in columns.items()})
        try:
            database.table("results").write_parquet(str(path.resolve()))
        except duckdb.IOException as error:
            raise OSError(str(error)) from error
