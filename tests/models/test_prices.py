import pytest

from assay.models.catalogue import is_self_hosted
from assay.models.routes import parse_route
from tests.support.model_server import Say, in_turn
from tests.support.providers import READ
from tests.support.tasks import task


def test_a_model_with_no_known_price_is_stopped_by_the_cost_limit(open_runner, server):
    server.script = in_turn(Say(calls=READ.calls, input_tokens=100_000))
    runner = open_runner("anthropic:pond", base_url=server.url, max_cost=1)
    [outcome] = runner.ask([task()])
    assert "max_cost" in outcome.error and "no known price" in outcome.error
    assert (runner.usage.cost_usd, runner.usage.assumed_cost_usd) == (None, pytest.approx(1.5))
    assert server.requests[0].cap < 1_000_000 / 75


@pytest.mark.parametrize("model", ["openai:pond", "ollama:pond"])
def test_a_local_server_is_free(open_runner, server, model):
    runner = open_runner(model, base_url=server.url)
    assert runner.ask([task()])[0].error is None and runner.usage.assumed_cost_usd is None


def test_a_stated_limit_holds_at_a_private_address_which_may_be_a_gateway(repo, assay, server):
    repo.branch({}, {"a.py": "x = 1\n"})
    flags = ("review", "-C", repo.path, "--base-url", server.url, "--model")
    limited = assay(*flags, "openai:pond", "--max-cost", "0.001", "--format", "json")
    assert limited.code == 3 and "no known price" in limited.out and not server.requests
    assert "no known price" not in assay(*flags, "openai:pond").out
    assert assay(*flags, "ollama:pond", "--max-cost", "0.001").code == 0


@pytest.mark.parametrize(
    ("host", "is_own"),
    [
        *((host, True) for host in ("localhost", "[::1]", "192.168.1.5", "vllm", "host.docker.internal", "Mac.LOCAL")),
        *((host, False) for host in ("models.example.com", "localhost.example.com", "8.8.8.8")),
    ],
)
def test_which_addresses_are_ones_own(host, is_own):
    assert is_self_hosted(parse_route("openai:pond"), f"http://{host}:8080/v1") == is_own
