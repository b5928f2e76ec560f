import threading

import pytest

from assay.errors import UsageError
from assay.models.exchange import prompt_characters
from tests.support.model_server import Fail, Say
from tests.support.providers import OLLAMA, READ
from tests.support.tasks import answer, task, titles

DETAILS = {"family": "llama", "parameter_size": "8B", "quantization_level": "Q4_K_M"}
EMBEDDER = {"name": "embed:latest", "details": {"family": "bert"}, "context_length": 512}


class OwnApi:
    """Ollama's own API, as version 0.24 answers. Until it is loaded, the model is listed with a stale window."""

    def __init__(self, window=8192, name="x:latest", largest=131_072, **card):
        self.window, self.name, self.calls = window, name, []
        self.card = {"details": DETAILS, "model_info": {"llama.context_length": largest}, **card}

    def __call__(self, path, body):
        self.calls.append(path)
        if path == "/api/ps":
            window = self.window if "/api/generate" in self.calls else 99_999
            listed = {"name": self.name, "details": DETAILS} | ({"context_length": window} if window else {})
            return 200, {"models": [EMBEDDER, listed]}
        assert body.keys() == {"model"}, "Options would load the model otherwise than the tasks do."
        return 200, self.card if path == "/api/show" else {"done": True, "done_reason": "load"}


@pytest.fixture
def runner(open_runner, server):
    def run(api, model=OLLAMA, **settings):
        server.ollama = api
        return open_runner(model, **{"base_url": server.base_url, **settings})

    return run


@pytest.mark.parametrize(
    ("api", "window"),
    [
        pytest.param(OwnApi(6000), 6000, id="in force"),
        pytest.param(OwnApi(6000, parameters="num_ctx   50000"), 6000, id="less than the Modelfile wants"),
        pytest.param(OwnApi(6000, name="X:latest"), 6000, id="letter case"),
        pytest.param(OwnApi(6000, name="original:8b"), 6000, id="a copy of a loaded model"),
        pytest.param(OwnApi(None), 4096, id="an old server"),
        pytest.param(OwnApi(None, parameters="num_ctx   50000", largest=8192), 8192, id="an old server's Modelfile"),
        pytest.param(OwnApi(remote_host="https://models.example"), 131_072, id="hosted"),
        pytest.param(lambda *_: (404, "404 page not found"), 128_000, id="a gateway with /v1 alone"),
        pytest.param(lambda *_: (200, "Sign in"), 128_000, id="not Ollama"),
        pytest.param(lambda *_: (200, {"choices": []}), 128_000, id="other JSON"),
    ],
)
def test_prompts_fit_the_window_in_force(runner, api, window):
    assert runner(api).prompt_budget == prompt_characters(window)


def test_an_address_keeps_its_query(runner, server):
    api = OwnApi(6000)
    opened = runner(
        lambda path, body: api(path.removesuffix("?team=a"), body) if "?" in path else (403, ""),
        base_url=f"{server.base_url}?team=a",
    )
    assert opened.prompt_budget == prompt_characters(6000)


def test_the_cap_fits_it_too(runner, server):
    runner(OwnApi(4096)).ask([task("x" * 3000)])
    assert 1024 <= server.requests[0].cap < 3000


@pytest.mark.parametrize(("in_force", "given"), [(2048, 32_000), (32_768, 5000)])
def test_an_explicit_window_wins(runner, in_force, given):
    opened = runner(OwnApi(in_force), context_window=given)
    assert opened.prompt_budget == prompt_characters(given) and opened.ask([task()])[0].error is None


@pytest.mark.parametrize(("largest", "remedy"), [(131_072, "OLLAMA_CONTEXT_LENGTH"), (2048, "choose another")])
def test_a_window_too_small_is_refused_until_it_is_raised(runner, server, largest, remedy):
    with pytest.raises(UsageError, match=f"2,048 tokens.*{remedy}"):
        _ = runner(OwnApi(2048, largest=largest)).prompt_budget
    with pytest.raises(UsageError, match=remedy):
        runner(OwnApi(2048, largest=largest)).ask([task()])
    assert not server.requests and runner(OwnApi(8192)).prompt_budget == prompt_characters(8192)


def test_a_model_that_was_never_pulled(runner):
    with pytest.raises(UsageError, match="ollama pull x"):
        _ = runner(lambda *_: (404, {"error": "model 'x' not found"})).prompt_budget


def test_a_repeated_review_keeps_its_window_and_a_fresh_one_asks_again(runner):
    first, raised = runner(OwnApi(4096)).prompt_budget, OwnApi(32_768)
    assert runner(raised).prompt_budget == first and not raised.calls
    assert runner(raised, salt=1).prompt_budget == prompt_characters(32_768)


def test_a_guess_made_while_the_server_failed_is_not_kept(runner):
    assert runner(lambda *_: (503, "starting")).prompt_budget == prompt_characters(128_000)
    assert runner(OwnApi(6000)).prompt_budget == prompt_characters(6000)


@pytest.mark.parametrize("model", [OLLAMA, "ollama:gpt-oss:20b"])
@pytest.mark.parametrize(
    ("parameters", "sent"),
    [
        ("", (0.3, 0.9)),
        ('stop   "temperature 2"\ntemperature    0.6\ntop_p   0.95', (0.6, 0.95)),
        ("temperature 0", (0, 0.9)),
    ],
)
def test_the_models_own_sampling_is_sent_or_else_a_calm_one(runner, server, model, parameters, sent):
    runner(OwnApi(parameters=parameters), model, effort="low").ask([task()])
    body = server.requests[0].body
    assert (body["temperature"], body["top_p"]) == sent


@pytest.mark.parametrize(("read", "was_cut"), [(6000, True), (3002, True), (5999, True), (5000, False)])
def test_dense_text_that_was_cut_is_noticed(ask, server, read, was_cut):
    server.ollama = OwnApi(6000)
    outcome = ask(Say(answer(), input_tokens=read), model=OLLAMA, asked=task("1234567 " * 1000))
    assert outcome.too_large == was_cut == ("OLLAMA_CONTEXT_LENGTH" in (outcome.error or ""))


def test_a_task_dropped_after_a_loop_is_noticed(ask, server):
    server.ollama = OwnApi(4096)
    outcome = ask("again " * 2000, Say(answer(), input_tokens=90), model=OLLAMA, asked=task("1234567 " * 800))
    assert outcome.too_large and outcome.answer is None


def test_the_server_is_asked_once_for_all_tasks(runner, server):
    api, server.script = OwnApi(), lambda prompt: answer("a") if "sum(items" in prompt else READ
    assert [titles(outcome) for outcome in runner(api).ask([task("a"), task("b")])] == [["a"], ["a"]]
    assert api.calls == ["/api/show", "/api/generate", "/api/ps"]


@pytest.mark.parametrize("model", [OLLAMA, "openai:local"])
def test_no_clock_runs_on_a_queued_request(runner, server, model):
    runner(OwnApi(), model).ask([task("Loading the client may take longer than the timeout.")])
    server.one_at_a_time, server.script = threading.Lock(), lambda _: Say(answer("a"), pause=0.1)
    outcomes = runner(OwnApi(), model, model_timeout=1.5, retries=0).ask([task(name) for name in "abc"])
    assert [outcome.error for outcome in outcomes] == [None] * 3


def test_a_queue_that_does_not_move_times_out(runner, server):
    server.script = lambda _: server.closed.wait() and Fail(500)
    outcomes = runner(OwnApi(), model_timeout=0.3, retries=0).ask([task("a"), task("b")])
    assert all("sent nothing" in outcome.error for outcome in outcomes)
