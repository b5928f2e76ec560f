"""One seeded run of `assay review` against a model server that misbehaves, compared with an undisturbed run."""

import contextlib
import io
import json
import os
import random
import threading
from collections import Counter
from dataclasses import replace
from typing import NamedTuple
from unittest import mock

from assay.cli.app import run
from tests.support.cli import keep_all, reported
from tests.support.model_server import Fail, ModelServer, Say
from tests.support.providers import ANTHROPIC, GOOGLE, KEY, OLLAMA, OPENAI, REASONING, address_for
from tests.support.repo import Repo

MODELS = (OPENAI, REASONING, ANTHROPIC, GOOGLE, OLLAMA)
SILENCE_SECONDS = 3
_LOOKED_UP = "only-a-look-up-shows-this"
_BEFORE = {"cart.py": "def total(items):\n    return sum(items)\n", "hint.txt": f"{_LOOKED_UP}\n"}
_AFTER = {"cart.py": "def total(items):\n    return sum(items[1:])\n"}
_FINDING = reported("cart.py", "return sum(items[1:])", "The first item is left out")
# The half that arrives is a valid answer, so taking it would lose the finding.
_DRAFT = json.dumps({"findings": [], "decisions": []}) + " " * 200
_CHANCES = {
    "429": 6,
    "529": 6,
    "silence": 3,
    "stream stalls": 3,
    "stream ends": 7,
    "stream drops": 7,
    "stream errs": 7,
    "stream drops at the end": 7,
    None: 54,
}


class Outcome(NamedTuple):
    model: str
    faults: Counter
    """The requests that met each."""
    finished: int
    problems: list[str]


def _true_reply(prompt):
    """Each task takes two turns, so that a fault can also strike in the middle of a conversation."""
    if _LOOKED_UP not in prompt:
        return Say(calls=[("read", {"path": "hint.txt"})])
    return Say(json.dumps(keep_all(prompt) if '"decisions"' in prompt else {"findings": [_FINDING]}))


class _Weather:
    """The server's script. A burst of 429 or 529 meets every request, whichever task it belongs to."""

    def __init__(self, server, chance):
        self.faults, self.finished = Counter(), Counter()
        self._server, self._chance, self._burst, self._lock = server, chance, [], threading.Lock()

    def __call__(self, prompt):
        fault = self._draw(prompt)
        if fault in ("429", "529"):
            return Fail(int(fault), "Try again later", self._chance.choice([{}, {}, {}, {"Retry-After": 1}]))
        if fault == "silence":
            self._server.closed.wait()
        reply, breaks = _true_reply(prompt), fault and fault.removeprefix("stream ")
        if breaks in (None, "drops at the end"):
            with self._lock:
                self.finished[prompt] += 1
            return replace(reply, breaks=breaks)
        return replace(reply, text=reply.text and _DRAFT, breaks=breaks)

    def _draw(self, prompt):
        is_streamed = next(each for each in reversed(self._server.requests) if each.prompt == prompt).is_streamed
        with self._lock:
            if not self._burst:
                kinds = [kind for kind in _CHANCES if is_streamed or not (kind or "").startswith("stream")]
                [kind] = self._chance.choices(kinds, [_CHANCES[kind] for kind in kinds])
                self._burst = [kind] * (self._chance.randint(2, 8) if kind in ("429", "529") else 1)
            fault = self._burst.pop()
            self.faults.update(filter(None, [fault]))
            return fault


def run_seed(seed, folder, **settings):
    model, chance = MODELS[seed % len(MODELS)], random.Random(seed)
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment |= {f"GIT_{role}_{part}": "a@b.c" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    environment |= {f"{provider}_API_KEY": KEY for provider in ("OPENAI", "ANTHROPIC", "GOOGLE")}
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        mock.patch("assay.models.patience.FIRST_PAUSE_SECONDS", 0.005),
        ModelServer(_true_reply) as server,
    ):
        repo = Repo(folder / "repo")
        repo.branch(_BEFORE, _AFTER)
        preset = chance.choice(["standard", "passes", "team"])
        flags = ["-C", str(repo.path), "--preset", preset, "--model", model, "--base-url", address_for(model, server)]
        expected = _review(flags, home=folder / "calm")
        turns = {request.prompt for request in server.requests}
        server.script = weather = _Weather(server, chance)
        stormy = {"home": folder / "stormy", "model_timeout": SILENCE_SECONDS, **settings}
        reviews = [_review(flags, **stormy), _review(flags, **stormy)]  # The second must be free.
        problems = [] if _FINDING["title"] in dict(expected.findings) else ["the undisturbed review found nothing"]
        problems += (f"it differs from the undisturbed review: {review}" for review in reviews if review != expected)
        if unanswered := turns - weather.finished.keys():
            problems.append(f"{len(unanswered)} turns were never answered")
        if surplus := weather.finished - Counter(turns):
            problems.append(f"{surplus.total()} finished replies too many were paid for")
        return Outcome(model, +weather.faults, weather.finished.total(), problems)


class _Result(NamedTuple):
    code: int
    coverage: dict
    verdict: str
    notes: list
    findings: list


def _review(flags, **settings):
    variables = {f"ASSAY_{name.upper()}": str(value) for name, value in settings.items()}
    out, err = io.StringIO(), io.StringIO()
    with mock.patch.dict(os.environ, variables), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = run(["review", *flags, "--format", "json"])
    assert out.getvalue(), err.getvalue()
    review = json.loads(out.getvalue())
    findings = [(each["title"], (each["disposition"], each["evidence"])) for each in review["findings"]]
    return _Result(code, review["coverage"], review["verdict"], review["notes"], findings)
