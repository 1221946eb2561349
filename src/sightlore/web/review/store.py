"""What the app keeps beside a model: edits not yet learned, predictions and settings."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sightlore.common.errors import SightloreError

FILE, VERSION = "review.sqlite", 1
TABLES = ("facts", "edits", "removals", "predictions")


class Store:
    """Each table maps text to JSON. No connection stays open, so the folder can be renamed."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        with self._transaction() as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise SightloreError(f"{folder} is from a newer Sightlore. Upgrade Sightlore.")
            if version < VERSION:
                for table in TABLES:
                    database.execute(f"CREATE TABLE IF NOT EXISTS {table} (key PRIMARY KEY, value)")
                database.execute(f"PRAGMA user_version = {VERSION}")

    def read(self, table: str) -> dict[str, Any]:
        with self._transaction() as database:
            rows = database.execute(f"SELECT key, value FROM {table}").fetchall()
        return {json.loads(key): json.loads(value) for key, value in rows}

    def write(self, table: str, values: Mapping[str, Any]) -> None:
        rows = [(json.dumps(key), json.dumps(value)) for key, value in values.items()]
        if rows:
            with self._transaction() as database:
                database.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?)", rows)

    def remove(self, table: str, keys: Iterable[str]) -> None:
        if rows := [(json.dumps(key),) for key in keys]:
            with self._transaction() as database:
                database.executemany(f"DELETE FROM {table} WHERE key = ?", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.folder / FILE, timeout=30)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise OSError(f"Cannot use {self.folder / FILE} ({error})") from None
