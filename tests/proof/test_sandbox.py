"""Containment, as root and as an ordinary user."""

import codecs
import multiprocessing
import os
import socket
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from assay.proof.sandbox import Launch, diagnose, open_sandbox
from assay.settings.proof import SandboxSettings
from assay.settings.schema import Settings
from tests.support.proving import put_on_path
from tests.support.servers import Home

NOBODY = 65534


def _become(user):
    if os.getuid() != user:
        codecs.lookup("utf-8-sig")  # Loaded on first use, from a Python that this user may be unable to read.
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)


def _run(launch, limits):
    with tempfile.TemporaryDirectory() as private:
        tree = Path(private, "tree")
        tree.mkdir(mode=0o700)
        (tree / "file").write_text("original")
        return open_sandbox(limits).run(tree, launch), (tree / "file").read_text()


@pytest.fixture(params=["root", "ordinary"])
def contained(request, monkeypatch):
    if request.param == "root" and os.getuid():
        pytest.skip("needs root")
    home = Home("bwrap")
    request.addfinalizer(home.remove)
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(home.program("bwrap").parent)]))
    home.hand_over()
    monkeypatch.setenv("SOME_TOKEN", "credential-of-the-user")
    user = 0 if request.param == "root" else os.getuid() or NOBODY

    def run(command, mounts=(), **limits):
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _become, (user,)) as pool:
            finished, file = pool.submit(_run, Launch(command, mounts=mounts), SandboxSettings(**limits)).result()
        assert file == "original"
        return finished

    return run


@pytest.fixture
def outside():
    """A folder that anyone may read and write, so that only the sandbox can be in the way."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "canary").write_text("tweet")
        (folder / "canary").chmod(0o666)
        yield folder


def test_the_tree_is_a_writable_copy(contained):
    assert contained("echo changed >> file && cat file") == (0, "originalchanged\n", None)


def test_files_and_variables_outside_cannot_be_read(contained, outside):
    finished = contained(f"env; cat {outside}/canary")
    assert "No such file" in finished.output
    assert "credential-of-the-user" not in finished.output


def test_nothing_outside_can_be_written(contained, outside):
    assert contained(f"mkdir -p {outside} && echo x > {outside}/new").exit_code == 0
    lent = contained(f"cat {outside}/canary; echo x > {outside}/canary", mounts=(outside,))
    assert "tweet" in lent.output and "Read-only" in lent.output
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"canary": "tweet"}


def test_a_loopback_server_cannot_be_reached(contained):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = f"bash -c 'echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}'"
        assert "refused" in contained(command).output
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
        assert subprocess.run(command, shell=True).returncode == 0


def test_endless_output_is_stopped(contained):
    finished = contained("yes", output_kb=16)
    assert (finished.stopped, len(finished.output)) == ("it printed more than 16 kB", 16 * 1024)


def test_a_run_that_never_stops_is_ended_with_its_children(contained):
    marker = f"600.{os.getpid()}"
    finished = contained(f"trap '' TERM; setsid sleep {marker} & exec sleep {marker} >&- 2>&-", timeout=2)
    assert finished.stopped == "it ran for more than 2 s"
    assert subprocess.run(["grep", "-qs", f"[6]{marker[1:]}", *Path("/proc").glob("[0-9]*/cmdline")]).returncode


def test_processes_are_limited(contained):
    finished = contained("for n in $(seq 60); do sleep 30 & done; wait", processes=20)
    assert "fork" in finished.output or "processes" in (finished.stopped or "")


def test_memory_is_limited_for_one_process_and_for_all(contained):
    assert "memory exhausted" in contained("dd if=/dev/zero of=/dev/null bs=200M count=1", memory_mb=64).output
    many = contained("for n in 1 2 3 4; do dd if=/dev/zero bs=40M count=1 | sleep 30 & done; wait", memory_mb=64)
    assert many.stopped == "it used more than 64 MB of memory"


def test_disk_is_limited(contained):
    finished = contained("for n in 1 2 3; do head -c 900K /dev/zero > $n; done; touch /new /dev/new", disk_mb=1)
    assert (finished.output.count("No space left"), finished.output.count("Read-only")) == (2, 2)


def test_diagnosis_names_the_fix(monkeypatch):
    put_on_path(monkeypatch, "bwrap")
    assert diagnose(Settings())[0]
    monkeypatch.setenv("PATH", "")
    works, text = diagnose(Settings())
    assert not works and "sandbox.wrapper" in text
    assert not diagnose(Settings(sandbox=SandboxSettings(wrapper="no-such-program")))[0]
