"""The least that a durable service can do in FastAPI: commit one SQLite row for each request."""

import os
import sqlite3
import time

from fastapi import FastAPI

database = sqlite3.connect(os.environ["REFERENCE_DATABASE"], check_same_thread=False)
database.executescript(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
    "CREATE TABLE decisions (id INTEGER PRIMARY KEY, arm TEXT, time REAL)"
)
app = FastAPI()


# On the event loop itself, which is faster than from FastAPI's thread pool.
@app.post("/decisions")
async def decide():
    with database:
        row = database.execute("INSERT INTO decisions VALUES (NULL, 'A', ?)", (time.time(),)).lastrowid
    return {"id": row, "arm": "A"}
