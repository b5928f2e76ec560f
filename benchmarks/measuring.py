"""Timing whole processes, and a synthetic repository to run them on."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ASSAY = (sys.executable, "-m", "assay")
_KEPT_VARIABLES = ("PATH", "LANG", "TMPDIR")


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory of the largest process."""
    code: int = 0

    def __str__(self):
        return f"{self.seconds:6.2f} s  {self.megabytes:5.0f} MB"


def clean_environment(home, **more):
    """No keys, tokens or settings of whoever runs the benchmark."""
    kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    return {**kept, "HOME": str(home), "ASSAY_HOME": str(home), **more}


def measure(command, env, cwd=None, output=subprocess.DEVNULL):
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=env, cwd=cwd, stdout=output, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measured(time.perf_counter() - started, peak / 1e6, process.returncode)


def median(runs, code=0):
    runs = list(runs)
    if any(run.code != code for run in runs):
        sys.exit(f"Expected exit code {code}, got {[run.code for run in runs]}")
    return Measured(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), code)


class SyntheticRepository:
    """Python modules of about 60 lines that call one another, a hundred to a package."""

    def __init__(self, folder, files):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        for number in range(files):
            self._path(number).parent.mkdir(exist_ok=True)
            self._path(number).write_text(self._module(number))
        self._commit()

    def git(self, *arguments):
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0")
        command = ("git", *identity, *arguments)
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def change(self, files, lines_each):
        """Commit a change on a branch of its own, and return its range."""
        branch = f"change-{files}-{lines_each}"
        self.git("checkout", "-q", "-b", branch, "main")
        for number in range(files):
            added = "".join(f"    total += {step} * limit\n" for step in range(lines_each))
            self._path(number).write_text(self._module(number).replace("    total = 0\n", f"    total = 0\n{added}", 1))
        self._commit()
        return f"main..{branch}"

    def _commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")

    def _path(self, number):
        return self.folder / f"package{number // 100}" / f"module{number}.py"

    def _module(self, number):
        other = max(number - 1, 0)
        header = f"from package{other // 100}.module{other} import step_{other}_0\n" if number else ""
        function = (
            "\n\ndef step_{number}_{index}(items, limit):\n    total = 0\n    for item in items:\n"
            "        if item > limit:\n            total += step_{other}_0([item], limit + 1)\n    return total\n"
        )
        return header + "".join(function.format(number=number, index=index, other=other) for index in range(8))
