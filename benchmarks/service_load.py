"""2,000 deliveries over 200 pull requests, 20 at a time: python -m benchmarks.service_load [--postgres]

They come in two waves, each duplicated and shuffled. Every pull request is pushed to in between, while reviews run.
"""

import os
import random
import re
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path

from benchmarks.service_setting import open_pulls, posted_twice, push, setting, take_deliveries, unreviewed
from tests.support.postgres import Postgres
from tests.support.service import SECRET, Service

PULLS, WAVE, AT_ONCE = 200, 1000, 20


def send_wave(url, deliveries):
    """Runs in a process of its own, so that the double's work is not timed with the answers."""

    def timed(delivery):
        started = time.perf_counter()
        assert delivery.send(url) == 202
        return time.perf_counter() - started

    with ThreadPoolExecutor(AT_ONCE) as threads:
        return list(threads.map(timed, deliveries))


def megabytes(service, field):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) * 1024 / 1e6


def main():
    chance, seconds, memory, loads = random.Random(1), [], {}, []
    with ExitStack() as stack:
        folder, github, flags = stack.enter_context(setting())
        if "--postgres" in sys.argv:
            os.environ["ASSAY_DATABASE_URL"] = stack.enter_context(Postgres()).new_database()
        sender = stack.enter_context(ProcessPoolExecutor(1, get_context("spawn")))
        hook = github.webhook(SECRET)
        pulls = open_pulls(github, PULLS)
        service = stack.enter_context(Service(folder / "log", *flags, debounce_seconds=2))

        def wave():
            for pull in pulls:
                push(pull)
                pull.edit(title=f"Change {len(pull.heads)}")
            distinct = take_deliveries(hook)
            deliveries = distinct + chance.choices(distinct, k=WAVE - len(distinct))
            chance.shuffle(deliveries)
            seconds.extend(sender.submit(send_wave, f"{service.url}/webhook", deliveries).result())
            loads.append(os.getloadavg()[0])

        def is_done():
            memory[PULLS - len(unreviewed(pulls))] = megabytes(service, "VmRSS")
            return not unreviewed(pulls)

        started = time.monotonic()
        wave()
        service.wait_for(lambda: any(pull.reviews for pull in pulls))
        wave()
        cuts = statistics.quantiles(seconds, n=100)
        print(f"{len(seconds):,} answers: median {cuts[49] * 1000:.0f} ms, 99th percentile {cuts[98] * 1000:.0f} ms")
        print(f"load average during the waves {loads[0]:.1f} and {loads[1]:.1f}, on {os.cpu_count()} cores")
        service.wait_for(is_done, 3600)
        took = time.monotonic() - started
        service.wait_for(lambda: f'assay_pulls{{status="reviewed"}} {PULLS}.0' in service.get("/metrics").text)
        peak, twice, failures = megabytes(service, "VmHWM"), posted_twice(pulls), service.events("review_failed")

    quarters = [memory[min(done for done in memory if done >= PULLS * part / 4)] for part in (1, 2, 3, 4)]
    print(f"{PULLS} final heads reviewed in {took:.0f} s; {len(twice)} posted twice; {len(failures)} failed runs")
    print(f"memory after each quarter: {', '.join(f'{size:.0f}' for size in quarters)} MB; peak {peak:.0f} MB")
    met = cuts[98] < 0.25 and not twice and peak < 400 and quarters[3] < 1.1 * quarters[0]
    print("Targets met." if met else "A target was missed: 250 ms, one review a head, flat memory under 400 MB.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
