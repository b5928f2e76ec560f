"""Real model servers on loopback, and a review against one. The model is the GGUF file in SMALL_MODEL."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.request import ProxyHandler, build_opener

import pytest

BEFORE = "def mean(values):\n    return sum(values) / len(values)\n"
AFTER = "def mean(values):\n    return sum(values) / (len(values) - 1)\n"
THREADS = os.environ.get("MODEL_THREADS", "1")


def needs_model(target):
    return pytest.mark.skipif(not os.environ.get("SMALL_MODEL"), reason=f"run `make {target} MODEL=FILE.gguf`")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, health, env=None):
    """Runs the server from when the address `health` answers."""
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            _wait_until_healthy(server, health)
            yield
        finally:
            server.terminate()  # Not killed at once, so that it stops its own children.
            try:
                server.wait(20)
            finally:
                server.kill()


def _wait_until_healthy(server, address):
    deadline = time.monotonic() + 180
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return build_opener(ProxyHandler({})).open(address, timeout=5).close()
        except OSError:
            time.sleep(0.2)
    return pytest.fail(f"{server.args[0]} did not start. Is SMALL_MODEL a GGUF file?")


def review_with(assay, repo, commits, *flags):
    """The JSON of a review that ended cleanly, approved nothing unread and shows no invented location."""
    result = assay("review", "..".join(commits), "-C", repo.path, *flags, "--format", "json")
    assert "Traceback" not in result.err
    document = result.json
    is_complete = document["coverage"]["status"] == "complete"
    assert result.code == (0 if is_complete else 3)
    assert is_complete or document["verdict"] != "approve"
    lines = len((repo.path / "stats.py").read_text().splitlines())
    for finding in document["findings"]:
        if finding["disposition"] == "shown" and finding["path"]:
            assert finding["path"] == "stats.py" and (finding["end_line"] or 0) <= lines
    return document
