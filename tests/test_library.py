import pytest

import assay


def test_a_review_from_python(repo):
    repo.branch({"a.py": "x = 1\n"}, {"a.py": "x = missing\n", "b.py": "y = missing\n"})
    review = assay.review("main..feature", repo_path=repo.path, exclude=["b.py"])
    assert isinstance(review, assay.Review)
    assert [(finding.path, finding.start_line) for finding in review.shown] == [("a.py", 1)]


def test_a_hand_off_and_a_mistake_raise_their_own_errors(repo):
    repo.branch({"a.py": "x = 1\n"}, {"a.py": "x = 2\n"})
    with pytest.raises(assay.Waiting) as waiting:
        assay.review(repo_path=repo.path, model="agent")
    assert waiting.value.tasks[0].prompt_path.exists()
    with pytest.raises(assay.UsageError, match="modle"):
        assay.review(repo_path=repo.path, modle="agent")
