"""A real PostgreSQL of the tests' own, on loopback."""

import itertools
import signal
from contextlib import suppress

import psycopg
import pytest

from tests.support.servers import Home, free_port

_INITDB_READS = (
    *(
        "lib/plpgsql.so",
        "lib/dict_snowball.so",
        "share/*.bki",
        "share/*.sample",
        "share/*.sql",
        "share/sql_features.txt",
    ),
    *("share/extension/plpgsql*", "share/timezonesets/Default", "share/tsearch_data/*.stop", "share/zoneinfo/UTC"),
)


class Postgres:
    def __init__(self):
        self._port, self._names = free_port(), itertools.count()

    def __enter__(self):
        home = self._home = Home("postgres")
        try:
            self._server, initdb = home.program("postgres"), home.program("initdb", *_INITDB_READS)
            home.hand_over()
            home.run(initdb, "-D", "data", "-U", "assay", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
            self.start()
        except BaseException:
            home.remove()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._home.remove()

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-c", "shared_buffers=16MB", "-c", "jit=off"]
        self._process = self._home.start(self._server, "-D", "data", *options, is_up=self._is_up)

    def _is_up(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self._url("postgres")):
            return True
        return False

    def stop(self):
        """At once, with no checkpoint, so that the next start recovers as after a crash."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_database(self):
        """The address of an empty database."""
        name = f"test{next(self._names)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, name):
        return f"postgresql://assay@127.0.0.1:{self._port}/{name}"


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, monkeypatch):
    """Runs a test on each database. The address is in the environment too."""
    if request.param == "sqlite":
        return None
    url = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("ASSAY_DATABASE_URL", url)
    return url
