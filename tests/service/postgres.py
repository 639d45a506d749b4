"""A throw-away PostgreSQL cluster on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def programs():
    """The folder with PostgreSQL's server programs, or None."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Cluster:
    def __init__(self):
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = Path(tempfile.mkdtemp(prefix="adswitch-postgres-"))
        self.port, self.numbers = free_port(), itertools.count()
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--auth=trust", "--username=postgres", "--no-sync", "--encoding=UTF8", "--no-locale"
        )
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port={self.port}\nlisten_addresses='127.0.0.1'\nunix_socket_directories=''\n")
        self.start()

    def _run(self, program, *words, check=True):
        command = [programs() / program, "-D", self.folder / "data", *words]
        subprocess.run(
            command, user=self.user, group=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL
        )

    def start(self):
        self._run("pg_ctl", "start", "--log", self.folder / "log")

    def crash(self, check=True):
        """No checkpoint is written, so the next start recovers from the log."""
        self._run("pg_ctl", "stop", "--mode=immediate", check=check)

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def new_database(self):
        """The URL of an empty schema, which is far quicker to make and remove than a database."""
        name, url = f"test{next(self.numbers)}", f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"{url}?options=-csearch_path%3D{name}"

    def new_real_database(self, encoding="UTF8"):
        name = f"test{next(self.numbers)}"
        with psycopg.connect(
            f"postgresql://postgres@127.0.0.1:{self.port}/postgres", autocommit=True
        ) as connection:
            connection.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
        return name

    def close(self):
        self.crash(check=False)
        shutil.rmtree(self.folder)
