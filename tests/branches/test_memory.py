import pytest

from assay.store.database import Database
from assay.store.tables import branch_reviews
from tests.support.branches import BASE, edited, statuses
from tests.support.cli import finding_these, reported

ALPHA = {"at10": "BUG alpha"}


def test_a_second_review_reads_what_is_new_and_keeps_the_open_finding(author, repo):
    objects = repo.git("count-objects"), repo.git("for-each-ref")
    assert statuses(author.review()) == {"alpha": "new"}
    repo.write({"a.txt": "first\n" + edited(**ALPHA)})
    review = author.review()
    assert "first" in author.read and "+BUG" not in author.read.replace("+ ", "+")
    assert (statuses(review), review["verdict"], author.code) == ({"alpha": "open"}, "comment", 1)
    assert (repo.git("count-objects"), repo.git("for-each-ref")) == objects
    (old,) = review["earlier"]
    assert (old["start_line"], old["suggestion"], old["excerpt"]["first_line"]) == (12, "mended alpha", 10)
    assert "With an empty input" in author.run("show", "--finding", old["id"]).out
    assert "With an empty input" in author.run("show").out
    assert len(author.run("show", "--format", "sarif").json["runs"][0]["results"]) == 1
    assert author.run("fix", "--yes").code == 0
    assert "mended alpha" in (repo.path / "a.txt").read_text()
    review = author.review()
    assert (statuses(review), review["verdict"], author.code) == ({"alpha": "fixed"}, "approve", 0)


def test_the_same_command_gives_the_same_review_without_a_call(author, repo):
    for text in (edited(**ALPHA), edited(**ALPHA, at40="BUG beta"), edited(at40="BUG beta")):
        repo.write({"a.txt": text})
        first, again = author.review(), author.review()
        assert author.calls == 0
        assert [first[key] for key in ("id", "findings", "earlier", "notes")] == [
            again[key] for key in ("id", "findings", "earlier", "notes")
        ]


def test_a_commit_an_amend_and_a_rebase_are_nothing_new(author, repo):
    def rebase():
        repo.git("checkout", "-q", "main")
        repo.commit({"a.txt": "top\n" + BASE})
        repo.git("rebase", "-q", "main", "feature")

    author.review()
    for step in (lambda: repo.commit({}), lambda: repo.git("commit", "-q", "--amend", "-m", "other"), rebase):
        step()
        review = author.review()
        assert (statuses(review), author.calls, author.code) == ({"alpha": "open"}, 0, 1)
    assert review["earlier"][0]["start_line"] == 12


@pytest.mark.parametrize("merge", [("--ff-only",), ("--squash",)])
def test_a_name_that_is_used_again_after_a_merge_starts_anew(author, repo, merge):
    repo.commit({})
    author.review()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", *merge, "feature")
    repo.commit({})
    repo.git("checkout", "-q", "-B", "feature")
    repo.write({"a.txt": edited(**ALPHA, at12="next")})
    review = author.review()
    assert (review["earlier"], review["verdict"]) == ([], "approve")


def test_a_narrower_base_sets_a_finding_aside_and_does_not_lose_it(author, repo):
    repo.commit({})
    repo.commit({"b.txt": edited(at5="more")})
    author.review()
    assert statuses(author.review("--base", "HEAD~1")) == {}
    assert statuses(author.review()) == {"alpha": "open"}


@pytest.mark.parametrize("checkout", [("main",), ("--detach",)])
def test_the_default_branch_and_a_detached_head_remember_too(author, repo, checkout):
    repo.git("checkout", "-q", *checkout)
    author.review()
    repo.write({"b.txt": edited(at5="more")})
    assert statuses(author.review()) == {"alpha": "open"}
    repo.commit({})
    if "--detach" in checkout:
        repo.git("checkout", "-q", "--detach", "main")
    repo.write({"b.txt": edited(at30="other work")})
    assert statuses(author.review()) == {}


def test_the_memory_follows_the_branch_into_a_worktree_and_a_range_but_not_a_commit(author, repo, tmp_path):
    author.review()
    head = repo.commit({})
    repo.git("checkout", "-q", "main")
    assert statuses(author.review("main..feature")) == {"alpha": "open"}
    assert [author.review(target)["earlier"] for target in (head, f"main..{head}")] == [[], []]
    repo.git("worktree", "add", "-q", tmp_path / "other", "feature")
    author.folder = tmp_path / "other"
    assert statuses(author.review()) == {"alpha": "open"}


def test_a_staged_review_settles_nothing_that_is_not_staged(author, repo):
    author.review()
    repo.write({"b.txt": edited(at5="BUG beta")})
    repo.git("add", "b.txt")
    assert statuses(author.review("--staged")) == {"beta": "new"}
    assert statuses(author.review()) == {"alpha": "open", "beta": "open"}


def test_going_back_opens_a_fixed_finding_again(author, repo):
    author.review()
    repo.write({"a.txt": edited(at10="mended")})
    assert statuses(author.review()) == {"alpha": "fixed"}
    repo.write({"a.txt": edited(**ALPHA, at50="more")})
    assert (statuses(author.review()), author.code) == ({"alpha": "open"}, 1)


def test_stashed_work_is_not_fixed(author, repo):
    author.review()
    repo.git("stash", "-q")
    assert (author.review()["earlier"], author.code) == ([], 0)
    repo.git("stash", "pop", "-q")
    assert (statuses(author.review()), author.calls) == ({"alpha": "new"}, 0)


def test_no_model_settles_no_opinion_and_is_not_built_upon(author, repo):
    author.review()
    repo.write({"a.txt": edited(at10="mended")})
    assert statuses(author.run("review", "--format", "json").json) == {"alpha": "open"}
    assert statuses(author.review()) == {"alpha": "fixed"} and "mended" in author.read
    assert statuses(author.run("review", "--format", "json").json) == {"alpha": "fixed"}


@pytest.mark.parametrize("flags", [("--fresh",), ("--preset", "passes")])
def test_another_reading_of_the_same_code_forgets_nothing(author, repo, flags):
    author.review()
    for _ in range(2):
        assert (statuses(author.review(*flags)), author.code) == ({"alpha": "open"}, 1)
    repo.write({"b.txt": edited(at5="more")})
    assert statuses(author.review("--fresh")) == {"alpha": "open"} and "BUG alpha" in author.read


@pytest.mark.parametrize(("severity", "status"), [("major", "new"), ("nit", "open")])
def test_a_restated_finding_is_shown_in_full_unless_it_weighs_less(author, repo, severity, status):
    author.review()
    script = finding_these(reported("a.txt", "BUG alpha", "alpha", severity=severity))
    result = author.assay.answering(script, "review", "-C", repo.path, "--fresh", "--fail-on", "major")
    assert (statuses(result.json), result.code) == ({"alpha": status}, 1)


def test_a_suggestion_is_not_applied_to_lines_that_changed(author, repo):
    author.review()
    repo.write({"a.txt": edited(at10="BUG alpha, and more")})
    (old,) = author.review()["earlier"]
    assert (old["status"], old["suggestion_status"]) == ("open", "rejected")


def test_a_dismissal_counts_at_once_is_shown_later_and_can_be_undone(author, repo):
    id = author.review()["findings"][0]["id"]
    assert author.run("dismiss", id[:4].upper(), "--reason", "Never [b]empty[/b]").code == 0
    assert author.run("show", "--format", "json").json["verdict"] == "approve"
    for text in (BASE, edited(at5="more"), edited(at5="yet more")):
        repo.write({"b.txt": text})
        review = author.review()
        assert (statuses(review), review["verdict"], author.code) == ({"alpha": "wont_fix"}, "approve", 0)
        assert "Never [b]empty[/b]" in author.run("show").out
    assert author.run("dismiss", id, "--undo").code == 0
    assert author.run("show", "--format", "json").json["verdict"] == "comment"
    assert (statuses(author.review()), author.code) == ({"alpha": "open"}, 1)


def test_bad_dismissals_name_their_cause(author, repo):
    assert "Run `assay review`" in author.run("dismiss", "ab", "--reason", "x").err
    id = author.review()["findings"][0]["id"]
    for arguments, said in [
        ((id,), "--reason"),
        ((id, "--reason", " "), "--reason"),
        ((id, "--reason", "x" * 1001), "limit"),
        (("zz", "--reason", "x"), f"Open findings: {id}"),
        (("", "--reason", "x"), "No finding"),
        ((id, "--undo"), "None is dismissed"),
        ((id, "--reason", "x", "--branch", "main"), "No finding of branch main"),
    ]:
        result = author.run("dismiss", *arguments)
        assert result.code == 2 and said in result.err
    repo.write({"a.txt": edited(at10="mended")})
    author.review()
    assert "already fixed" in author.run("dismiss", id, "--reason", "x").err


def test_a_dismissed_secret_does_not_cover_another_and_neither_is_stored(author, repo):
    def review():
        return author.run("review", "--fail-on", "major", "--format", "json")

    first, second = ("ghp_" + tail * 3 for tail in ("Zq8Xw2Lk9Vb4", "Hn5Tc7Rm3Jd6"))
    repo.write({"a.txt": edited(at10=f'token = "{first}"')})
    author.run("dismiss", review().json["findings"][0]["id"], "--reason", f"{first} is revoked")
    repo.write({"a.txt": "top\n" + edited(at10=f'token = "{first}"')})
    assert review().code == 0
    repo.write({"a.txt": "top\n" + edited(at10=f'token = "{second}"')})
    assert review().code == 1
    with Database() as database:
        assert "ghp_" not in str(database.execute(branch_reviews.select()))
    repo.write({"a.txt": edited(at10="token = read()")})
    assert review().code == 0


def test_a_branch_can_forget(author, repo):
    author.review()
    repo.write({"b.txt": edited(at5="more")})
    assert "Forgot" in author.run("forget").out
    assert "Nothing is remembered" in author.run("forget").out
    assert author.review()["earlier"] == [] and "BUG alpha" in author.read


def test_a_damaged_memory_is_passed_over_and_everything_is_read(author, repo):
    author.review()
    with Database() as database:
        database.execute(branch_reviews.update().values(document="{"))
    repo.write({"b.txt": edited(at5="more")})
    assert author.review()["coverage"]["status"] == "complete" and "BUG alpha" in author.read


def test_part_of_a_change_never_counts_as_the_whole(author, repo):
    author.review()
    repo.write({"a.txt": edited(at10="mended"), "b.txt": edited(at5="more")})
    review = author.review("--path", "./b.*")
    assert "more" in author.read and "mended" not in author.read
    assert (statuses(review), review["verdict"], author.code) == ({"alpha": "open"}, "comment", 3)
    assert "--path" in review["coverage"]["gaps"][0]
    review = author.review("--path", "a.txt", "--path", "b.txt")
    assert (statuses(review), review["verdict"]) == ({"alpha": "fixed"}, "comment")
    repo.commit({})
    assert author.review()["verdict"] == "approve" and "mended" in author.read


@pytest.mark.parametrize("patterns", [["nothing/"], ["a.txt", "c.txt"], [""], ["!a.txt"], ["b.txt"], ["\\"]])
def test_a_pattern_that_matches_nothing_is_refused(author, patterns):
    result = author.run("review", *(f"--path={pattern}" for pattern in patterns))
    assert result.code == 2 and "--path" in result.err + result.out


def test_a_renamed_branch_keeps_its_findings_and_dismissals(author, repo):
    [finding] = author.review()["findings"]
    repo.git("branch", "-m", "second")
    repo.git("branch", "-m", "third")
    repo.write({"b.txt": edited(at5="fine")})
    assert (statuses(author.review()), author.code) == ({"alpha": "open"}, 1)
    author.run("dismiss", finding["id"], "--reason", "Meant.")
    repo.git("branch", "-m", "feature")
    assert statuses(author.review()) == {"alpha": "wont_fix"}
    repo.git("branch", "-m", "fourth")
    assert "Forgot" in author.run("forget").out
    assert author.review()["earlier"] == []


def test_a_finding_that_was_found_again_can_still_be_fixed(assay, repo):
    repo.branch({"a.py": "A = 1\n"}, {})

    def review(text):
        repo.write({"a.py": text})
        return assay("review", "-C", repo.path, "--format", "json").json

    conflict = "<<<<<<< ours\nA = 2\n=======\nA = 3\n>>>>>>> theirs\n"
    review(conflict)
    assert set(statuses(review("A = 2\n")).values()) == {"fixed"}
    again = review(f"{conflict}B = 1\n")
    assert set(statuses(again).values()) == {"open"}
    assert {new["repeats"] for new in again["findings"]} - {None} == {old["id"] for old in again["earlier"]}
    assert set(statuses(review("A = 3\n")).values()) == {"fixed"}
