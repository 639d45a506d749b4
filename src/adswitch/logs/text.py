"""Text files, and CSV with any usual separator."""

import codecs
import csv
import gzip
import io
import math
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, compress, count, islice
from pathlib import Path

import charset_normalizer
import duckdb

from adswitch.logs.engine import Columns, Engine, file_literal, literal
from adswitch.logs.header import HEADER_SEARCH, find_header, match
from adswitch.logs.table import Table

SEPARATORS = ",;\t|"
HEAD_BYTES = 1 << 20
SPARE_CELLS = 50  # that a row may have beyond the header's
BROKEN_LINES = {
    "unterminated": "a quotation mark that is not closed properly",
    "Expected Num": "far too many cells",
}
# What spreadsheets and ad platforms save in. A log has too few words to choose among more.
ENCODINGS = "utf_8 utf_16 utf_16_le utf_16_be utf_32 cp1252 cp1251 cp932 gb18030 cp949"


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    zipped: bool = False
    head: Sequence[str] = ()  # the first lines

    @classmethod
    def open(cls, path: Path, zipped: bool, encoding: str | None) -> TextFile:
        with gzip.open(path) if zipped else path.open("rb") as file:
            head = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
            if len(head) % 2 and file.read(1) == b"\0":  # the second half of a line end in UTF-16
                head += b"\0"
        if not encoding:
            fitting = charset_normalizer.from_bytes(head, threshold=math.inf, cp_isolation=ENCODINGS.split())
            if not (guess := fitting.best()):
                raise ValueError("it is not text, xlsx or Parquet; if it is text, give its --encoding")
            # A name or two can look likelier in a code page, but nothing is UTF-8 by chance.
            is_utf8 = any("utf_8" in each.could_be_from_charset for each in fitting)
            encoding = "utf-8" if is_utf8 else guess.encoding
        try:
            text = io.TextIOWrapper(io.BytesIO(head), encoding)
        except LookupError:
            raise ValueError(f"unknown --encoding {encoding!r}: give one such as utf-8 or cp1252") from None
        with _decoding(encoding):
            return cls(path, codecs.lookup(encoding).name, zipped, list(islice(text, HEADER_SEARCH)))

    def as_utf8(self, engine: Engine, skip: int = 0, ending: str = "") -> Path:
        """The file from line `skip` + 1 on as plain UTF-8, with an `ending`: itself if it is that already."""
        if self.encoding == "utf-8" and not (self.zipped or skip or ending or self.head[0][0] == "\ufeff"):
            return self.path
        copy, encoding = engine.scratch_file(), "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with (
            _decoding(self.encoding),
            (gzip.open if self.zipped else open)(self.path, "rt", encoding=encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            for _ in range(skip):
                source.readline()
            shutil.copyfileobj(source, target)
            target.write(ending)
        return copy


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise ValueError(f"it is not {encoding} text throughout: give its --encoding ({error})") from None


class Delimited(Table):
    """UTF-8 text whose first line is the header, which had `skipped` lines above it in the source."""

    def __init__(self, engine: Engine, name: str, names: Sequence[str], path: Path, mark: str, skipped: int):
        rough_rows = path.stat().st_size // (8 * len(names) + 1)
        super().__init__(engine, name, names, ["VARCHAR"] * len(names), "", rough_rows)
        self.path, self.separator, self.skipped = path, mark, skipped
        self.width, self.careful = len(names), False

    def select(self, query: str, placed: bool = False) -> Columns:
        cells = [f"c{at}" for at in range(self.width)]
        spare = [f"s{at}" for at in range(SPARE_CELLS if self.careful else 1)]
        self.relation = (
            f"SELECT *, {f'concat({chr(44).join(spare)})' if self.careful else 's0'} AS spare "
            f"FROM read_csv({file_literal(self.path)}, columns = {dict.fromkeys(cells + spare, 'VARCHAR')}, "
            f"delim = {literal(self.separator)}, quote = '\"', escape = '\"', header = true, "
            f"auto_detect = false, null_padding = true, parallel = {not self.careful}, "
            "compression = 'none', hive_partitioning = false)"
        )
        try:
            return super().select(query, placed)
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            if self.careful:
                for sign, fault in BROKEN_LINES.items():
                    if found := re.search(rf"(?s)on Line: (\d+).*{sign}", str(error)):
                        raise ValueError(f"line {int(found[1]) + self.skipped} has {fault}") from None
                raise
        # The quick way takes no mixed line ends, line breaks in cells or long rows. The careful one would
        # drop all that follows an open quotation mark, were there no empty row in quotes to trip over.
        self.path, self.careful = TextFile(self.path, "utf-8").as_utf8(self.engine, ending='\n"-"\n'), True
        breaks = f"len(string_split(concat({', '.join(cells)}), chr(10))) - 1"
        self.place += f" + sum({breaks}) OVER (ROWS UNBOUNDED PRECEDING)::BIGINT - ({breaks})"
        return self.select(query, placed)

    def lines(self, places: Collection[int]) -> dict[int, int]:
        """The queries never meet empty lines, so those are counted back in."""
        found, passed = {}, 0
        with self.path.open(encoding="utf-8", errors="replace") as file:
            filled = compress(count(self.skipped + 1), map("\n".__ne__, file))
            for place in sorted(places):
                found[place], passed = next(islice(filled, place - passed, None), place), place + 1
        return found


def tabulated(
    engine: Engine, name: str, names: Sequence[str], rows: Iterable[Iterable[str]], skip: int
) -> Delimited:
    """A table of rows that Python has read, from below a header with `skip` rows above it."""
    with (path := engine.scratch_file()).open("w", encoding="utf-8", newline="") as target:
        csv.writer(target, lineterminator="\n").writerows(chain([names], rows))
    return Delimited(engine, name, names, path, ",", skip)


def open_delimited(engine: Engine, name: str, text: TextFile) -> Table:
    rows = (_cells(line, mark) for line in text.head for mark in SEPARATORS)
    if not (header := find_header(rows, engine.options, len(SEPARATORS))).names:
        raise ValueError(f"it is empty, or has no header (read as {text.encoding})")
    if len(header.names) > 1 or any(match(header.names, engine.options).values()):
        skip, mark = divmod(header.place, len(SEPARATORS))
        table = Delimited(engine, name, header.names, text.as_utf8(engine, skip), SEPARATORS[mark], skip)
    else:  # Spaces part the columns. DuckDB would take each one of a run for a cell.
        _, skip, names = find_header((_cells(line.strip(), " ") for line in text.head), engine.options)
        with text.as_utf8(engine, skip + 1).open(encoding="utf-8") as lines:
            table = tabulated(engine, name, names, _words(lines, len(names), skip + 2), skip)
    table.encoding, table.unit = text.encoding, "line"
    return table


def _words(lines: Iterable[str], width: int, first: int) -> Iterator[list[str]]:
    for number, line in enumerate(lines, first):
        if len(words := _cells(line.strip(), " ")) > width:
            raise ValueError(
                f"its columns are parted by spaces, but line {number} has more words than the header: "
                "quote the cells that have spaces, or save it as CSV"
            )
        yield words


def _cells(line: str, separator: str) -> list[str]:
    line = line.lstrip("\ufeff")[: csv.field_size_limit()]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
