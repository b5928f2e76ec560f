"""The database, tuned for a process with many threads."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext

from sqlalchemy import Connection

from assay.store.database import Database


class ServiceDatabase(Database):
    """SQLite makes a waiting writer sleep for longer and longer, so threads queue on a lock instead."""

    def __init__(self, url: str | None) -> None:
        self._turn: AbstractContextManager[object] = nullcontext()
        super().__init__(url)
        if self.engine.dialect.name == "sqlite":
            self._turn = threading.RLock()
            with closing(self.engine.raw_connection()) as connection:
                connection.cursor().execute("PRAGMA journal_mode=WAL")  # A write then needs one flush, not three.

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._turn, super().transaction() as connection:
            yield connection
