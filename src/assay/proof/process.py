"""Running one command under limits on its time, output, memory and processes."""

import mmap
import os
import select
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from assay.change.git import decode
from assay.processes import start_tree, stop_tree
from assay.settings.proof import SandboxSettings

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 2


class ProcessResult(NamedTuple):
    exit_code: int
    output: str
    stopped: str | None = None
    """The limit that it went past, if any."""


def run_limited(argv: Sequence[str], folder: Path, env: Mapping[str, str], limits: SandboxSettings) -> ProcessResult:
    output = bytearray()
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with start_tree(argv, cwd=folder, env=env, **streams) as process:
        try:
            stopped = _watch(process, output, limits)
        finally:
            # The grace lets a container's client pass SIGTERM on. Killing bubblewrap ends all that it holds.
            stop_tree(process, _GRACE_SECONDS)
    return ProcessResult(process.returncode, decode(bytes(output[: limits.output_kb * 1024])), stopped)


def _watch(process: "subprocess.Popen[bytes]", output: bytearray, limits: SandboxSettings) -> str | None:
    assert process.stdout
    started = measured = time.monotonic()
    pipes = [process.stdout.fileno()]
    while True:
        exited = process.poll() is not None
        if select.select(pipes, [], [], 0 if exited else _POLL_SECONDS if pipes else 0.005)[0]:
            chunk = os.read(pipes[0], 65_536)
            output += chunk
            pipes = pipes if chunk else []
        elif exited:
            return None
        now = time.monotonic()
        if len(output) > limits.output_kb * 1024:
            return f"it printed more than {limits.output_kb} kB"
        if now - started > limits.timeout:
            return f"it ran for more than {limits.timeout:g} s"
        if now - measured > _POLL_SECONDS:
            measured = now
            if exceeded := _exceeded_limit(process.pid, limits):
                return exceeded


def _exceeded_limit(root: int, limits: SandboxSettings) -> str | None:
    """The kernel limits only each single process's memory, and lets root start any number, so the totals are polled."""
    children: dict[int, list[int]] = defaultdict(list)
    usage = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError, IndexError):  # It has just ended.
            fields = stat.read_bytes().rpartition(b")")[2].split()
            pid = int(stat.parent.name)
            usage[pid] = int(fields[17]), int(fields[21])
            children[int(fields[1])].append(pid)
    descendants = list(children[root])
    for pid in descendants:
        descendants += children.pop(pid, [])
    if sum(usage[pid][0] for pid in descendants) > limits.processes:
        return f"it started more than {limits.processes} processes"
    if sum(usage[pid][1] for pid in descendants) * mmap.PAGESIZE > limits.memory_mb * 2**20:
        return f"it used more than {limits.memory_mb} MB of memory"
    return None
