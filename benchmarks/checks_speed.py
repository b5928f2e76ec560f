"""The embedded checks alone, and masking: python -m benchmarks.checks_speed"""

import os
import statistics
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

from assay.change.git import Git
from assay.change.reader import read_change
from assay.change.revisions import open_local
from assay.change.secrets import mask
from assay.checks.run import available_checks, run_checks
from assay.context import symbols
from assay.settings.schema import Settings
from benchmarks.measuring import SyntheticRepository


def check_seconds(repository, target):
    symbols.parse.cache_clear()
    symbols.syntax_tree.cache_clear()
    with open_local(Git(repository.folder), target) as revisions:
        change = read_change(revisions)
        started = time.perf_counter()
        if gaps := run_checks(change, Settings()).gaps:
            sys.exit("\n".join(gaps))
        return time.perf_counter() - started


def masking_speed():
    """Megabytes a second, on Python's own library."""
    texts = [path.read_text("utf-8") for path in Path(sysconfig.get_path("stdlib")).glob("*.py")]
    started = time.process_time()
    size = sum(len(mask(text)) for text in texts)
    return size / 1e6 / (time.process_time() - started)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        repository = SyntheticRepository(Path(scratch) / "repository", 5_000)
        targets = repository.change(10, 20), repository.change(100, 20)
        small, large = (statistics.median(check_seconds(repository, target) for _ in range(5)) for target in targets)
    print("Checks:", ", ".join(check.name for check in available_checks() if check.available))
    print(f"200 lines in 10 files     {small:.2f} s\n2,000 lines in 100 files  {large:.2f} s")
    print(f"masking {masking_speed():.0f} MB/s\nload average {os.getloadavg()[0]:.1f}")
    met = small <= 0.6 and large <= 10 * small
    print("Targets met." if met else "A target was missed: 0.6 s, and linear growth.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
