import random
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from assay.models.exchange import ModelFailure, RateLimited
from assay.models.patience import Patience
from assay.settings.schema import Settings
from tests.support.model_server import Fail, Say, in_turn
from tests.support.providers import OPENAI, READ, REASONING, address_for, every_provider
from tests.support.tasks import answer, task, titles

OVERLOADED = Fail(529, "Overloaded")


@every_provider
def test_a_live_reply_may_outlast_the_timeout(ask, server, model):
    assert titles(ask(Say(answer("a"), pause=0.15), model=model, model_timeout=1)) == ["a"]
    assert server.requests[0].is_streamed


@every_provider
@pytest.mark.parametrize("breaks", ["ends", "drops", "stalls", "errs"])
def test_a_broken_stream_is_paid_for_but_never_taken_as_the_answer(open_runner, ask, server, model, breaks):
    ask(answer(), model=model, asked=task("Loading the client may take longer than the timeout."))
    server.requests.clear()
    server.script = in_turn(Say(answer("draft") + " " * 200, breaks=breaks), answer("a"))
    runner = open_runner(model, base_url=address_for(model, server), model_timeout=0.7 if breaks == "stalls" else 60)
    assert titles(runner.ask([task()])[0]) == ["a"]
    assert server.requests[-1].prompt == server.requests[0].prompt and runner.usage.calls == 2


def test_stalls_are_waited_out_beyond_the_retries(ask):
    ask(answer(), asked=task("Loading the client may take longer than the timeout."))
    stall = Say(answer("draft") + " " * 200, breaks="stalls")
    assert titles(ask(stall, stall, answer("a"), model_timeout=0.7, retries=1)) == ["a"]


@every_provider
def test_a_finished_reply_survives_a_lost_connection(ask, server, model):
    assert titles(ask(Say(answer("a"), breaks="drops at the end"), model=model)) == ["a"]
    assert len(server.requests) == 1


@every_provider
def test_faults_use_up_neither_turns_nor_corrections(ask, model):
    burst = [OVERLOADED, Fail(429), Fail(500), OVERLOADED]
    outcome = ask(*burst, READ, *burst, "no JSON", *burst, answer("a"), model=model, retries=1, max_turns=3)
    assert (titles(outcome), outcome.error) == (["a"], None)


def test_later_tasks_do_not_wait_for_the_same_outage_again(open_runner, server):
    server.script = in_turn(OVERLOADED)
    runner = open_runner(OPENAI, base_url=server.url, retry_timeout=0.3)
    assert "529" in runner.ask([task("a")])[0].error
    time.sleep(0.1)
    server.requests.clear()
    assert "529" in runner.ask([task("b")])[0].error and len(server.requests) == 3


@pytest.mark.parametrize(("fault", "retries"), [(OVERLOADED, 0), (Fail(429, headers={"Retry-After": 86400}), 2)])
def test_what_is_not_waited_for(ask, server, fault, retries):
    assert ask(fault, answer(), retries=retries).error and len(server.requests) == 1


@every_provider
def test_a_wrong_address_is_not_waited_for(open_runner, server, model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        [outcome] = open_runner(model, base_url=address_for(model, server)).ask([task()])
    assert "--base-url" in outcome.error


def test_a_server_that_refuses_to_stream(ask, server):
    refusal = Fail(400, "Your organization must be verified to stream this model.")
    assert titles(ask(refusal, answer("a"), model=REASONING, retries=0)) == ["a"]
    assert [request.is_streamed for request in server.requests] == [True, False]


def test_a_reply_without_end_is_refused(ask, server):
    rambling = random.Random(0).randbytes(600_000).hex()
    assert "longer than" in ask(Say(reasoning=rambling)).error and len(server.requests) == 1


def test_a_rate_limit_holds_back_other_requests_and_stopping_frees_them():
    paused, sent = threading.Event(), []
    patience = Patience(Settings(), lambda *_: paused.set())

    def limited():
        raise RateLimited("429", retry_after=100)

    with ThreadPoolExecutor() as pool:
        first = pool.submit(patience.persist, limited)
        paused.wait(30)
        second = pool.submit(patience.persist, lambda: sent.append("second"))
        time.sleep(0.05)
        patience.stop()
    assert not sent and [type(each.exception()) for each in (first, second)] == [ModelFailure] * 2


def test_fewer_requests_go_out_after_a_rate_limit(monkeypatch):
    monkeypatch.setattr("assay.models.patience.FIRST_PAUSE_SECONDS", 0.001)
    patience = Patience(Settings(concurrency=4), lambda *_: None)
    together, entered, finish, tried = (
        threading.Barrier(4, timeout=30),
        threading.Semaphore(0),
        threading.Event(),
        set(),
    )

    def request():
        if threading.get_ident() not in tried:
            tried.add(threading.get_ident())
            together.wait()
            raise RateLimited("429")
        entered.release()
        return finish.wait(30)

    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(patience.persist, request) for _ in range(4)]
        admitted = [entered.acquire(timeout=seconds) for seconds in (30, 30, 0.1)]
        finish.set()
    assert admitted == [True, True, False] and all(future.result() for future in futures)


@every_provider
def test_under_seeded_faults_every_task_is_answered_and_none_twice(open_runner, server, model):
    names = [f"task-{number}" for number in range(12)]
    chances, finished = {name: random.Random(model + name) for name in names}, Counter()

    def script(prompt):
        name = prompt.split()[0]
        broken = [Say(answer("draft") + " " * 200, breaks=how) for how in ("ends", "drops", "errs")]
        if chances[name].random() < 0.6:
            return chances[name].choice([Fail(429), OVERLOADED, *broken])
        finished[name] += 1
        return answer(name)

    runner = open_runner(model, base_url=address_for(model, server))
    runner.ask([task("The server shows that it can stream.")])
    server.script = script
    assert [titles(outcome) for outcome in runner.ask([task(name) for name in names])] == [[name] for name in names]
    assert finished == Counter(names)
