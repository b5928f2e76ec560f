"""The whole service as a process, on each database."""

import threading

from tests.support.model_server import ModelServer
from tests.support.service import SECRET, Service


def test_from_delivery_to_review_across_an_outage_and_a_crash(database_url, github, assay, tmp_path):
    hook, answer = github.webhook(SECRET), threading.Event()
    first = github.pull({"a.txt": "one\n"}, {"a.txt": "two\n"})
    second = github.pull({}, {"b.txt": "three\n"})
    settings = {"worker_timeout": 3, "max_reviews": 4, "max_reviews_per_repo": 1, "max_retries": 7}

    def why(pull):
        return assay("why", f"acme/shop#{pull.number}", "--format", "json").json

    with ModelServer(lambda prompt: answer.wait(120) and {"findings": []}) as model:
        flags = ("--model", "openai:gpt-4o", "--base-url", model.base_url)
        github.down = True
        with Service(tmp_path / "first.log", *flags, **settings) as service:
            assert service.deliver(hook) == [202, 202]
            assert service.get("/health").json()["status"] == "ok"
            service.wait_for(lambda: any(request.status == 503 for request in github.requests))
            github.down = False
            service.wait_for(lambda: model.requests)
            assert sorted(str(why(pull)["blocking_gate"]) for pull in (first, second)) == ["None", "in_progress"]
        answer.set()

        unannounced = github.pull({}, {"c.txt": "four\n"})
        pulls = (first, second, unannounced)
        with Service(tmp_path / "second.log", *flags, "--repo", "acme/shop", **settings) as service:
            service.wait_for(lambda: len(service.events("review_finished")) == 3)
            assert service.events("jobs_taken_over")
            assert 'assay_pulls{status="reviewed"} 3.0' in service.get("/metrics").text
            assert service.stop() == 0
    assert [[review.commit_id for review in pull.reviews] for pull in pulls] == [[pull.head_sha] for pull in pulls]
    assert github.token not in service.log.read_text()
