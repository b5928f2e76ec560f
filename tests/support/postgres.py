"""A real PostgreSQL of the tests' own, on loopback."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg
import pytest

from tests.support.programs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        self._programs = Path(program("postgres")).resolve().parent
        # Not under pytest's folder, which only its owner may enter.
        self._folder = Path(tempfile.mkdtemp(prefix="assay-postgres-"))
        self._as_user = {"cwd": self._folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(self._folder, "nobody")
            self._as_user["user"] = "nobody"
        self._port, self._names, self._process = free_port(), itertools.count(), None

    def __enter__(self):
        command = [self._programs / "initdb", "-D", "data", "-U", "assay", "-A", "trust", "-E", "UTF8", "--locale=C"]
        done = subprocess.run([*command, "--no-sync"], capture_output=True, text=True, **self._as_user)
        assert done.returncode == 0, done.stderr
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = ["-h", "127.0.0.1", "-p", str(self._port), "-k", "", "-c", "shared_buffers=16MB"]
        log = self._folder / "log"
        with log.open("a") as output:
            command = [self._programs / "postgres", "-D", "data", *options]
            self._process = subprocess.Popen(command, stdout=output, stderr=output, **self._as_user)
        deadline = time.monotonic() + 120
        while True:
            try:
                return psycopg.connect(self._url("postgres")).close()
            except psycopg.OperationalError:
                assert self._process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.05)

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
