"""Copy a whole database, from either kind to either kind, while it serves."""

import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from adswitch.service.ledger.database import VERSION_TABLE, Database

ROWS_AT_A_TIME = 4096


def _copy(source: Database, target: Database) -> int:
    """One consistent view goes in as one transaction. Returns the number of experiments."""
    with source.read() as reading, target.write() as writing:
        writing.lock_administration()
        for transaction in (reading, writing):
            transaction.take_time()
        if writing.run("SELECT 1 FROM adswitch_server"):
            raise ValueError(f"{target.name} is in use already: restore into a new, empty database")
        for name, table in source.tables.items():
            if name != VERSION_TABLE:
                at_a_time = 1 if name == "adswitch_policies" else ROWS_AT_A_TIME  # One may be megabytes.
                rows = reading.connection.execute(sa.select(table).execution_options(yield_per=at_a_time))
                for part in rows.partitions():
                    writing.insert(name, [tuple(row) for row in part])
        return len(writing.run("SELECT id FROM adswitch_experiments"))


def back_up(location: str, file: Path) -> int:
    """Write a SQLite file, which appears only when it is whole. The source is not migrated."""
    if file.exists():
        raise ValueError(f"{file} exists already: give the backup a new name")
    with (
        closing(Database(location, create=False, revision=None)) as source,
        tempfile.TemporaryDirectory(prefix=f".{file.name}.", dir=file.parent) as folder,
    ):
        draft = Path(folder) / file.name
        with closing(Database(str(draft), revision=source.revision)) as target:
            count = _copy(source, target)
        draft.rename(file)
    return count


def restore(file: Path, location: str) -> int:
    """The backup stays as it is: a copy of it is migrated, in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="adswitch-") as folder:
        for part in (file, file.with_name(file.name + "-wal")):
            if part.exists():
                shutil.copyfile(part, Path(folder) / part.name)
        with (
            closing(Database(str(Path(folder) / file.name), create=False)) as source,
            closing(Database(location)) as target,
        ):
            return _copy(source, target)
