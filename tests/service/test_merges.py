"""The service records at the merge what became of its findings."""

import pytest

from assay.service.backend import Backend
from assay.service.work import Work
from assay.settings.load import Overrides
from assay.settings.service import ServiceSettings
from assay.store.outcomes import Tally, tally_outcomes
from assay.store.pull_state import PullId
from assay.store.pulls import load_state
from tests.support.github import faults

PULL = PullId("acme/shop", 1)
RULE = "[[custom_rules]]\nid = 'todo'\npattern = 'TODO'\nmessage = 'Finish it.'\nseverity = 'major'\n"


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_merge_is_recorded_once_and_a_failure_is_made_up_for(github, database, is_refused):
    pull = github.pull({".assay.toml": RULE}, {"a.txt": "TODO one\n", "b.txt": "TODO two\n"})
    settings = ServiceSettings(debounce_seconds=0)
    work = Work(database, settings, Backend(database, settings, Overrides({"model": "none"})), "worker")
    work.refresh(PULL)
    work.review(PULL, pull.head_sha)
    pull.push({"a.txt": "one\n"})
    pull.merge()
    if is_refused:
        github.fail("GET", "/reviews", faults.ServerError(), times=None)
    assert work.refresh(PULL) and load_state(database, PULL).status == "merged"
    expected = [Tally("acme/shop", fixed=1, open=1)]
    assert tally_outcomes(database) == ([] if is_refused else expected)
    github.rules.clear()
    work.record_merges()
    requests = len(github.requests)
    work.record_merges()
    assert (tally_outcomes(database), len(github.requests)) == (expected, requests)
