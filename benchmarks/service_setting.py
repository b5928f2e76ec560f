"""What the service's benchmarks share: a GitHub double, a scripted model, and the check of what was posted."""

import os
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import assay
from benchmarks.measuring import clean_environment
from tests.support.github import GitHub
from tests.support.model_server import ModelServer


@contextmanager
def setting(**model_options):
    """Yields a scratch folder, the double, and the flags that point `assay serve` at the model."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environment = clean_environment(folder / "home", PYTHONPATH=str(Path(assay.__file__).parents[1]))
        os.environ.clear()
        os.environ.update(environment)
        with GitHub(folder / "github") as github, ModelServer(**model_options) as model:
            os.environ.update(github.env)
            yield folder, github, ("--model", "openai:gpt-4o", "--base-url", model.base_url)


def open_pulls(github, count, repositories=4):
    return [github.pull({}, _edit(number, 0), repo=f"acme/shop{number % repositories}") for number in range(count)]


def push(pull):
    pull.push(_edit(f"{pull.number}_more", len(pull.heads)))


def unreviewed(pulls):
    return [pull for pull in pulls if all(review.commit_id != pull.head_sha for review in pull.reviews)]


def posted_twice(pulls):
    return [pull for pull in pulls if max(Counter(r.commit_id for r in pull.reviews).values(), default=0) > 1]


def _edit(name, version):
    return {f"module_{name}.py": f"def price_{name}(items):\n    return sum(items) + {version}\n"}


def take_deliveries(hook):
    """Only the kind that the service subscribes to. Its own reviews cause others."""
    return [delivery for delivery in hook.take() if delivery.event == "pull_request"]
