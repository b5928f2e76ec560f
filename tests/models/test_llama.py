"""Against a real llama.cpp server. The model is too weak to review, which makes it a good test of everything else."""

import os

import pytest

from tests.support.local_servers import AFTER, BEFORE, THREADS, free_port, needs_model, review_with, serving
from tests.support.programs import program
from tests.support.tasks import task

pytestmark = needs_model("test-llama")

WINDOW = 4096


@pytest.fixture(scope="module")
def llama():
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} -c {WINDOW} -t {THREADS} -np 1 --seed 1 --jinja --offline".split()
    command = [program("llama-server"), "-m", os.environ["SMALL_MODEL"], *options]
    with serving(command, f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def review(assay, repo, llama, short_replies):
    def run(after, *flags):
        commits = repo.branch({"stats.py": BEFORE}, {"stats.py": after}, "Change the mean")
        return review_with(assay, repo, commits, "--model", "openai:small", "--base-url", llama, *flags)

    return run


def test_the_servers_own_overflow_error_is_recognised(open_runner, llama):
    [outcome] = open_runner("openai:small", base_url=llama).ask([task("word " * 2 * WINDOW)])
    assert outcome.too_large


def test_a_review_ends_cleanly_and_shows_no_invented_location(review):
    document = review(AFTER)
    assert document["usage"]["output_tokens"]
    assert document["coverage"]["status"] != "failed", "With the schema enforced, even this model gives an answer."


def test_a_prompt_too_large_for_the_window_is_split_and_disclosed(review, monkeypatch):
    monkeypatch.setenv("ASSAY_RETRIES", "0")
    # Each digit is a token, so these few rows overflow the window.
    rows = "".join(f"ROW_{n} = {7**n % 10**90}\n" for n in range(200, 228))
    document = review(AFTER + rows, "--max-tokens", "4500")  # Reading every part would take minutes.
    assert any("so it was split" in note for note in document["notes"])
