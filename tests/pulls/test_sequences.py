"""A few seeded lives of a pull request. `python -m benchmarks.sequences` runs many, and replays one."""

import pytest

from tests.support.sequences.sequence import run_seed
from tests.support.sequences.talk_sequence import TalkWorld


@pytest.mark.parametrize("seed", range(8))
def test_every_approval_is_earned_and_every_post_is_new(seed, tmp_path):
    outcome = run_seed(seed, tmp_path)
    assert not outcome.problems, str(outcome)


@pytest.mark.parametrize("seed", range(3))
def test_every_comment_gets_its_reply_once_and_talk_earns_no_approval(seed, tmp_path):
    outcome = run_seed(seed, tmp_path, kind=TalkWorld)
    assert not outcome.problems, str(outcome)
