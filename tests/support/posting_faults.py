"""One seeded run of `assay review --post --yes` against a GitHub that misbehaves, repeated until it ends well."""

import contextlib
import gc
import json
import multiprocessing
import os
import random
import signal
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from assay.cli.app import run
from assay.forge import http
from assay.report.markers import is_summary, parse_review_marker
from tests.support.cli import reported
from tests.support.github import GitHub, faults
from tests.support.pulls import AFTER, BEFORE, CRASH, OFF_BY_ONE, said, seeing

LATE = reported("late.py", "os.remove(path)", "The file is deleted before it is read", severity="blocker")
MAX_TRIES = 12
_CREATE, _ANY_READ = ("POST", "/reviews$"), ("GET", "^/(repos|user)")

# Each try is a process of its own, so that it can be killed. Forking a warm one spares the imports.
_PROCESSES = multiprocessing.get_context("forkserver")
_ASSAY = (
    "cli.review",
    "cli.dialogs.gate",
    "targets",
    "pulls.load",
    "pipeline.run",
    "report.render",
)
_LIBRARIES = ("alembic.command", "alembic.config", "httpcore2", "sqlalchemy.dialects.sqlite", "tree_sitter_python")
_PROCESSES.set_forkserver_preload([__name__, *(f"assay.{name}" for name in _ASSAY), *_LIBRARIES])


class Outcome(NamedTuple):
    tries: int
    faults: list[str]
    """Those that fired."""
    problems: list[str]


def _try_once(environment, url, findings, output):
    gc.disable()  # Collecting would copy every page that the fork shares.
    os.environ.clear()
    os.environ.update(environment)
    http.pause, http.TIMEOUT_SECONDS = lambda seconds: None, 4
    arguments = ["review", url, "--post", "--yes", "--verdict=auto", "--no-judge", "--model=agent", "--format=json"]
    while True:
        with output.open("w") as out, contextlib.redirect_stdout(out), contextlib.redirect_stderr(out):
            code = run(arguments)
        if code != 4:
            raise SystemExit(code)
        text = output.read_text()
        for task in json.loads(text[text.index("{\n") :])["tasks"]:
            answer = seeing(*findings)(task, Path(task["prompt_path"]).read_text())
            Path(task["answer_path"]).write_text(json.dumps(answer))


def run_seed(seed, folder, plant_faults=None):
    chance, running = random.Random(seed), []
    with GitHub(folder / "github") as github:
        pull = github.pull(BEFORE, AFTER, body="Edits cart.py and page.py, and perhaps late.py.")
        findings = chance.choice([[], [CRASH], [CRASH, OFF_BY_ONE]])
        rules = (plant_faults or _plant_faults)(github, pull, chance, lambda: os.kill(running[-1].pid, signal.SIGKILL))
        environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, **github.env}
        problems, settled, loses_database = [], False, chance.random() < 0.3
        while not settled and len(running) < MAX_TRIES:
            home = folder / f"home-{len(running) if loses_database else 0}"
            head, log = pull.head_sha, folder / "output"
            arguments = (environment | {"ASSAY_HOME": str(home)}, pull.url, [*findings, LATE], log)
            running.append(_PROCESSES.Process(target=_try_once, args=arguments))
            fired = sum(rule.fired for _, rule in rules)
            running[-1].start()
            running[-1].join()
            if "This is a bug" in log.read_text() or running[-1].exitcode not in (0, 3, -signal.SIGKILL):
                problems.append(f"crashed: {log.read_text()[-1500:]}")
            # The last try meets no fault, so it also shows that a finished command posts nothing more.
            undisturbed = fired == sum(rule.fired for _, rule in rules) and head == pull.head_sha
            settled = running[-1].exitcode == 0 and undisturbed
        problems += [] if settled else ["never ended"]
        problems += _problems(pull, [*findings, *([LATE] if len(pull.heads) > 1 else [])])
        return Outcome(len(running), [name for name, rule in rules if rule.fired], problems)


def _plant_faults(github, pull, chance, kill):
    def push():
        (pull.force_push if amends else pull.push)({"late.py": "import os\n\n\ndef read(path):\n    os.remove(path)\n"})

    def somewhere(fault):
        return github.fail(*_ANY_READ, fault, times=chance.randint(1, 4), skip=chance.randrange(24))

    def around_the_write_or_a_read(callback):
        place = chance.choice([{}, {}, {"skip": chance.randrange(24)}])
        return chance.choice([github.before, github.after])(*(_ANY_READ if place else _CREATE), callback, **place)

    amends, times = chance.random() < 0.5, chance.randint(1, 3)
    planters = {
        "502 before the write": lambda: github.fail(*_CREATE, faults.ServerError(502), times),
        "502 after the write": lambda: github.fail(*_CREATE, faults.ServerError(502, after=True)),
        "time-out": lambda: github.fail(*_CREATE, faults.Hang(after=chance.random() < 0.5)),
        "dropped connection": lambda: github.fail(*_CREATE, faults.Drop(after=chance.random() < 0.5)),
        "rate limit on the write": lambda: github.fail(*_CREATE, faults.RateLimit(403, retry_after=1), times),
        "rate limit on a read": lambda: somewhere(faults.RateLimit(429, retry_after=1)),
        "502 on a read": lambda: somewhere(faults.ServerError(502)),
        "422": lambda: github.fail(*_CREATE, faults.Refuse(422, errors=["Line could not be resolved"])),
        "kill": lambda: around_the_write_or_a_read(kill),
        "push": lambda: around_the_write_or_a_read(push),
    }
    names = chance.sample(list(planters), chance.randint(2, 4))
    return [(name, planters[name]()) for name in names]


def _problems(pull, findings):
    reviews = said(pull)
    heads = Counter(parse_review_marker(review.body).head for review in reviews)
    problems = [f"{count} reviews of {head}" for head, count in heads.items() if count > 1]
    problems += [] if heads[pull.head_sha] else ["the last head has no review"]
    if [pull.head_sha[:7] in each.body for each in pull.issue_comments if is_summary(each.body)] != [True]:
        problems.append("there is not exactly one summary, of the last head")
    # Later reviews list a finding that is still open, which is not raising it again.
    bodies = [review.body.partition("Earlier findings")[0] for review in reviews]
    texts = [*bodies, *(comment.body for comment in pull.comments)]
    for finding in findings:
        if (count := sum(finding["title"] in text for text in texts)) != 1:
            problems.append(f"{finding['title']!r} was raised {count} times")
    for review in reviews:
        read = parse_review_marker(review.body).head
        overtaken = review.state == "APPROVED" and read != pull.head_sha
        if review.commit_id != read or overtaken:
            problems.append(f"{review.state} stands on code that was not read")
    if findings and pull.decision != "CHANGES_REQUESTED":
        problems.append(f"a blocking finding is open, yet the decision is {pull.decision}")
    return problems
