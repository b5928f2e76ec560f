import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from assay.findings.finding import Finding
from assay.forge import http
from assay.forge.connect import connect_to
from assay.forge.protocol import ForgeError
from assay.pipeline.request import Request
from assay.pipeline.run import blank_review
from assay.pulls.prepare import NotPosted
from assay.pulls.publish import publish
from assay.report.markers import parse_review_marker, review_marker
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.store.postings import record_posting
from assay.targets import open_job
from tests.support.cli import reported
from tests.support.github import faults
from tests.support.postgres import database_url, postgres
from tests.support.pulls import CRASH, FILLER, OFF_BY_ONE, creations, pauses, post, pull

__all__ = ["database_url", "pauses", "post", "postgres", "pull"]


@pytest.fixture
def review(pull):
    """A finished review of the pull request, made without a model."""
    with open_job(Request(pull.url, None, source="off")) as opened:
        blank = blank_review(opened.job, 0)
    blank = blank.but(files=tuple(file.but(read=True) for file in blank.files))
    lines = {"cart.py": 16, "page.py": 2}
    findings = [Finding(**f, start_line=lines[f["path"]], end_line=lines[f["path"]]) for f in (CRASH, OFF_BY_ONE)]
    done = blank.adding(findings=findings)
    return done.but(verdict="request_changes", coverage=done.coverage.but(status="complete"))


def send(review, url=None, allow_approve=True, **settings):
    with Database(url) as database, connect_to(review.target.pull) as forge:
        return publish(review, forge, Settings(**settings), database, allow_approve=allow_approve)


def clean(review):
    return review.but(findings=(), verdict="approve")


def test_one_atomic_review_that_the_real_gh_reads_back(github, pull, post):
    result = post()
    assert result.code == 0, result.err
    [review] = pull.reviews
    assert (review.state, review.commit_id, len(creations(github))) == ("COMMENTED", pull.head_sha, 1)
    assert f"{pull.url}#pullrequestreview-{review.id}" in result.err
    assert "Findings: 2 total | 0B 1C 1M | COMMENT" in result.err
    [seen] = json.loads(github.gh("pr", "view", "1", "--repo", "acme/shop", "--json", "reviews"))["reviews"]
    assert (seen["author"]["login"], seen["body"]) == ("reviewer", review.body)
    comments = json.loads(github.gh("api", "--paginate", "repos/acme/shop/pulls/1/comments"))
    assert [(comment["path"], comment["line"]) for comment in comments] == [("cart.py", 16), ("page.py", 2)]


def test_the_same_command_posts_once_even_without_its_database(github, pull, post, assay, monkeypatch, tmp_path):
    first = post()
    asked = len(assay.asked)
    again = post()
    assert (again.json["id"], len(assay.asked)) == (first.json["id"], asked)
    assert "already posted" in again.err
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "another-machine"))
    assert post().code == 0
    assert len(creations(github)) == 1


def test_a_fresh_review_is_added_without_repeating_a_comment(pull, post):
    post()
    assert "previous reviews remain" in post("--fresh").err
    assert [len(review.comments) for review in pull.reviews] == [2, 0]


def test_ranges_and_removed_lines_are_anchored(github, post):
    before = {"gate.py": "def enter(user):\n    check(user)\n    return user\n" + FILLER}
    after = {"gate.py": "def enter(user):\n    return user\n" + FILLER + "A = 1\nB = 2\n"}
    other = github.pull(before, after, repo="acme/gate", body="Edits gate.py.")
    findings = [reported("gate.py", "check(user)", "Unchecked"), reported("gate.py", "A = 1\nB = 2", "Swapped")]
    assert post(findings=findings, target=other.url).code == 0
    anchors = {(comment.side, comment.start_line, comment.line) for comment in other.comments}
    assert anchors == {("LEFT", None, 2), ("RIGHT", 15, 16)}


def test_what_cannot_go_inline_goes_in_the_body(github, pull, review):
    outside = Finding(path="cart.py", start_line=1, end_line=1, title="Far from the diff", severity="major")
    reaching = Finding(path="cart.py", start_line=2, end_line=15, title="Starts above the hunk", severity="major")
    send(review.adding(findings=[outside, reaching]))
    assert "Far from the diff" in pull.reviews[0].body
    assert [(c.start_line, c.line) for c in pull.comments] == [(None, 16), (None, 2), (10, 15)]
    assert len(creations(github)) == 1


def test_a_suggestion_is_posted_as_one_click(pull, review):
    fix = review.findings[1].but(suggestion="    return items[:count]", suggestion_status="applies")
    send(review.updating([fix]))
    assert "```suggestion\n    return items[:count]\n```" in pull.comments[1].body


def test_anchors_follow_the_forges_hunks_not_local_ones(github, pull, review):
    github.limits.patch_lines = 4  # cart.py has no patch now.
    assert send(review).inline == 1
    assert CRASH["title"] in pull.reviews[0].body


@pytest.mark.parametrize(
    "fault",
    [
        faults.ServerError(502),
        faults.ServerError(502, after=True),
        faults.Drop(),
        faults.Drop(after=True),
        faults.RateLimit(429, retry_after=7),
        faults.RateLimit(403),
    ],
    ids=repr,
)
def test_a_passing_fault_ends_in_exactly_one_review(github, pull, review, fault):
    github.fail("POST", "/reviews$", fault)
    posted = send(review)
    assert (len(pull.reviews), posted.inline, posted.already) == (1, 2, False)


def test_a_time_out_after_the_write_is_not_sent_again(github, pull, review, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 2)
    github.fail("POST", "/reviews$", faults.Hang(after=True))
    send(review)
    assert len(creations(github)) == len(pull.reviews) == 1


@pytest.mark.parametrize(
    ("fault", "tries", "waits"),
    [
        (faults.RateLimit(429, secondary=True), 2, 60),
        (faults.RateLimit(403, retry_after=9), 2, 9),
        (faults.RateLimit(403, reset_in=3000), 1, None),
        (faults.Refuse(403, "Forbidden"), 1, None),
        (faults.Refuse(404, "Not Found"), 1, None),
        (faults.Drop(), 2, None),
    ],
    ids=repr,
)
def test_a_lasting_fault_is_tried_as_often_as_it_is_worth(github, pull, review, pauses, fault, tries, waits):
    github.fail("POST", "/reviews$", fault, times=None)
    with pytest.raises(ForgeError) as raised:
        send(review)
    assert (raised.value.phase, len(creations(github)), pull.reviews) == ("post", tries, [])
    assert raised.value.permanent == isinstance(fault, faults.Refuse)
    assert waits in pauses if waits else max(pauses) < 60


def test_an_outage_keeps_the_review_and_names_the_command_that_posts_it(github, pull, post, assay):
    outage = github.fail("POST", "/reviews$", faults.ServerError(503), times=None)
    result = post("--verdict", "auto")
    assert result.code == 3 and "Local Only" in result.err and len(result.json["findings"]) == 2
    command = result.err.rpartition("To post it: assay ")[2].split()
    github.rules.remove(outage)
    asked = len(assay.asked)
    assert assay(*command).code == assay(*command).code == 0
    assert ([review.state for review in pull.reviews], len(assay.asked)) == (["CHANGES_REQUESTED"], asked)


@pytest.mark.parametrize(
    "text", ["Line could not be resolved", "Pull request review thread line must be part of the diff", "Who knows"]
)
def test_a_refused_anchor_moves_the_comments_to_the_body(github, pull, review, text):
    github.fail("POST", "/reviews$", faults.Refuse(422, errors=[text]))
    send(review)
    [posted] = pull.reviews
    assert CRASH["title"] in posted.body and OFF_BY_ONE["title"] in posted.body
    assert "could not be attached" in posted.body and len(creations(github)) == 2


def test_a_refusal_that_the_diff_explains_moves_only_that_comment(github, pull, review):
    github.before("POST", "/reviews$", lambda: setattr(github.limits, "patch_lines", 4))
    github.fail("POST", "/reviews$", faults.Refuse(422, errors=["Line could not be resolved"]))
    assert send(review).inline == 1


def test_refusals_are_not_retried_for_ever(github, pull, review):
    github.fail("POST", "/reviews$", faults.Refuse(422, errors=["Line could not be resolved"]), times=None)
    with pytest.raises(ForgeError):
        send(review)
    assert len(creations(github)) <= 3


def test_a_body_left_behind_by_a_refusal_is_not_doubled_and_loses_nothing(github, pull, review):
    github.before("POST", "/reviews$", lambda: pull.review("reviewer", body=f"Left\n{review_marker(review)}"))
    github.fail("POST", "/reviews$", faults.Refuse(422, errors=["Line could not be resolved"]))
    send(review)
    assert len(pull.reviews) == 1 and CRASH["title"] in pull.issue_comments[0].body


def test_a_long_body_is_cut_between_findings_and_keeps_its_marker(pull, review):
    many = [Finding(title=f"Problem {number}", body="word " * 400, severity="major") for number in range(40)]
    send(review.adding(findings=many))
    [posted] = pull.reviews
    assert len(posted.body) <= 60_000 and "were cut" in posted.body and len(posted.comments) == 2
    assert parse_review_marker(posted.body).id == review.id


def test_a_clean_review_approves_only_when_asked_to(pull, review):
    assert send(clean(review)).event == "COMMENT"
    assert send(clean(review).but(id="b"), verdict="auto", allow_approve=False).event == "COMMENT"
    assert send(clean(review).but(id="c"), verdict="auto").event == "APPROVE"


@pytest.mark.parametrize("status", ["partial", "static_only"])
def test_an_incomplete_review_never_approves(pull, review, status):
    posted = send(clean(review).but(coverage=review.coverage.but(status=status)), verdict="approve")
    assert posted.event == "COMMENT" and "only a complete review" in pull.reviews[0].body


@pytest.mark.parametrize(
    ("happening", "words"),
    [
        (lambda pull: pull.close(), "closed during the review"),
        (lambda pull: pull.merge(), "merged during the review"),
        (lambda pull: pull.set_draft(True), "is a draft"),
        (lambda pull: pull.push({"page.py": "x = 1\n"}), "newer code is unreviewed"),
        (lambda pull: pull.force_push({"page.py": "x = 1\n"}), "newer code is unreviewed"),
        (lambda pull: (pull.repo.commit({"a": "1"}, branch="old"), pull.edit(base="old")), "newer code is unreviewed"),
        (lambda pull: setattr(pull, "user", pull.hub.user("reviewer")), "its own pull request"),
    ],
)
def test_no_verdict_where_the_pull_request_cannot_take_one(github, pull, review, happening, words):
    happening(pull)
    send(review, verdict="auto")
    [posted] = pull.reviews
    assert (posted.state, posted.commit_id, len(posted.comments)) == ("COMMENTED", review.target.head, 2)
    assert words in posted.body and len(creations(github)) == 1


def test_a_commit_that_the_forge_has_forgotten(pull, review):
    pull.force_push({"page.py": "x = 1\n"})
    del pull.heads[0]
    send(review, verdict="auto")
    [posted] = pull.reviews
    assert posted.state == "COMMENTED" and OFF_BY_ONE["title"] in posted.body
    assert parse_review_marker(posted.body).head == review.target.head


def test_an_approval_overtaken_by_a_push_is_withdrawn(github, pull, review):
    github.before("POST", "/reviews$", lambda: pull.push({"late.py": "x = 1\n"}))
    assert "withdrawn" in send(clean(review), verdict="auto").notes[-1]
    assert pull.decision is None


def test_a_refused_verdict_falls_back_to_a_comment(github, pull, review, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.actions_token())
    assert send(clean(review), verdict="auto").event == "COMMENT"
    github.fail("POST", "/reviews$", faults.Refuse(422, errors=["Pull Request is not mergeable"]))
    posted = send(review.but(id="second"), verdict="auto")
    assert (posted.event, posted.inline) == ("COMMENT", 2)


@pytest.mark.parametrize("late", [False, True])
def test_a_pending_draft_is_named_and_left_alone(github, pull, review, late):
    def draft():
        pull.review("reviewer", None, "Unfinished")

    github.before("POST", "/reviews$", draft) if late else draft()
    with pytest.raises(NotPosted, match="pending review"):
        send(review)
    assert [r.state for r in pull.reviews] == ["PENDING"] and len(github.writes) == late


def test_a_pasted_marker_does_not_pass_for_assays_own(github, pull, review, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.actions_token())
    pull.review("author", body=f"Mine\n{review_marker(review)}")
    assert not send(review).already
    assert send(review).already
    assert [r.user.login for r in pull.reviews] == ["author", "github-actions[bot]"]


def test_posting_works_without_graphql(github, pull, post, monkeypatch, tmp_path):
    monkeypatch.setenv("GITHUB_TOKEN", github.actions_token())
    github.fail("POST", "/graphql", faults.Refuse(404, "Not Found"), times=None)
    github.fail("POST", "/reviews$", faults.ServerError(502, after=True))
    result = post()
    assert result.code == 0 and "whose token" in result.err
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "another-machine"))
    post()
    assert [len(review.comments) for review in pull.reviews] == [2]


def test_the_rails_of_an_unattended_run(github, review):
    doubtful = review.but(findings=tuple(f.but(confidence=0.6, disposition="unsure") for f in review.findings))
    with pytest.raises(NotPosted, match="safety_rail_threshold"):
        send(review, safety_rail_threshold=1)
    with pytest.raises(NotPosted, match="confidence_floor"):
        send(doubtful, verdict="request_changes")
    with pytest.raises(NotPosted, match="failed"):
        send(review.but(coverage=review.coverage.but(status="failed")))
    assert github.writes == []


def test_a_resumed_partial_review_adds_only_what_is_new(pull, review):
    partial = review.but(findings=review.findings[:1], coverage=review.coverage.but(status="partial"))
    assert [send(each).already for each in (partial, partial, review, review)] == [False, True, False, True]
    assert [[comment.path for comment in r.comments] for r in pull.reviews] == [["cart.py"], ["page.py"]]


def test_a_review_whose_marker_was_edited_away_is_not_posted_again(pull, review):
    send(review)
    pull.reviews[0].body = "Tidied by hand."
    assert send(review).already


def test_a_send_that_was_cut_short_is_given_time_to_arrive(pull, review, pauses):
    with Database() as database:
        record_posting(database, review)
    send(review)
    assert pauses[0] > 0 and len(pull.reviews) == 1


def test_several_posting_at_once_post_once(pull, review, database_url):
    Database(database_url).engine.dispose()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: send(review, database_url), range(3)))
    assert sorted(posted.already for posted in results) == [False, True, True]
    assert len(pull.reviews) == 1
