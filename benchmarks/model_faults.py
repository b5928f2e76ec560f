"""Seeded runs of `assay review` against a model server with bursts of 429 and 529, stalls and cut-off streams.

From the project's root: python -m benchmarks.model_faults [--runs 200] [--first 0] [--jobs 4]
"""

import argparse
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support.model_faults import Outcome, run_seed


def run_in_new_folder(seed: int) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        return run_seed(seed, Path(folder))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=4, help="runs at once; they spend most of their time waiting")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.runs)
    faults: Counter[str] = Counter()
    finished = failed = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for seed, outcome in zip(seeds, pool.map(run_in_new_folder, seeds), strict=True):
            faults += outcome.faults
            finished, failed = finished + outcome.finished, failed + bool(outcome.problems)
            print(f"seed {seed}: {outcome.model}; {dict(outcome.faults)}; {outcome.problems or 'ok'}", flush=True)
    print(f"\n{len(seeds)} runs, {finished} finished replies, {failed} runs with a problem. Requests with each fault:")
    for name, count in faults.most_common():
        print(f"  {count:5} {name}")
    return int(failed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
