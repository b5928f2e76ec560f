import pytest

from assay.models.providers import Provider
from assay.models.streaming import Queue, Stream
from tests.support.model_faults import run_seed


@pytest.mark.parametrize("seed", [0, 1, 8, 12, 14])
def test_a_review_completes_through_faults_and_pays_for_no_reply_twice(tmp_path, seed):
    outcome = run_seed(seed, tmp_path, model_timeout=8)
    assert outcome.faults and outcome.problems == []


def test_a_review_that_gives_up_is_noticed(tmp_path):
    assert "it differs from the undisturbed review" in run_seed(14, tmp_path, retries=0).problems[0]


def test_a_reply_that_is_paid_for_twice_is_noticed(tmp_path, monkeypatch):
    send = Provider.request

    def send_twice(provider, *request):
        send(provider, *request[:-1], Stream(Queue()))
        return send(provider, *request)

    monkeypatch.setattr(Provider, "request", send_twice)
    monkeypatch.setattr("tests.support.model_faults._CHANCES", {None: 1})
    [problem] = run_seed(14, tmp_path).problems
    assert "too many were paid for" in problem
