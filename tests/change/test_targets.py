import pytest

from assay.change.git import Git
from assay.change.reader import read_change
from assay.change.revisions import open_local
from assay.errors import UsageError


def changed(folder, target=None, base=None):
    with open_local(Git.discover(folder), target, base) as revisions:
        return {file.path: file.status for file in read_change(revisions).files}


def everything_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_target_takes_the_branch_and_all_uncommitted_work_and_touches_nothing(repo):
    repo.branch({"edited": "1\n", "deleted": "d\n", ".gitignore": "ignored\n"}, {"committed": "c\n"})
    repo.write({"staged": "s\n"})
    repo.git("add", "staged")
    repo.write(
        {"edited": "2\n", "deleted": None, "deep/untracked": "u\n", "ignored": "i\n", "huge.py": "x" * 2_000_000}
    )
    before = everything_in(repo.path)
    assert changed(repo.path / "deep") == {
        "committed": "added",
        "staged": "added",
        "edited": "modified",
        "deleted": "deleted",
        "deep/untracked": "added",
        "huge.py": "added",
    }
    assert everything_in(repo.path) == before


@pytest.mark.parametrize("target", [None, "main..feature", "main...feature", "main.."])
def test_what_the_base_gained_later_is_not_part_of_the_change(repo, target):
    repo.branch({"a": "1\n"}, {"b": "1\n"})
    repo.git("checkout", "-q", "main")
    repo.commit({"later": "2\n"})
    repo.git("checkout", "-q", "feature")
    assert changed(repo.path, target) == {"b": "added"}


def test_one_commit_even_the_first(repo):
    first, second = repo.branch({"a": "1\n"}, {"b": "2\n"})
    assert (changed(repo.path, first), changed(repo.path, second)) == ({"a": "added"}, {"b": "added"})


def test_a_repository_with_no_commit(repo):
    repo.write({"a": "1\n"})
    assert changed(repo.path) == {"a": "added"}


def test_bare_clones_and_linked_worktrees(repo, tmp_path):
    repo.branch({"a": "1\n"}, {"b": "2\n"})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    repo.git("worktree", "add", "-q", "--detach", tmp_path / "linked")
    (tmp_path / "linked" / "c").write_text("3\n")
    assert changed(tmp_path / "bare", "main..feature") == {"b": "added"}
    assert changed(tmp_path / "linked") == {"b": "added", "c": "added"}


@pytest.mark.parametrize("target", [None, "HEAD", "main..HEAD"])
def test_a_shallow_clone_is_an_error_and_never_an_empty_change(repo, tmp_path, target):
    repo.branch({"a": "1\n"}, {"b": "2\n"})
    repo.git("clone", "-q", "--depth=1", f"file://{repo.path}", tmp_path / "shallow")
    with pytest.raises(UsageError, match="shallow"):
        changed(tmp_path / "shallow", target)


def test_an_unusual_default_branch_must_be_named_if_there_is_a_choice(repo):
    repo.branch({"a": "1\n"}, {"b": "2\n"})
    repo.git("branch", "-m", "main", "stable")
    assert changed(repo.path) == {"b": "added"}
    repo.git("branch", "another")
    with pytest.raises(UsageError, match="--base"):
        changed(repo.path)
    assert changed(repo.path, base="stable") == {"b": "added"}
    repo.git("config", "init.defaultBranch", "stable")
    assert changed(repo.path) == {"b": "added"}


def test_strict_line_ending_settings_do_not_stop_a_review(repo):
    repo.commit({"a": "1\n"})
    repo.git("config", "core.autocrlf", "true")
    repo.git("config", "core.safecrlf", "true")
    repo.write({"b": "2\n"})
    assert changed(repo.path) == {"b": "added"}


@pytest.mark.parametrize("target", ["nope", "--output=x", "nope..HEAD"])
def test_an_unknown_revision_is_named(repo, target):
    repo.commit({"a": "1\n"})
    with pytest.raises(UsageError, match="is not a commit"):
        changed(repo.path, target)


def test_a_hooks_variables_do_not_redirect_git(repo, monkeypatch):
    repo.branch({"a": "1\n"}, {"b": "2\n"})
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    assert changed(repo.path) == {"b": "added"}
