"""The service's jobs in the test's own thread."""

from datetime import timedelta

from assay.service.backend import Backend
from assay.service.diagnosis import diagnose
from assay.service.responding import Responding
from assay.service.schedule import due_jobs
from assay.service.statuses import update_statuses
from assay.service.times import utc_now
from assay.service.work import Work
from assay.settings.load import Overrides
from assay.settings.service import ServiceSettings
from assay.store.pull_state import PullId
from tests.support.cli import keep_all
from tests.support.talking import ANSWER

PULL = PullId("acme/shop", 1)


class Running:
    """A service without its threads: `settle` runs its jobs until none is due."""

    def __init__(self, database, model, route="openai:gpt-4o", **settings):
        self.database, self.model, self.skew = database, model, timedelta()
        self.settings = ServiceSettings(**{"debounce_seconds": 0, **settings})
        overrides = Overrides({"model": route, "base_url": model.base_url, "retries": 0})
        self.work = Work(database, self.settings, Backend(database, self.settings, overrides), "worker", self.now)
        self.responding = Responding(self.work)

    def now(self):
        return utc_now() + self.skew

    def settle(self, seconds_later=0):
        self.skew += timedelta(seconds=seconds_later)
        self.work.check_posts()
        self.work.poll(PULL.repository)
        for _ in range(10):
            update_statuses(self.work)
            refreshes, reviews, responses = due_jobs(self.database, self.settings, self.now())
            if not (refreshes or reviews or responses):
                return diagnose(self.database, PULL, self.settings, self.now())
            for pull in refreshes:
                self.work.refresh(pull)
            for pull in responses:
                self.responding.respond(pull)
            for pull, sha in reviews:
                self.work.review(pull, sha)
        raise AssertionError("The service never comes to rest.")


def finding(*findings):
    return lambda prompt: keep_all(prompt) if '"decisions"' in prompt else {"findings": list(findings)}


def shown(pull, sha=None):
    """The latest commit status of the head, or of `sha`."""
    return [status for status in pull.repo.statuses if status.sha == (sha or pull.head_sha)][-1]


def conversing(*findings):
    """A model that reports these, answers questions, and gives way to a comment that says "That is wrong"."""

    def script(prompt):
        if "someone has objected" in prompt:
            evidence = {"path": "cart.py", "quote": "LIMIT_3 = 3"}
            return {"reason": "Read it.", "ruling": "withdrawn", "reply": "You are right.", **evidence}
        if "Give one short answer" in prompt:
            return {"kind": "objection" if "That is wrong" in prompt else "question", "reply": ANSWER}
        return keep_all(prompt) if '"decisions"' in prompt else {"findings": list(findings), "earlier": []}

    return script
