"""`assay serve` as a process of its own."""

import json
import os
import subprocess
import sys

import httpx2

from tests.support.servers import wait_for

SECRET = "a secret for tests"


class Service:
    """`settings` are keys of `[service]`."""

    def __init__(self, log, *arguments, env=(), **settings):
        self.log = log
        variables = {f"ASSAY_SERVICE_{key.upper()}": str(value) for key, value in settings.items()}
        command = [sys.executable, "-m", "assay", "serve", "--port", "0", *arguments]
        with log.open("w") as output:
            self.process = subprocess.Popen(
                command,
                env={**os.environ, "ASSAY_WEBHOOK_SECRET": SECRET, **variables, **dict(env)},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def events(self, name=None):
        """Every line of the log must be JSON."""
        lines = self.log.read_text().split("\n")[:-1]
        assert all(line.startswith("{") for line in lines), "\n".join(lines)
        return [event for event in map(json.loads, lines) if name in (None, event["event"])]

    def wait_for(self, condition, seconds=120):
        def checked():
            assert self.process.poll() is None, self.log.read_text()
            return condition()

        return wait_for(checked, seconds, self.log.read_text)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.wait_for(lambda: self.events('listening'))[0]['port']}"

    def get(self, path, **options):
        return httpx2.get(self.url + path, trust_env=False, verify=False, timeout=60, **options)

    def deliver(self, hook):
        return [delivery.send(f"{self.url}/webhook") for delivery in hook.take()]

    def stop(self):
        """Returns the exit code."""
        self.process.terminate()
        return self.process.wait(120)

    def kill(self):
        """With the git processes that it started, as when a machine goes away."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, 9)
        self.process.wait()
