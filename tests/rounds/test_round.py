"""`assay round`, against the GitHub double and its git remote."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from assay.forge.github.client import GitHub
from tests.support.auditing import auditor
from tests.support.cli import keep_all
from tests.support.github import faults
from tests.support.pulls import CRASH, DIVIDE, pauses  # noqa: F401
from tests.support.rounds import ANSWERED, BRANCH, DOCUMENT, UNTOUCHED, Scene, bot_review

AUTO = ("--worktree", "auto")
MENDED = "    return total / max(len(items), 1)"
LIVE_STEPS = {
    "push": ("git-receive-pack$", 0),
    "reply": ("/replies$", 1),
    "resolve": ("resolveReviewThread", 1),
}


@pytest.fixture
def scene(assay, github, tmp_path):
    return Scene(assay, github, tmp_path)


@pytest.fixture
def busy(scene):
    """The reviewer is in the middle of other work."""
    scene.clone.write({"README.md": "Staged.\n"})
    scene.clone.git("add", "README.md")
    scene.clone.write({"cart.py": "UNSTAGED = 1\n", "notes.txt": "Untracked.\n"})
    return scene


def api_writes(github):
    return [request for request in github.writes if not request.path.endswith("git-upload-pack")]


def test_a_dry_run_then_decisions_then_live(scene, github):
    scene.clone.git("checkout", "-q", BRANCH)
    scene.clone.write({"README.md": "My own edit.\n"})
    head, dry = scene.pull.head_sha, scene.run().json
    folder = scene.clone.path / ".pr-review/pr-1/round-1"
    assert (dry["status"], len(dry["pending"]), dry["artifact_dir"]) == ("dry-run-verified", 3, str(folder))
    assert [row["provider"] for row in scene.block("round_decisions")] == ["coderabbit", "coderabbit", "copilot"]
    assert len(json.loads((folder / "decisions.json").read_text())["entries"]) == 3
    assert len(json.loads((folder / "pr.review-data.json").read_text())["selected_latest_comments"]) == 3
    assert (scene.clone.path / "docs/reviews/developers/author.md").exists()
    assert "README.md" in dry["notes"][-1]
    assert scene.clone.git("status", "--short").split() == ["M", "README.md", "??", "docs/"]

    early = scene.run("--live")
    assert (early.code, "pending" in early.err, scene.status) == (2, True, "dry-run-verified")
    scene.decide("Ask @dana <img src=x>\n\n/merge")
    assert [step["status"] for step in scene.run("--dry-run").json["resolutions"]] == ["planned"] * 2
    assert (api_writes(github), scene.pull.head_sha) == ([], head)

    assert scene.run("--live").json["status"] == scene.status == "live-posted"
    assert scene.threads == ANSWERED
    reply = scene.pull.threads[1].comments[1].body
    assert reply.startswith("### Accept\n")
    assert not any(text in reply for text in ("@dana", "<img", "\n/merge"))
    assert (scene.clone.git("rev-parse", "HEAD"), scene.clone.git("rev-parse", "HEAD^")) == (scene.pull.head_sha, head)
    assert scene.clone.git("show", "--name-only", "--format=") == DOCUMENT
    assert (scene.clone.git("diff", "--cached"), "My own edit" in scene.clone.git("diff")) == ("", True)
    written = len(api_writes(github))
    assert (scene.run("--live").json["round"], len(api_writes(github))) == (1, written)


def test_a_new_bot_review_begins_the_next_round_in_a_new_worktree(busy, github):
    first = busy.run(*AUTO).json
    busy.decide()
    busy.run(*AUTO, "--live")
    bot_review(github, busy.pull, "coderabbitai", ("page.py", 2))
    second = busy.run(*AUTO).json
    assert (second["round"], len(second["pending"])) == (2, 1)
    assert second["worktree"] != first["worktree"]
    assert '"status": "live-posted"' in busy.document.read_text()
    busy.decide()
    assert busy.run(*AUTO, "--live").json["status"] == "live-posted"
    assert busy.threads == [*ANSWERED, (1, True)]


@pytest.mark.parametrize(
    ("steps", "after"), [(list(LIVE_STEPS), False), (["push"], True), (["reply", "resolve"], True)]
)
def test_a_server_error_at_each_live_step_then_a_rerun(busy, github, steps, after):
    before = busy.checkout_state()
    busy.run(*AUTO)
    busy.decide()
    expected = {("push", False): (3, "dry-run-verified"), ("push", True): (0, "live-posted")}
    for step in steps:
        pattern, skip = LIVE_STEPS[step]
        github.fail("POST", pattern, faults.ServerError(502, after=after), skip=skip)
        assert (busy.run(*AUTO, "--live").code, busy.status) == expected.get((step, after), (3, "mutation-partial"))
    assert busy.run(*AUTO, "--live").json["status"] == busy.status == "live-posted"
    assert (busy.threads, len(busy.pull.heads), busy.checkout_state()) == (ANSWERED, 2, before)


@pytest.mark.parametrize("after", [False, True])
def test_a_kill_at_each_live_step_then_a_rerun(scene, github, after):
    scene.clone.git("checkout", "-q", BRANCH)
    scene.clone.write({"README.md": "My own edit.\n"})
    scene.run()
    scene.decide()

    def kill(request, serve):
        if after:
            serve()
        os.killpg(process.pid, 9)
        return faults.Drop()(request, serve)

    for step, (pattern, skip) in LIVE_STEPS.items():
        github.fail("POST", pattern, kill, skip=skip)
        process = subprocess.Popen([sys.executable, "-m", "assay", *scene.arguments("--live")], start_new_session=True)
        assert process.wait() == -9
        assert scene.status == ("dry-run-verified" if step == "push" else "mutation-partial")
    assert scene.run("--live").json["status"] == "live-posted"
    assert (scene.threads, len(scene.pull.heads)) == (ANSWERED, 2)
    assert scene.clone.git("rev-parse", "HEAD") == scene.pull.head_sha
    assert scene.clone.git("diff", "--cached") == ""
    assert (scene.clone.path / "README.md").read_text() == "My own edit.\n"


@pytest.mark.parametrize("change", ["push", "review"])
def test_an_overtaken_round_is_blocked_and_the_next_keeps_its_decisions(scene, github, change):
    scene.run(*AUTO)
    scene.decide()
    if change == "push":
        scene.pull.push({"new.py": "x = 1\n"})
    else:
        bot_review(github, scene.pull, "copilot-pull-request-reviewer", ("page.py", 2))
    assert (scene.run(*AUTO).code, scene.status) == (3, "dry-run-verified")
    assert (scene.run(*AUTO, "--live").code, scene.status, api_writes(github)) == (3, "blocked", [])
    assert "--new-round" in scene.run(*AUTO, "--live").err
    fresh = scene.run(*AUTO, "--new-round").json
    assert (fresh["round"], len(fresh["pending"])) == (2, int(change == "review"))
    assert scene.run(*AUTO, "--new-round").json["round"] == 2


def test_a_push_by_the_author_at_the_last_moment_is_not_overwritten(scene, github):
    scene.run(*AUTO)
    scene.decide()
    theirs = []
    github.before("POST", "git-receive-pack$", lambda: theirs.append(scene.pull.push({"new.py": "x = 1\n"})))
    assert scene.run(*AUTO, "--live").code == 3
    assert (scene.pull.head_sha, scene.threads) == (theirs[0], UNTOUCHED)
    assert (scene.run(*AUTO, "--live").code, scene.status) == (3, "blocked")


def test_fixes_wait_for_live_and_for_the_check(scene, assay):
    def script(task, prompt):
        if task["role"] == "judge":
            return keep_all(prompt)
        return {"findings": [CRASH | {"suggestion": MENDED}]}

    head = scene.pull.head_sha
    dry = assay.answering(script, *scene.arguments(*AUTO, "--review-source", "none")).json
    work, scene.document = Path(dry["worktree"]), Path(dry["document"])
    [finding] = [
        f["id"]
        for f in assay("show", "--format", "json").json["findings"]
        if f["title"] == CRASH["title"] and f["disposition"] == "shown"
    ]
    fixing = (*AUTO, "--finding", finding, "--yes", "--check-command")
    unfixed = f"grep -qF '{DIVIDE}' cart.py"
    assert scene.run(*fixing, unfixed).code == 3
    assert DIVIDE in (work / "cart.py").read_text()
    killed = subprocess.run(
        [sys.executable, "-m", "assay", *scene.arguments(*fixing, f"{unfixed} || kill -9 $PPID")], check=False
    )
    assert (killed.returncode, "--yes to restore" in scene.run(*AUTO).err) == (-9, True)
    assert "already failed" in scene.run(*fixing, "false", "--live").err
    assert (scene.pull.head_sha, "Check passed" in scene.document.read_text()) == (head, False)
    assert scene.run(*fixing, "true").json["push"]["files"] == ["cart.py", DOCUMENT]
    assert (scene.run(*fixing, "false", "--live").code, scene.pull.head_sha) == (3, head)
    fixed = (work / "cart.py").read_text()
    (work / "cart.py").write_text("# Mine.\n" + fixed)
    assert "edited after" in scene.run(*fixing, "true", "--live").err
    (work / "cart.py").write_text(fixed)
    assert scene.run(*fixing, "true", "--live").json["status"] == "live-posted"
    assert scene.clone.git("show", f"{scene.pull.head_sha}:cart.py").endswith(MENDED)
    assert scene.clone.git("diff", "--name-only", head, scene.pull.head_sha).split() == ["cart.py", DOCUMENT]
    assert scene.document.read_text().count("reviewer's Comment") == 1


def test_the_audit_proposes_and_only_a_person_decides(scene, assay, github):
    audit = auditor(lambda text: {"verdict": "false" if "line 2" in text else "serious"})

    def script(task, prompt):
        if task["role"] == "fixer":
            edits = [{"path": "cart.py", "old": f"    {DIVIDE}", "new": MENDED}]
            return {"edits": edits if "line 16" in prompt else []}
        if task["role"] == "judge":
            return keep_all(prompt)
        return {"findings": []} if task["role"] == "reviewer" else audit(task, prompt)

    dry = assay.answering(script, *scene.arguments(*AUTO, "--fix")).json
    scene.document = Path(dry["document"])
    rows = [(row["verdict"], row["proposed"], row["reason"]) for row in scene.block("round_decisions")]
    assert rows == [("pending", proposed, "Traced it.") for proposed in ("accepted", "declined", "accepted")]
    assert dry["push"]["files"] == ["cart.py", DOCUMENT]
    assert (scene.run(*AUTO, "--live").code, api_writes(github)) == (2, [])

    scene.decide("Fixed in this round.")
    scene.pull.push({"new.py": "x = 1\n"})
    scene.run(*AUTO, "--new-round")
    assert [row["verdict"] for row in scene.block("round_decisions")] == ["pending", "declined", "pending"]


def test_a_run_that_ends_between_the_index_and_the_branch_is_finished_by_the_next(scene):
    scene.clone.git("checkout", "-q", BRANCH)
    scene.run()
    scene.decide()
    lock = scene.clone.path / f".git/refs/heads/{BRANCH}.lock"
    lock.touch()
    assert (scene.run("--live").code, scene.status, scene.threads) == (3, "mutation-partial", UNTOUCHED)
    lock.unlink()
    assert scene.run("--live").json["status"] == "live-posted"
    assert (scene.clone.git("rev-parse", "HEAD"), scene.clone.git("diff", "--cached")) == (scene.pull.head_sha, "")


def test_a_token_that_may_not_resolve_leaves_the_round_partial(scene, github):
    scene.run(*AUTO)
    scene.decide()
    github.fail("POST", "resolveReviewThread", faults.GraphQLError("FORBIDDEN", "Resource not accessible"), times=2)
    assert (scene.run(*AUTO, "--live").code, scene.status) == (3, "mutation-partial")
    output = json.loads((scene.clone.path / ".pr-review/pr-1/round-1/resolve-output.json").read_text())
    assert [entry["status"] for entry in output["entries"]] == ["failed", "failed"]
    bot_review(github, scene.pull, "copilot-pull-request-reviewer", ("page.py", 2))
    assert ("out of date" in scene.run(*AUTO, "--live").err, scene.status) == (True, "mutation-partial")
    scene.run(*AUTO, "--new-round")
    scene.decide()
    assert scene.run(*AUTO, "--live").json["status"] == "live-posted"
    assert scene.threads == [*ANSWERED[:3], (1, False), (0, False), (1, True)]


def test_what_cannot_be_resolved_safely_is_refused(busy, assay, github, repo, tmp_path):
    before = busy.checkout_state()
    untitled = busy.pull.repo.open_pull({"b.py": "x = 1\n"}, branch="ACME-1/ACME-2-and-ACME-3")
    refusals = {
        "--worktree auto": busy.run(),
        "--repo-path": assay("round", busy.pull.url, "-C", repo.path),
        "--review-doc.": assay("--auto", untitled.number, "-C", busy.clone.path),
        "must be inside": busy.run(*AUTO, "--review-doc", "../out.md"),
        "profile": busy.run(*AUTO, "--review-doc", "docs/reviews/developers/dana.md"),
        "not a worktree": busy.run("--worktree", repo.path),
        "Choose one": busy.run("--live", "--dry-run"),
    }
    assert {words: (result.code, words in result.err) for words, result in refusals.items()} == dict.fromkeys(
        refusals, (2, True)
    )
    assert busy.checkout_state() == before
    busy.clone.git("reset", "-q")
    assert f"not on {BRANCH}" in busy.run().err


def test_a_round_that_no_model_read_says_so_until_it_is_reviewed_again(scene, assay):
    scene.run(*AUTO, "--review-source", "none")
    again = scene.run(*AUTO, "--model", "agent").json
    assert (again["round"], "not a pass" in again["notes"][0]) == (1, True)
    flags = (*AUTO, "--review-source", "none", "--new-round")
    read = assay.answering(lambda task, prompt: {"findings": []}, *scene.arguments(*flags)).json
    assert (read["round"], "not a pass" in str(read["notes"])) == (2, False)


def test_a_forge_that_cannot_reply_is_refused_before_the_push(scene, github, monkeypatch):
    monkeypatch.setattr(GitHub, "abilities", GitHub.abilities._replace(thread_writes=False))
    result = scene.run(*AUTO, "--live", "--review-source", "none")
    assert (result.code, "Leave out --live" in result.err, github.writes) == (2, True, [])


def test_a_named_document_is_mirrored_into_a_named_worktree(scene, tmp_path):
    scene.clone.write({"notes/mine.md": "# My review\n\n## Round 3\n"})
    flags = ("--review-doc", "notes/mine.md", "--review-source", "copilot")
    result = scene.run(*flags, "--worktree", tmp_path / "side").json
    assert (result["round"], len(result["pending"]), scene.document) == (4, 1, tmp_path / "side/notes/mine.md")
    assert scene.document.read_text().startswith("# My review\n")
    assert (scene.clone.path / "notes/mine.md").read_text() == "# My review\n\n## Round 3\n"
    assert "is kept in" in scene.run(*flags, *AUTO).err


def test_the_default_repository_comes_from_the_settings_file(scene, assay):
    Path(".claude").mkdir()
    Path(".claude/pr-review.local.md").write_text(f"---\ndefault_repo_path: {scene.clone.path}\n---\n")
    assert "dry-run-verified" in assay("round", 1, *AUTO).out


def test_a_fork_is_pushed_to_only_through_a_remote(assay, github, tmp_path):
    scene = Scene(assay, github, tmp_path, fork=True)
    assert "git remote add" in scene.run(*AUTO).err
    scene.pull.head_repo.grant("reviewer", "write")
    scene.clone.git("remote", "add", "fork", scene.pull.head_repo.clone_url)
    scene.run(*AUTO)
    scene.decide()
    assert scene.run(*AUTO, "--live").json["push"]["remote"] == "fork"
    assert (scene.threads, len(scene.pull.heads)) == (ANSWERED, 2)


def test_an_edited_record_keeps_its_words_and_line_endings(scene):
    scene.run(*AUTO)
    scene.decide("고쳤습니다.")
    text = scene.document.read_text().replace('"accepted"', '"Accepted", "Mine": 1') + "\nMy closing note.\n"
    scene.document.write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert scene.run(*AUTO, "--live").json["status"] == "live-posted"
    saved = scene.document.read_bytes().decode()
    assert saved.endswith(text[text.index("<!-- round_decisions:start") :].replace("\n", "\r\n"))
    assert scene.threads == ANSWERED


def test_only_one_round_fixes_smaller_points_unasked(scene, assay):
    def round_finding(quote, suggestion, severity):
        finding = CRASH | {"quote": quote, "suggestion": suggestion, "severity": severity, "owner": "fix_self"}

        def script(task, prompt):
            return keep_all(prompt) if task["role"] == "judge" else {"findings": [finding]}

        scene.pull.push({f"{len(suggestion)}.txt": "A push starts a round.\n"})
        flags = (*AUTO, "--review-source", "none", "--fix", "--yes", "--check-command", "true", "--live")
        assert assay.answering(script, *scene.arguments(*flags)).json["status"] == "live-posted"
        return suggestion in scene.clone.git("show", f"{scene.pull.head_sha}:cart.py")

    assert round_finding("def mean(total, items):", "def mean(total, items=()):", "minor")
    assert not round_finding(DIVIDE, "    return (total / len(items))", "minor")
    assert round_finding(DIVIDE, MENDED, "major")
