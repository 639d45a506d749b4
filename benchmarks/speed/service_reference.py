"""The least that a durable service can do in FastAPI: commit one SQLite row for each request."""

import sqlite3
import time

from fastapi import FastAPI


def create_app():
    database = sqlite3.connect("reference.db")
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "CREATE TABLE decisions (id INTEGER PRIMARY KEY, arm TEXT, time REAL)"
    )
    app = FastAPI()

    # On the event loop itself, so that it pays for no thread and no lock.
    @app.post("/decisions")
    async def decide():
        with database:
            row = database.execute("INSERT INTO decisions VALUES (NULL, 'A', ?)", (time.time(),)).lastrowid
        return {"id": row, "arm": "A"}

    return app
