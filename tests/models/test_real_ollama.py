"""Against a real Ollama. The model is too weak to review, which makes it a good test of everything else."""

import os
import subprocess

import pytest

from assay.models.exchange import prompt_characters
from tests.support.local_servers import AFTER, BEFORE, THREADS, free_port, needs_model, review_with, serving
from tests.support.programs import program
from tests.support.tasks import task

pytestmark = needs_model("test-ollama")

WINDOW = 4500
"""Neither Ollama's default nor the model's limit."""
LOOP = " Unfortunately, international communication infrastructure deteriorates." * 8
MODELS = {
    "small": "",
    "narrow": "PARAMETER num_ctx 2048",
    "wide": "PARAMETER num_ctx 5000",
    "looping": f'TEMPLATE "{LOOP}"\nPARAMETER temperature 0\nPARAMETER repeat_penalty 1',
}


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    home, host, command = tmp_path_factory.mktemp("ollama"), f"127.0.0.1:{free_port()}", program("ollama")
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",  # Or it fetches a list of recommended models.
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
    }
    with serving([command, "serve"], f"http://{host}/api/version", env):
        for name, parameter in MODELS.items():
            source = os.environ["SMALL_MODEL"] if name == "small" else "small"
            lines = [f'FROM "{source}"', f"PARAMETER num_thread {THREADS}", "PARAMETER seed 1", parameter]
            (home / "Modelfile").write_text("\n".join(lines))
            subprocess.run([command, "create", name], cwd=home, env=env, check=True, capture_output=True)
        subprocess.run([command, "cp", "small", "copy"], env=env, check=True, capture_output=True)
        yield f"http://{host}"


@pytest.fixture
def commits(repo):
    return repo.branch({"stats.py": BEFORE}, {"stats.py": AFTER}, "Change the mean")


@pytest.mark.parametrize(
    ("name", "window"), [("wide", 5000), ("small", WINDOW), ("SMALL:latest", WINDOW), ("copy", WINDOW)]
)
def test_the_window_in_force_is_found(open_runner, ollama, name, window):
    assert open_runner(f"ollama:{name}", base_url=ollama).prompt_budget == prompt_characters(window)


@pytest.mark.parametrize(("name", "remedy"), [("narrow", "OLLAMA_CONTEXT_LENGTH"), ("absent", "ollama pull absent")])
def test_a_model_that_cannot_review_is_refused_with_the_remedy(assay, repo, commits, ollama, name, remedy):
    result = assay("review", "..".join(commits), "-C", repo.path, "--model", f"ollama:{name}", "--base-url", ollama)
    assert result.code == 2 and remedy in " ".join(result.err.split())


def test_a_prompt_that_the_server_cuts_is_too_large(open_runner, ollama):
    # Each digit is a token. `max_tokens` leaves the reply little room, which keeps the test short.
    runner = open_runner("ollama:narrow", base_url=ollama, context_window=32_000, max_tokens=1150)
    [outcome] = runner.ask([task(str(7**3000))])
    assert outcome.too_large and "2,048" in outcome.error


def test_a_loop_is_ended(open_runner, ollama):
    runner = open_runner("ollama:looping", base_url=ollama, retries=0)
    assert "repeated itself" in runner.ask([task()])[0].error and runner.usage.calls == 1


def test_a_review_fits_the_window_and_is_repeated_from_the_store(assay, repo, commits, ollama, short_replies):
    first, again = (review_with(assay, repo, commits, "--model", "ollama:small", "--base-url", ollama) for _ in "12")
    assert first["usage"]["output_tokens"] and first["coverage"]["status"] == "complete"
    assert any("window is small" in note for note in first["notes"])
    assert not any("too long for the model" in note for note in first["notes"])
    assert (again["id"], again["findings"], again["usage"]["calls"]) == (first["id"], first["findings"], 0)
