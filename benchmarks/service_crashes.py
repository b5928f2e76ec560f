"""Three workers on PostgreSQL under kill -9, a database crash and an upgrade: python -m benchmarks.service_crashes

Polling is off, so nothing but the service's own recovery can bring back a delivery that it accepted.
"""

import itertools
import os
import random
import shutil
import sys
import threading
import time
from contextlib import ExitStack, suppress
from http.client import HTTPException
from pathlib import Path

import psycopg

import assay
from benchmarks.service_setting import open_pulls, posted_twice, push, setting, take_deliveries, unreviewed
from tests.support.postgres import Postgres
from tests.support.servers import wait_for
from tests.support.service import SECRET, Service

PULLS, KILLS = 40, 20
SETTINGS = {"debounce_seconds": 1, "backoff_seconds": 2, "worker_timeout": 6, "max_reviews": 4}


class Cluster:
    def __init__(self, stack, folder, flags, database_url):
        self._stack, self._folder, self._flags, self._url = stack, folder, flags, database_url
        self._numbers, self.started, self.workers = itertools.count(), [], {}

    def start(self, machine, **env):
        env |= {"ASSAY_HOME": str(self._folder / f"machine{machine}"), "ASSAY_DATABASE_URL": self._url}
        worker = Service(self._folder / f"{next(self._numbers)}.log", *self._flags, env=env, **SETTINGS)
        self.workers[machine] = self._stack.enter_context(worker)
        self.started.append(worker)

    def listening(self):
        for worker in self.workers.values():
            assert worker.process.poll() is None, f"A worker ended by itself: {worker.log.read_text()}"
        return [worker for worker in self.workers.values() if worker.events("listening")]

    def deliver(self, deliveries):
        """As a load balancer would: to any worker, and again until one accepts it."""

        def accepted(delivery):
            for worker in self.listening():
                with suppress(OSError, HTTPException):
                    if delivery.send(f"{worker.url}/webhook") == 202:
                        return True
            return False

        for delivery in deliveries:
            wait_for(lambda delivery=delivery: accepted(delivery))

    def count(self, query):
        with psycopg.connect(self._url) as connection:
            return connection.execute(f"SELECT count(*) FROM {query}").fetchone()[0]

    def jobs(self, status):
        return self.count(f"dbos.workflow_status WHERE name = 'review' AND status = '{status}'")

    def events(self, name):
        return [event for worker in self.started for event in worker.events(name)]

    def is_idle(self):
        return not self.count("pull_states WHERE status <> 'reviewed'") and not self.count("hints WHERE NOT handled")


def kill_after_next_post(github, cluster):
    """The worst moment: the forge has the review, and its sender never hears so."""
    killed = threading.Event()

    def kill():
        for worker in cluster.workers.values():
            worker.kill()
        killed.set()

    github.after("POST", "/reviews$", kill)
    assert killed.wait(600)


def next_release(folder):
    """A copy of Assay with another version, and other source for a job. DBOS would strand jobs over either."""
    package = shutil.copytree(Path(assay.__file__).parent, folder / "next" / "assay")
    edits = {"__init__.py": (assay.__version__, "99.0.0"), "service/worker.py": ("work.review(", "work.review (")}
    for name, (old, new) in edits.items():
        source = (package / name).read_text()
        assert old in source
        (package / name).write_text(source.replace(old, new))
    return str(package.parent)


def report(what, cluster, pulls):
    with suppress(AssertionError):
        wait_for(lambda: not unreviewed(pulls) and cluster.is_idle(), 900)
    lost, stuck, twice = unreviewed(pulls), cluster.count("pull_states WHERE status <> 'reviewed'"), posted_twice(pulls)
    posted = sum(len(pull.reviews) for pull in pulls)
    print(f"{what}: {len(lost)} lost, {stuck} stuck, {len(twice)} posted twice, of {posted} reviews so far", flush=True)
    return not (lost or stuck or twice)


def main():
    chance, loads = random.Random(1), []
    with ExitStack() as stack:
        folder, github, flags = stack.enter_context(setting(latency=1))
        postgres = stack.enter_context(Postgres())
        cluster, hook = Cluster(stack, folder, flags, postgres.new_database()), github.webhook(SECRET)
        for machine in range(3):
            cluster.start(machine)
        pulls = open_pulls(github, PULLS)
        for kill in range(1, KILLS + 1):
            for pull in chance.sample(pulls, 3):
                push(pull)
            cluster.deliver(take_deliveries(hook))
            wait_for(lambda: len(cluster.listening()) == len(cluster.workers))
            time.sleep(chance.uniform(0, 5))
            if kill == KILLS // 2:
                postgres.stop()
                time.sleep(8)  # Longer than `worker_timeout`.
                postgres.start()
            machine = chance.choice(list(cluster.workers))
            cluster.workers.pop(machine).kill()
            if kill != KILLS - 4:
                cluster.start(machine)
            loads.append(os.getloadavg()[0])
        met = report(f"{KILLS} kills, one worker gone for good, one database crash", cluster, pulls)
        print(f"  {sum(event['jobs'] for event in cluster.events('jobs_taken_over'))} jobs were taken over")

        for pull in pulls[:12]:
            push(pull)
        cluster.deliver(take_deliveries(hook))
        kill_after_next_post(github, cluster)
        waiting, running, release = cluster.jobs("ENQUEUED"), cluster.jobs("PENDING"), next_release(folder)
        for machine in list(cluster.workers):
            cluster.start(machine, PYTHONPATH=release)
        met &= report(f"Upgrade with {waiting} jobs waiting and {running} running", cluster, pulls)
        assert waiting and running and cluster.events("listening")[-1]["version"] == "99.0.0"
        wait_for(lambda: not cluster.jobs("ENQUEUED") and not cluster.jobs("PENDING"))
        for failure in cluster.events("review_failed"):
            print(f"  failed run: {failure['phase']}: {failure['error'][-200:]}")
    print(f"load average {sum(loads) / len(loads):.1f}, on {os.cpu_count()} cores")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
