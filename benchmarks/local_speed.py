"""A review with no model, in a repository of 5,000 files: python -m benchmarks.local_speed"""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import ASSAY, SyntheticRepository, clean_environment, measure, median

RUNS = 5


def main():
    with tempfile.TemporaryDirectory() as scratch:
        repository = SyntheticRepository(Path(scratch) / "repository", 5_000)
        env = clean_environment(Path(scratch) / "home")

        def review(target, code=0):
            command = (*ASSAY, "review", target, "-C", repository.folder, "--fresh")
            measure(command, env)  # The first run creates the database.
            return median((measure(command, env) for _ in range(RUNS)), code)

        small = review(repository.change(10, 20))
        large = review(repository.change(100, 20))
        refused = review(repository.change(100, 600), code=2)
    print(f"200 lines in 10 files     {small}\n2,000 lines in 100 files  {large}\n60,000 lines, refused     {refused}")
    print(f"load average {os.getloadavg()[0]:.1f}")
    met = small.seconds <= 2 and small.megabytes <= 200 and large.seconds <= 10 * small.seconds
    print("Targets met." if met else "A target was missed: 2 s, 200 MB, and linear growth.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
