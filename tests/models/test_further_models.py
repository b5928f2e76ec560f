"""The small model and the fallback. Every provider's own address is a server on loopback."""

import random
import threading
from itertools import permutations

import pytest

from assay.errors import UsageError
from assay.findings.record import digest
from assay.models.handoff import Waiting
from tests.support.cli import keep_all, reported
from tests.support.model_server import Fail, ModelServer, Say, in_turn
from tests.support.providers import ANTHROPIC, BEDROCK, GOOGLE, OLLAMA, OPENAI
from tests.support.tasks import answer, task, titles

RETIRED = Fail(404, "model: not found")
MINI = "openai:gpt-4o-mini"


@pytest.fixture(autouse=True)
def spare(server, monkeypatch):
    """Where a model goes if `base_url` does not hold for it."""
    with ModelServer(in_turn(answer("spare"))) as running:
        for provider in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI", "OLLAMA"):
            monkeypatch.setenv(f"{provider}_BASE_URL", running.url)
        for provider in ("openai", "anthropic", "google", "ollama"):
            monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"the-{provider}-key")
        yield running


@pytest.fixture
def both(open_runner, server):
    defaults = {"base_url": server.url, "fallback_model": ANTHROPIC, "retry_timeout": 0}
    return lambda **settings: open_runner(OPENAI, **defaults | settings)


@pytest.mark.parametrize(
    "fault",
    [
        RETIRED,
        Fail(529, "Overloaded"),
        Fail(429, "Slow down", {"Retry-After": 86400}),
        Fail(429, body=b'{"error": {"code": "insufficient_quota", "message": "You exceeded your current quota"}}'),
        Fail(400, "Your credit balance is too low"),
        Fail(400, "The model has been decommissioned"),
        Fail(401, "Incorrect key: the-openai-key"),
        Fail(402, "Pay first"),
        Fail(400, "User location is not supported for the API use."),
        Fail(400, "Invocation of this model with on-demand throughput is not supported."),
        Fail(400, "The model pond-thinking has been decommissioned"),
        Fail(302, "Moved"),
    ],
)
def test_the_fallback_answers_and_later_tasks_go_straight_to_it(both, server, fault):
    server.script = in_turn(fault)
    runner = both()
    [outcome] = runner.ask([task("a")])
    assert (titles(outcome), outcome.error, outcome.model) == (["spare"], None, ANTHROPIC)
    server.requests.clear()
    assert titles(runner.ask([task("b")])[0]) == ["spare"] and not server.requests
    [note] = runner.notes
    assert f"{ANTHROPIC} was asked in place of {OPENAI}" in note and str(fault.status) in note
    assert "the-openai-key" not in note


@pytest.mark.parametrize(
    "reply",
    [
        "I will not review this.",
        Say(calls=[("read", {"path": "app.py"})]),
        Fail(400, "Invalid prompt: it was flagged as violating our usage policy"),
        Fail(403, "This model requires moderation, and your input was flagged"),
        Fail(400, "The maximum context length is exceeded"),
        Fail(400, "The text holds a disallowed special token"),
    ],
)
def test_a_change_cannot_choose_the_fallback_by_tripping_the_first_model(both, server, spare, reply):
    server.script = in_turn(reply)
    runner = both(max_turns=3)
    [outcome] = runner.ask([task()])
    assert outcome.error and (outcome.model, spare.requests, runner.notes) == (None, [], [])


def test_a_passing_fault_is_waited_out_before_the_fallback_is_asked(both, server, spare):
    server.script = in_turn(*[Fail(529)] * 4, answer("first"))
    assert both(retry_timeout=60).ask([task()])[0].model == OPENAI and not spare.requests


def test_a_task_stops_waiting_once_another_has_found_the_model_down(both, server, spare):
    waiting, replaced = threading.Event(), threading.Event()

    def script(prompt):
        if prompt.startswith("patient"):
            waiting.set()
            replaced.wait(30)
            return Fail(529)
        waiting.wait(30)
        return RETIRED

    server.script, spare.script = script, lambda _: replaced.set() or answer("spare")
    outcomes = both(retry_timeout=20).ask([task("patient"), task("hasty")])
    assert [outcome.model for outcome in outcomes] == [ANTHROPIC] * 2 and len(server.requests) == 2


def test_a_broken_fallback_does_not_keep_the_first_model_out(both, server, spare):
    server.script, spare.script = in_turn(*[Fail(529)] * 3, answer("first")), in_turn(RETIRED)
    runner = both()
    error = runner.ask([task("a")])[0].error
    assert "529" in error and "404" in error
    assert [runner.ask([task(name)])[0].model for name in "bc"] == [OPENAI] * 2


def never_pulled(*_):
    return 404, {"error": "model 'x' not found"}


def test_a_model_that_was_never_pulled_breaks_no_review_that_can_do_without_it(both, spare):
    spare.ollama = never_pulled
    runner = both(small_model=OLLAMA, fallback_model=OLLAMA)
    assert [outcome.model for outcome in runner.ask([task("a"), task("b", minor=True)])] == [OPENAI] * 2
    assert "ollama pull x" in runner.notes[0]


def test_a_fallback_that_was_never_pulled_hides_neither_the_outage_nor_its_end(both, server, spare):
    server.script, spare.ollama = in_turn(*[Fail(529)] * 3, answer("first")), never_pulled
    runner = both(fallback_model=OLLAMA)
    error = runner.ask([task("a")])[0].error
    assert "529" in error and "ollama pull x" in error
    assert runner.prompt_budget == both().prompt_budget and runner.ask([task("b")])[0].model == OPENAI


@pytest.mark.filterwarnings("ignore:Model .openai.gpt-4. is deprecated")
def test_a_fallback_that_is_down_narrows_no_prompt(both, server):
    server.script = in_turn(RETIRED)
    runner = both(fallback_model="openai:gpt-4")
    assert runner.ask([task()])[0].error and runner.prompt_budget == both().prompt_budget


def test_a_cloud_with_no_region_is_refused_before_it_is_needed(both, monkeypatch):
    monkeypatch.delenv("AWS_REGION")
    with pytest.raises(UsageError, match=r"`fallback_model`.*AWS_REGION"):
        both(fallback_model=BEDROCK)


@pytest.mark.parametrize("kind", ["azure", "openai"])
def test_another_deployment_is_asked_at_its_own_address(open_runner, server, kind):
    server.script = in_turn(RETIRED, answer("spare"))
    address = f"{server.url}/openai/deployments/first/chat/completions?api-version=2024-10-21"
    open_runner(f"{kind}:first", base_url=address, fallback_model=f"{kind}:second").ask([task()])
    assert server.requests[1].path == "/openai/deployments/second/chat/completions?api-version=2024-10-21"


def test_a_partial_answer_is_kept_if_the_fallback_gives_none(both, server, spare):
    server.script = in_turn('{"findings": [{"title": "kept"}, {"confidence": 9}]}', RETIRED)
    spare.script = in_turn(RETIRED)
    [outcome] = both().ask([task()])
    assert (titles(outcome), outcome.model, bool(outcome.error)) == (["kept"], OPENAI, True)


@pytest.mark.parametrize(("first", "second"), list(permutations([OPENAI, ANTHROPIC, GOOGLE, OLLAMA], 2)))
def test_each_address_sees_only_its_own_providers_key(open_runner, server, spare, first, second):
    server.script = in_turn(RETIRED)
    assert open_runner(first, base_url=server.url, fallback_model=second).ask([task()])[0].model == second
    for reached, own, other in ((server, first, second), (spare, second, first)):
        [request] = reached.requests
        assert f"the-{own.partition(':')[0]}-key" in str(request)
        assert f"the-{other.partition(':')[0]}-key" not in str(request)


def test_a_model_of_the_same_provider_stays_behind_the_gateway(both, server, spare):
    server.script = in_turn(RETIRED, answer("mini"))
    assert both(fallback_model=MINI).ask([task()])[0].model == MINI
    assert [request.body["model"] for request in server.requests] == ["gpt-4o", "gpt-4o-mini"] and not spare.requests


def test_choosing_further_models_changes_no_id_and_no_budget(both, server, change):
    asked = task()
    runner = both(fallback_model="openai:gpt-4", small_model=MINI)
    scope = (OPENAI, server.url, change.base.id, change.head.id, "")
    released = digest(scope, asked.role, asked.name, asked.prompt, asked.schema.model_json_schema(), length=20)
    assert runner.ask([asked])[0].task_id == released
    assert runner.prompt_budget == both(fallback_model="none").prompt_budget


def test_a_stored_answer_names_its_model_and_counts_only_while_that_is_chosen(both, server, spare):
    server.script = in_turn(RETIRED, answer("first"))
    both().ask([task()])
    again = both()
    assert (again.ask([task()])[0].model, again.usage.calls, len(server.requests)) == (ANTHROPIC, 0, 1)
    assert "earlier run" in again.notes[0]
    assert titles(both(fallback_model="none").ask([task()])[0]) == ["first"]
    assert both().ask([task()])[0].model == OPENAI


def test_the_models_share_one_limit(both, server, spare):
    server.script = in_turn(Say(answer("first"), input_tokens=600), RETIRED)
    spare.script = in_turn(Say(answer("spare"), input_tokens=600))
    runner = both(max_tokens=1_300)
    outcomes = [runner.ask([task(name)])[0] for name in "abc"]
    assert [outcome.model for outcome in outcomes] == [OPENAI, ANTHROPIC, None] and "max_tokens" in outcomes[2].error


def test_a_spent_budget_is_no_outage(both, spare):
    assert "max_cost" in both(max_cost=1e-6, fallback_model=OLLAMA).ask([task()])[0].error and not spare.requests


def test_only_a_minor_task_goes_to_the_small_model(both):
    outcomes = both(small_model=GOOGLE).ask([task("a"), task("b", minor=True)])
    assert [outcome.model for outcome in outcomes] == [OPENAI, GOOGLE]


@pytest.mark.parametrize("reply", [RETIRED, "No JSON."])
def test_the_first_model_does_what_the_small_one_cannot(both, spare, reply):
    spare.script = in_turn(reply)
    runner = both(small_model=GOOGLE)
    [outcome] = runner.ask([task(minor=True)])
    assert (outcome.model, outcome.error) == (OPENAI, None) and GOOGLE in runner.notes[0]


@pytest.mark.parametrize("seed", range(4))
def test_whichever_models_fail_a_task_that_is_not_minor_never_reaches_the_small_one(both, server, spare, seed):
    chance = random.Random(seed)
    server.script = spare.script = lambda _: chance.choice([RETIRED, Fail(529), "No JSON.", answer("a")])
    runner = both(small_model=GOOGLE)
    outcomes = runner.ask([task(f"{'minor' if n % 2 else 'major'} {n}", minor=bool(n % 2)) for n in range(16)])
    assert all(bool(outcome.answer) == bool(outcome.model) != bool(outcome.error) for outcome in outcomes)
    assert {request.prompt.split()[0] for request in spare.requests if "gemini" in request.path} == {"minor"}


def test_the_hand_off_calls_no_other_model(open_runner, spare):
    with pytest.raises(Waiting):
        open_runner("agent", small_model=GOOGLE, fallback_model=ANTHROPIC).ask([task(minor=True)])
    assert not spare.requests


@pytest.mark.parametrize("key", ["small_model", "fallback_model"])
@pytest.mark.parametrize(("model", "said"), [("agent", "hand-off"), ("gpt-4o", "Unknown"), (GOOGLE, "GOOGLE_API_KEY")])
def test_a_model_that_cannot_work_is_refused_before_it_is_needed(both, monkeypatch, key, model, said):
    monkeypatch.delenv("GOOGLE_API_KEY")
    with pytest.raises(UsageError, match=f"`{key}`.*{said}"):
        both(**{key: model})


def reviewing(prompt):
    if '"decisions"' in prompt:
        return keep_all(prompt)
    return {"report": "A map."} if '"report"' in prompt else {"findings": [reported("page0.txt", "Page 0")]}


@pytest.fixture
def review(repo, assay, server, spare):
    server.script = spare.script = reviewing
    return lambda *flags: assay("review", "-C", repo.path, "--model", OPENAI, "--base-url", server.url, *flags)


def test_every_report_names_the_model_that_answered(repo, review, server):
    repo.branch({}, {"page0.txt": "Page 0\n"})
    server.script = in_turn(RETIRED)
    for form in ("text", "markdown"):  # The second is answered from the store.
        assert f"standard · {ANTHROPIC} ·" in review("--fallback-model", ANTHROPIC, "--format", form).out
    found = review("--fallback-model", ANTHROPIC, "--format", "json").json
    assert (found["model"], {each["model"] for each in found["tasks"]}) == (OPENAI, {ANTHROPIC})
    assert found["coverage"]["status"] == "complete"
    assert ANTHROPIC in review("--fallback-model", ANTHROPIC, "--format", "github").json["body"]


def test_the_small_model_scouts_but_neither_reads_nor_verifies(repo, review):
    repo.branch({}, {f"page{n}.txt": f"Page {n}\n" for n in range(51)})
    flags = ("--small-model", GOOGLE, "--preset", "team", "--roles", "bug-hunter")
    answered = {(each["role"], each["model"]) for each in review(*flags, "--format", "json").json["tasks"]}
    assert answered == {("scout", GOOGLE), ("reviewer", OPENAI), ("judge", OPENAI)}
    assert f"{GOOGLE} (2 tasks)" in review(*flags, "--format", "markdown").out


@pytest.mark.filterwarnings("ignore:Model .openai.gpt-4. is deprecated")
@pytest.mark.parametrize("answers_of_the_first", [0, 1])
def test_prompts_are_cut_again_for_a_fallback_with_a_smaller_window(repo, review, server, answers_of_the_first):
    lines = "".join(f"Line {n} of a page that is rather long.\n" for n in range(150))
    repo.branch({}, {f"page{n}.txt": f"Page {n}\n{lines}" for n in range(6)})

    def script(prompt):
        is_first = next(each for each in reversed(server.requests) if each.prompt == prompt).body["model"] == "gpt-4o"
        return RETIRED if is_first and len(server.requests) > answers_of_the_first else reviewing(prompt)

    server.script = script
    found = review("--fallback-model", "openai:gpt-4", "--format", "json").json  # Its window is 8,192 tokens.
    assert found["coverage"]["status"] == "complete" and found["findings"][0]["evidence"] == "judged"
    longest = {
        model: max(len(each.prompt) for each in server.requests if each.body["model"] == model)
        for model in ("gpt-4", "gpt-4o")
    }
    assert longest["gpt-4"] < 8_192 * 3 < longest["gpt-4o"]


def test_a_repository_cannot_choose_them(repo, review, server, spare):
    repo.branch({".assay.toml": f'fallback_model = "{ANTHROPIC}"\nsmall_model = "{GOOGLE}"\n'}, {"a.txt": "a\n"})
    server.script = in_turn(RETIRED)
    notes = " ".join(review("--format", "json").json["notes"])
    assert "`fallback_model` is ignored" in notes and "`small_model` is ignored" in notes and not spare.requests


@pytest.mark.parametrize("broken", ["model", "small", "fallback"])
def test_the_doctor_tries_each_model_on_its_own(repo, assay, server, broken):
    def script(_):
        return RETIRED if server.requests[-1].body["model"] == broken else {"word": ""}

    server.script = script
    flags = ["--model=openai:model", "--small-model=openai:small", "--fallback-model=openai:fallback"]
    result = assay("doctor", "-C", repo.path, "--online", "--base-url", server.url, *flags)
    errors = [line.split()[1] for line in result.out.splitlines() if line.startswith("error")]
    assert (result.code, errors, len(server.requests)) == (2, [broken], 3)


def test_the_doctor_names_a_missing_key_and_a_model_that_is_not_used(repo, assay, monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY")
    monkeypatch.setenv("ASSAY_FALLBACK_MODEL", GOOGLE)
    result = assay("doctor", "-C", repo.path, "--model", OPENAI)
    assert result.code == 2 and "`fallback_model` (--fallback-model): The model" in result.out
    result = assay("doctor", "-C", repo.path)
    assert result.code == 0 and "`fallback_model` is not used" in result.out
