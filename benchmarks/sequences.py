"""Seeded lives of a pull request, checked against a model of the truth (see tests/support/sequences).

From the project's root: python -m benchmarks.sequences [--talk] [--count 2000] [--start 0] [--jobs 2], or --replay SEED
"""

import argparse
import gc
import multiprocessing
import tempfile
import time
import traceback
from collections import Counter
from functools import partial
from pathlib import Path

from tests.support.sequences.properties import Problem
from tests.support.sequences.sequence import Outcome, run_seed
from tests.support.sequences.talk_sequence import TalkWorld

_SEEDS_PER_PROCESS = 200


def run(seed: int, *, talk: bool, verbose: bool = False) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        try:
            return run_seed(seed, Path(folder), verbose=verbose, kind=TalkWorld if talk else None)
        except Exception:
            return Outcome(seed, problems=[Problem("the test or a double failed", traceback.format_exc())])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--replay", type=int, metavar="SEED", help="run one seed, with all that is printed and posted")
    parser.add_argument("--talk", action="store_true", help="comments and commands, with faults around each write")
    arguments = parser.parse_args()
    if arguments.replay is not None:
        print(outcome := run(arguments.replay, talk=arguments.talk, verbose=True))
        return int(bool(outcome.problems))

    gc.set_threshold(100_000)  # As the command line does.
    counts: Counter[tuple[str, str]] = Counter()
    failed, started = 0, time.monotonic()
    with multiprocessing.Pool(arguments.jobs, maxtasksperchild=_SEEDS_PER_PROCESS) as pool:
        seeds = range(arguments.start, arguments.start + arguments.count)
        for outcome in pool.imap(partial(run, talk=arguments.talk), seeds):
            counts.update(outcome.counts)
            counts.update(("broken", problem.kind) for problem in outcome.problems)
            if outcome.problems:
                failed += 1
                print(outcome, flush=True)
    print(f"\n{arguments.count} sequences in {time.monotonic() - started:.0f} s; {failed} broke a property.")
    for group in sorted({group for group, _ in counts}):
        print(f"\n{group.capitalize()}:")
        for (_, name), count in (entry for entry in counts.most_common() if entry[0][0] == group):
            print(f"  {count:6} {name}")
    return int(failed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
