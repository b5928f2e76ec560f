import pytest

from tests.support.posting_faults import run_seed


@pytest.mark.parametrize("seed", [0, 3])
def test_random_faults_lose_nothing_and_double_nothing(github, tmp_path, seed):
    outcome = run_seed(seed, tmp_path)
    assert outcome.faults and outcome.problems == []
