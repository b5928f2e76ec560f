"""The ways to run Assay. Each takes the pull request, the settings and a folder to work in, and gives a `Result`."""

import contextlib
import io
import json
import logging
import os
import threading
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from logging.handlers import BufferingHandler
from types import SimpleNamespace
from unittest import mock

import assay
from assay.cli.app import run
from assay.cli.options import ModelOptions
from assay.errors import AssayError
from assay.forge import http
from assay.forge.protocol import ForgeError
from assay.mcp.tools import Tools
from assay.service.backend import Backend
from assay.service.work import Work
from assay.settings.service import ServiceSettings
from assay.store.database import Database
from assay.store.pull_state import PullId
from tests.support.github import faults
from tests.support.running import Running

SARIF_FILE = "results.sarif"
_LONGER_THAN_A_BACKOFF = 1800
_dying = threading.Event()


@dataclass(frozen=True)
class Result:
    verdict: str | None = None
    review_id: str | None = None
    delivered: bool = False
    """It was asked to post, and says that the pull request has the review."""
    output: str = ""


@contextlib.contextmanager
def environment(github, model, home, folder):
    """Assay sees the two doubles and nothing of the machine's own, and never waits."""
    variables = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "ASSAY_HOME": str(home),
        "ASSAY_MODEL": "openai:scripted",
        "ASSAY_BASE_URL": model.base_url,
        "ASSAY_RETRY_TIMEOUT": "0",
        "ASSAY_RETRIES": "0",
        **github.env,
    }
    with (
        mock.patch.dict(os.environ, variables, clear=True),
        mock.patch.object(http, "pause", lambda seconds: None),
        contextlib.chdir(folder),
    ):
        yield


def _command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run(list(arguments))
    printed = json.loads(out.getvalue()) if out.getvalue().startswith("{") else {}
    output = f"exit {code}\n{err.getvalue()}{'' if printed else out.getvalue()}"
    return code, Result(printed.get("verdict"), printed.get("id"), output=output)


def _review(pull, settings, *more):
    flags = {
        "--quick": settings.quick,
        "--no-judge": not settings.judge,
        "--fresh": settings.fresh,
        f"--sarif={SARIF_FILE}": settings.sarif,
    }
    chosen = [flag for flag, wanted in flags.items() if wanted]
    return _command("review", pull.url, f"--preset={settings.preset}", "--format=json", "--yes", *chosen, *more)


def _overrides(settings, **more):
    return ModelOptions(no_judge=not settings.judge).overrides(verdict=settings.verdict, **more)


def review_and_post(pull, settings, folder):
    code, result = _review(pull, settings, "--post", f"--verdict={settings.verdict}")
    return replace(result, delivered=code == 0)


def review_only(pull, settings, folder):
    return _review(pull, settings)[1]


def post_stored(review_id, settings):
    code, result = _command("post", review_id, "--yes", f"--verdict={settings.verdict}", "--format=json")
    return Result(delivered=code == 0, output=result.output)


def review_then_post(pull, settings, folder):
    result = review_only(pull, settings, folder)
    if not result.review_id:
        return result
    posted = post_stored(result.review_id, settings)
    return replace(result, delivered=posted.delivered, output=result.output + posted.output)


def _pull_payload(pull):
    side = {"repo": {"full_name": pull.repo.full_name}}
    return {"pull_request": {"number": pull.number, "base": side, "head": side}}


def action(pull, settings, folder):
    return _action("pull_request", _pull_payload(pull), settings, folder)


def action_on_comment(pull, settings, folder, comment):
    if hasattr(comment, "thread"):
        return _action("pull_request_review_comment", _pull_payload(pull), settings, folder)
    issue = {"number": pull.number, "pull_request": {"html_url": pull.url}}
    return _action(
        "issue_comment", {"issue": issue, "repository": {"full_name": pull.repo.full_name}}, settings, folder
    )


def respond(pull, settings, folder, comment):
    with mock.patch.dict(os.environ, ASSAY_VERDICT=settings.verdict):
        return _command("respond", pull.url, "--yes")[1]


def polling_service(pull, settings, folder, comment):
    """A new worker on the same database, which waits out each retry and the lease of a worker that was killed."""
    github, model = pull.hub, SimpleNamespace(base_url=os.environ["ASSAY_BASE_URL"])
    with Database() as database, _service_log() as events, mock.patch.dict(os.environ, ASSAY_VERDICT=settings.verdict):
        worker = Running(database, model, "openai:scripted", allow_approve=True, backoff_seconds=0, max_retries=20)
        fired = None
        while fired != (fired := sum(rule.fired for rule in github.rules)):
            github.advance(_LONGER_THAN_A_BACKOFF)
            worker.skew = datetime.fromtimestamp(github.now(), UTC) - datetime.now(UTC)
            worker.settle()
    return Result(output=_logged(events))


ON_COMMENT = (action_on_comment, respond)


class _Killed(BaseException):
    pass


class Kill(faults.Drop):
    """A fault that ends the run at this request, so that no handler of Assay's errors gets to tidy up."""

    def __call__(self, request, serve):
        _dying.set()
        return super().__call__(request, serve)


def until_killed(entry_point, *arguments):
    original = ForgeError.__init__

    def die_or_fail(error, *details, **named):
        if _dying.is_set():
            raise _Killed
        original(error, *details, **named)

    _dying.clear()
    with mock.patch.object(ForgeError, "__init__", die_or_fail), contextlib.suppress(_Killed):
        return entry_point(*arguments)
    return Result(output="killed")


def _action(name, payload, settings, folder):
    event, outputs = folder / "event.json", folder / "outputs"
    event.write_text(json.dumps(payload))
    outputs.write_text("")
    variables = {
        "GITHUB_EVENT_NAME": name,
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_OUTPUT": str(outputs),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "ASSAY_PRESET": settings.preset,
        "ASSAY_VERDICT": settings.verdict,
    }
    with mock.patch.dict(os.environ, variables):
        code, result = _command("action", "--post", *([] if settings.judge else ["--no-judge"]))
    values = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
    return replace(result, verdict=values.get("verdict"), delivered=code == 0)


def library(pull, settings, folder):
    try:
        review = assay.review(pull.url, preset=settings.preset, fresh=settings.fresh, judge=settings.judge)
    except AssayError as error:
        return Result(output=str(error))
    return Result(review.verdict, review.id)


def mcp(pull, settings, folder):
    tools, result = Tools(folder, _overrides(settings)), Result()
    try:
        review = tools.review(pull.url, settings.preset, settings.fresh)
        result = Result(review["verdict"], review["id"])
        tools.post(review["id"])
    except AssayError as error:
        return replace(result, output=str(error))
    return replace(result, delivered=True)


def service(pull, settings, folder):
    """The job that a worker runs for the head, run again after a fault as its queue would. Its log tells the result."""
    github = pull.hub
    options = ServiceSettings(allow_approve=True, debounce_seconds=0, backoff_seconds=0, max_retries=20)
    with Database() as database, _service_log() as events:
        backend = Backend(database, options, _overrides(settings, preset=settings.preset))
        work = Work(database, options, backend, "worker", lambda: datetime.fromtimestamp(github.now(), UTC))
        fired = None
        while fired != (fired := sum(rule.fired for rule in github.rules)):
            github.advance(_LONGER_THAN_A_BACKOFF)
            work.review(PullId.of(pull.repo.full_name, pull.number), pull.head_sha)
    verdict = next((event.fields["verdict"] for event in events if event.msg == "review_finished"), None)
    return Result(verdict, delivered=bool(verdict), output=_logged(events))


def _logged(events):
    output = "\n".join(f"{logging.Formatter().format(event)} {event.fields}" for event in events)
    return output.replace("Traceback", "This is a bug. Traceback")


@contextlib.contextmanager
def _service_log():
    logger, handler = logging.getLogger("assay.service"), BufferingHandler(capacity=1000)
    level = logger.level
    logger.setLevel(logging.INFO)
    try:
        with mock.patch.object(logger, "handlers", [handler]):
            yield handler.buffer
    finally:
        logger.setLevel(level)


ENTRY_POINTS = {review_and_post: 8, review_then_post: 3, review_only: 2, action: 3, library: 1, mcp: 3, service: 3}
"""With their weights."""


def can_run(entry_point, settings):
    if settings.quick or settings.sarif:
        return entry_point in (review_and_post, review_then_post, review_only)
    if entry_point is service:
        return not settings.fresh and settings.verdict == "auto"
    return not (entry_point is action and settings.fresh)
