"""The database, as a busy process uses it."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext

from sqlalchemy import Connection

from assay.store.database import Database


class ServiceDatabase(Database):
    """SQLite makes a waiting writer sleep and try again, ever more seldom. Here threads take turns instead."""

    def __init__(self, url: str | None) -> None:
        self._turn = threading.RLock()
        super().__init__(url)
        if self._is_sqlite:
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA journal_mode=WAL")  # One flush to disk for a write, not three.

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._turn if self._is_sqlite else nullcontext(), super().transaction() as connection:
            yield connection

    @property
    def _is_sqlite(self) -> bool:
        return self.engine.dialect.name == "sqlite"
