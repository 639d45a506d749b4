"""Transactions on SQLite or PostgreSQL. All that differs between the two is in this file."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from adswitch.extras import needs_extra
from adswitch.service.refusal import Refusal

PREFIX = "adswitch_"
VERSION_TABLE = PREFIX + "version"
SQLITE_SESSION = (
    "PRAGMA busy_timeout = 5000",
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = FULL",
    "PRAGMA fullfsync = ON",  # macOS flushes the drive's cache only when asked.
    "PRAGMA cache_size = -8000",
    "PRAGMA temp_store = MEMORY",  # There may be no folder to write temporary files in.
    "PRAGMA journal_size_limit = 67108864",
)
POSTGRES_SETTINGS = {
    "synchronous_commit": "coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on')",
    "lock_timeout": "'5s'",
    # A server that hangs must not keep the others out of an experiment.
    "idle_in_transaction_session_timeout": "'30s'",
    # Every query has an index. A scan planned while a table was small would be kept as the table grows.
    **dict.fromkeys(("enable_seqscan", "enable_bitmapscan", "jit"), "'off'"),
}
POSTGRES_TIMEOUTS = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
ADMINISTRATION_LOCK = 0x6164737769746368  # "adswitch"
type Row = tuple[Any, ...]
type Names = tuple[str, ...]


class Transaction:
    """Runs SQL with `?` for each value. This class speaks SQLite."""

    # BEGIN IMMEDIATE has locked the whole file, so rows need no locks.
    FOR_UPDATE = ""
    IN_LIST = "IN (SELECT value FROM json_each(?))"

    def __init__(self, connection: sa.Connection, tables: dict[str, sa.Table]) -> None:
        self.connection = connection
        self.tables = tables
        # The driver's own cursor: statements are short and many, and SQLAlchemy's would double their cost.
        self._cursor = connection.connection.cursor()

    def run(self, sql: str, *values: object) -> list[Row]:
        self._cursor.execute(sql, values)
        return list(self._cursor.fetchall()) if self._cursor.description else []

    def find(self, selection: str, keys: Collection[int]) -> list[Row]:
        """SELECT `selection`, which ends with the column that must hold one of the keys."""
        return self.run(f"SELECT {selection} {self.IN_LIST}", self.listed(sorted(keys))) if keys else []

    def listed(self, values: Collection[int] | Collection[str]) -> str:
        """The value for the `?` in IN_LIST."""
        return json.dumps(list(values))

    def insert(self, table: str, rows: Sequence[Row], on_conflict: str = "", columns: Names = ()) -> None:
        """The rows hold the named `columns`, or else all."""
        # Many rows a statement, since each statement gives up the interpreter and must wait to get it back.
        # Only a few lengths occur, so their prepared forms stay cached.
        done = 0
        while done < len(rows):
            count = min(256, 1 << (len(rows) - done).bit_length() - 1)
            sql = _insert_values(
                table, columns or tuple(self.tables[table].columns.keys()), count, on_conflict
            )
            self._cursor.execute(sql, list(chain.from_iterable(rows[done : done + count])))
            done += count

    def begin(self, writing: bool) -> None:
        self.run("BEGIN IMMEDIATE" if writing else "BEGIN")

    def take_time(self) -> None:
        """Let this transaction pause for as long as it needs."""

    def lock_administration(self) -> None:
        """Wait for any other server that is changing the schema, the keys or the list of experiments."""


@lru_cache(maxsize=256)
def _insert_values(table: str, columns: Names, count: int, on_conflict: str) -> str:
    row = f"({','.join('?' * len(columns))})"
    return f"INSERT INTO {table} ({','.join(columns)}) VALUES {','.join([row] * count)} {on_conflict}"


class PostgresTransaction(Transaction):
    FOR_UPDATE = "FOR UPDATE"
    IN_LIST = "= ANY(?)"

    def run(self, sql: str, *values: object) -> list[Row]:
        return super().run(sql.replace("?", "%s"), *values)

    def listed(self, values: Collection[int] | Collection[str]) -> str:
        return "{" + json.dumps(list(values))[1:-1] + "}"

    def insert(self, table: str, rows: Sequence[Row], on_conflict: str = "", columns: Names = ()) -> None:
        if not rows:
            return
        dialect, known = self.connection.dialect, self.tables[table].columns
        columns = columns or tuple(known.keys())
        arrays = ", ".join(f"?::{known[name].type.compile(dialect)}[]" for name in columns)
        values = [
            list(column) if isinstance(column[0], str | bytes) else self.listed(column)
            for column in zip(*rows, strict=True)
        ]
        self.run(
            f"INSERT INTO {table} ({','.join(columns)}) SELECT * FROM unnest({arrays}) {on_conflict}", *values
        )

    def begin(self, writing: bool) -> None:
        if not writing:
            self.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        if self.connection.info["pooled"]:
            self.run(_postgres_settings(local=True))

    def take_time(self) -> None:
        self.run("SET LOCAL idle_in_transaction_session_timeout = 0")

    def lock_administration(self) -> None:
        self.run("SET LOCAL lock_timeout = '60s'")
        self.run("SELECT pg_advisory_xact_lock(?)", ADMINISTRATION_LOCK)


def _postgres_settings(local: bool) -> str:
    return "SELECT " + ", ".join(
        f"set_config('{name}', {value}, {local})" for name, value in POSTGRES_SETTINGS.items()
    )


def _start_postgres(connection: Any, record: Any) -> None:
    # A pooler such as PgBouncer makes up the process id, and may give each transaction another session.
    [(process,)] = connection.execute("SELECT pg_backend_pid()")
    record.info["pooled"] = process != connection.info.backend_pid
    if record.info["pooled"]:
        connection.prepare_threshold = None
    else:
        connection.execute(_postgres_settings(local=False))
    connection.commit()


def _start_sqlite(connection: Any, _: object) -> None:
    for statement in SQLITE_SESSION:
        connection.execute(statement).close()


class Database:
    """A database, given by a SQLAlchemy URL or the path of a SQLite file.

    Args:
        create: Whether it may be new.
        revision: The schema to bring it to. None leaves it as it is.
    """

    def __init__(self, location: str, *, create: bool = True, revision: str | None = "head") -> None:
        url = _url(location)
        self.name = url.render_as_string(hide_password=True).partition("?")[0]
        self.tables: dict[str, sa.Table] = {}
        self._kind = Transaction if url.get_backend_name() == "sqlite" else PostgresTransaction
        if self._kind is Transaction:
            path = Path(url.database or "")
            if not path.exists():
                if not create:
                    raise ValueError(f"there is no database at {path}")
                path.touch(mode=0o600)
            self._engine = sa.create_engine(url, connect_args={"isolation_level": None})
        else:
            query = POSTGRES_TIMEOUTS | dict(url.query) | {"client_encoding": "utf8"}
            with needs_extra("postgres"):
                self._engine = sa.create_engine(
                    url.set(drivername="postgresql+psycopg", query=query),
                    pool_pre_ping=True,
                    isolation_level="READ COMMITTED",
                )
        sa.event.listen(
            self._engine, "connect", _start_sqlite if self._kind is Transaction else _start_postgres
        )
        self._migrate(create, revision)

    def _migrate(self, create: bool, revision: str | None) -> None:
        with self.write() as transaction:
            transaction.lock_administration()
            transaction.take_time()
            if not (create or sa.inspect(transaction.connection).has_table(VERSION_TABLE)):
                raise ValueError(f"{self.name} is no adswitch database")
            config = Config(attributes={"connection": transaction.connection})
            config.set_main_option("script_location", "adswitch.service.ledger:migrations")
            try:
                if revision:
                    command.upgrade(config, revision)
            except CommandError as error:
                raise ValueError(f"{self.name} was written by a newer adswitch ({error})") from error
            [(self.revision,)] = transaction.run(f"SELECT version_num FROM {VERSION_TABLE}")
            schema = sa.MetaData()
            schema.reflect(transaction.connection, only=lambda name, _: name.startswith(PREFIX))
            self.tables.update(schema.tables)

    def write(self) -> AbstractContextManager[Transaction]:
        """A transaction that is on disk when the block ends."""
        return self._transaction(writing=True)

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent view that holds up no writer."""
        return self._transaction(writing=False)

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                transaction = self._kind(connection, self.tables)
                try:
                    transaction.begin(writing)
                    yield transaction
                except self._engine.dialect.loaded_dbapi.Error:
                    connection.invalidate()
                    raise
        except (sa.exc.SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error) as error:
            raise Unavailable(self.name, getattr(error, "orig", error)) from error

    def close(self) -> None:
        self._engine.dispose()


class Unavailable(Refusal):
    def __init__(self, database: str, cause: object) -> None:
        super().__init__(503, f"cannot use {database}: {' '.join(str(cause).split())}")
        self.cause = cause


def _url(location: str) -> sa.URL:
    """What is not understood may hold a password, so it is never repeated."""
    unclear = ValueError(
        "the database should be a file, or look like postgresql://user:password@host/name, "
        "with any @ or / in the password written as %40 or %2F"
    )
    try:
        url = sa.make_url(location) if "://" in location else sa.URL.create("sqlite", database=location)
    except sa.exc.ArgumentError, ValueError:
        raise unclear from None
    if "://" not in location and re.search(r"(?i)(^|[\s;])\w+\s*=|^\W*\w[\w+]+:|:.*@", location):
        raise unclear
    if url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}":
        raise unclear
    if url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise ValueError(f"the database must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise ValueError("a SQLite database needs a file, as in sqlite:///adswitch.db")
    return url
