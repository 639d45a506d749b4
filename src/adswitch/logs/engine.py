"""DuckDB, kept off the network, within a memory limit, and interruptible."""

import glob
import os
import tempfile
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from adswitch.progress import Progress

type Columns = dict[str, Any]

_NAMES = count()


def literal(text: str) -> str:
    return "'" + text.replace("\0", "").replace("'", "''") + "'"


def file_literal(path: Path) -> str:
    """DuckDB takes a path for a pattern, and one that is not absolute perhaps for a URL."""
    return literal(glob.escape(str(path.absolute())))


def among(cell: str, values: Collection[str]) -> str:
    return f"coalesce({cell} IN ({', '.join(map(literal, values))}), false)" if values else "false"


def looked_up(cell: str, values: Mapping[str, int]) -> str:
    """Unlike a join, this keeps the order of the rows."""
    code = f"enum_code(try_cast({cell} AS ENUM({', '.join(map(literal, values))})))"
    return f"{list(values.values())}[{code} + 1]" if values else "NULL"


@dataclass
class Engine:
    options: Mapping[str, Any]  # of this reading
    connection: duckdb.DuckDBPyConnection
    folder: Path
    worker: ThreadPoolExecutor
    progress: Progress

    def run(self, query: str) -> Columns:
        """The result as one NumPy array per column. This thread stays free for progress and Ctrl-C."""
        job = self.worker.submit(lambda: self.connection.execute(query).fetchnumpy())
        try:
            while wait([job], timeout=0.1).not_done:
                # DuckDB gives half of its 100 to the scan, which takes nearly all the time.
                self.progress(min(max(self.connection.query_progress(), 0) / 50, 1))
        except BaseException:
            self.connection.interrupt()
            raise
        return dict(job.result())

    def new_name(self) -> str:
        return f"log{next(_NAMES)}"

    def scratch_file(self) -> Path:
        return self.folder / self.new_name()


@contextmanager
def open_engine(options: Mapping[str, Any], progress: Progress | None) -> Iterator[Engine]:
    with tempfile.TemporaryDirectory(prefix="adswitch-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": "700MB",
            "threads": min(os.process_cpu_count() or 1, 8),  # Each needs buffers within that limit.
            "temp_directory": folder,
            # In a join, these take a file for a small table, and work out each cell's time many times over.
            "disabled_optimizers": "join_order,build_side_probe_side,partial_aggregate_pushdown",
        }
        with duckdb.connect(config=config) as connection, ThreadPoolExecutor(1) as worker:
            connection.execute(f"SET TimeZone = {literal(options.get('timezone') or 'UTC')}")
            connection.execute("SET enable_progress_bar = true; SET enable_progress_bar_print = false")
            yield Engine(options, connection, Path(folder), worker, progress or (lambda share: None))
