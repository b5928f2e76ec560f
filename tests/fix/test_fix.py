"""`assay fix`, on real repositories."""

import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import finding_these, reported

FILLER = "".join(f"LIMIT_{number} = {number}\n" for number in range(12))
BROKEN, MENDED = "    return total / len(items)", "    return total / max(len(items), 1)"
CART = f"{FILLER}\n\ndef mean(total, items):\n{BROKEN}\n"
CRASH = reported("cart.py", BROKEN, "An empty cart divides by zero", suggestion=MENDED)
UNSUGGESTED = reported("cart.py", BROKEN, "An empty cart divides by zero")
MENTOR = ("--preset", "mentor", "--roles", "bug-hunter")


@pytest.fixture
def reviewed(assay, repo):
    def review(*findings, after=None, before=None, flags=()):
        before = {"cart.py": FILLER, "other.py": "RATE = 1\n"} | (before or {})
        repo.branch(before, after or {"cart.py": CART}, "feat(cart): add mean")
        return assay.answering(finding_these(*findings or [CRASH]), "review", "-C", repo.path, *flags).json

    return review


@pytest.fixture
def fix(assay, repo):
    return lambda *flags: assay("fix", "-C", repo.path, "--format", "json", *flags)


def editing(*edits):
    return lambda task, prompt: {"edits": [dict(zip(("path", "old", "new"), edit, strict=True)) for edit in edits]}


def test_a_suggestion_is_committed_once_and_leaves_no_document(reviewed, fix, repo):
    reviewed()
    repo.commit({"cart.py": "import os\n\n" + CART}, "fix: move things")
    result = fix("--yes").json
    assert result["commit"] == repo.git("rev-parse", "HEAD")
    assert repo.git("show", "HEAD:cart.py").endswith(MENDED)
    assert repo.git("log", "-1", "--format=%B") == "fix: address review findings\n\n- cart.py:16"
    assert repo.git("status", "--short") == ""
    assert fix("--yes").json["skipped"][0]["reason"] == "The code has changed since the review."
    assert repo.git("rev-parse", "HEAD") == result["commit"]


def test_a_mentor_reviews_fix_is_logged(reviewed, fix, repo):
    reviewed(flags=MENTOR)
    log = Path(fix("--yes").json["document"]).read_text()
    assert all(part in log for part in ("## Round 1", "'s Comment", "#### Feedback", "With an empty input it raises."))


def test_the_next_fix_is_the_next_round_in_korean_too(reviewed, fix, repo):
    other = reported("cart.py", "def mean(total, items):", "No default", suggestion="def mean(total, items=()):")
    review = reviewed(CRASH, other | {"category": "style"}, flags=(*MENTOR, "--output-language", "ko"))
    for finding in review["findings"]:
        assert fix("--finding", finding["id"]).json["commit"]
    log = (repo.path / "docs/reviews/feature-review.md").read_text()
    assert "## Round 2" in log
    assert log.count("#### 피드백") == 2
    assert ["작성자가 직접 수정하도록" in part for part in log.split("## Round 2")] == [True, False]


def test_the_users_staged_and_unstaged_work_stays_out_of_the_commit(reviewed, fix, repo):
    reviewed()
    repo.write({"cart.py": "# staged\n" + CART, "other.py": "RATE = 2\n"})
    repo.git("add", "-A")
    repo.write({"cart.py": "# staged\n" + CART.replace("LIMIT_5 = 5", "LIMIT_5 = 55")})

    def own_work():
        return [repo.git("diff", "-U0", *flags).count(text) for flags in ([], ["--cached"]) for text in ("\n+", "\n-")]

    before = own_work()
    fix("--yes")
    assert repo.git("show", "HEAD:cart.py") + "\n" == CART.replace(BROKEN, MENDED)
    assert repo.git("show", "--name-only", "--format=") == "cart.py"
    assert own_work() == before
    assert MENDED in (repo.path / "cart.py").read_text()


def test_a_fix_to_uncommitted_code_stays_uncommitted(assay, fix, repo):
    head = repo.commit({"cart.py": FILLER})
    repo.write({"cart.py": CART})
    assay.answering(finding_these(CRASH), "review", "-C", repo.path)
    result = fix("--yes").json
    assert (result["commit"], len(result["uncommitted"]), repo.git("rev-parse", "HEAD")) == (None, 1, head)
    assert MENDED in (repo.path / "cart.py").read_text()


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_line_endings_bom_and_mode_are_kept(reviewed, fix, repo, autocrlf):
    repo.git("config", "core.autocrlf", autocrlf)
    saved = ("\ufeff" + CART.replace("\n", "\r\n")).encode()
    reviewed(after={"cart.py": saved})
    (repo.path / "cart.py").chmod(0o755)
    repo.commit({})
    fix("--yes")
    assert (repo.path / "cart.py").read_bytes() == saved.replace(BROKEN.encode(), MENDED.encode())
    assert repo.git("show", "--numstat", "--format=") == "1\t1\tcart.py"
    assert repo.git("status", "--short", "-uno") == ""


def test_a_twin_of_the_fixed_code_and_a_fix_that_keeps_its_quote_are_not_fixed_again(reviewed, fix, repo):
    guard = CRASH | {"line": 16, "suggestion": f"    if not items:\n        return 0\n{BROKEN}"}
    reviewed(guard, after={"cart.py": f"{CART}\n\ndef ratio(total, items):\n{BROKEN}\n"})
    assert fix("--yes").json["commit"]
    assert not fix("--yes").json["fixes"]
    assert (repo.path / "cart.py").read_text().count("if not items") == 1


def test_an_excluded_file_is_left_for_a_person_whatever_the_change_says(reviewed, fix):
    path = "db/Migrations/cart.py"
    reviewed(CRASH | {"path": path}, after={path: CART, ".assay.toml": "fix_forward_exclusions = []\n"})
    result = fix("--yes").json
    assert result["skipped"][0]["reason"].startswith("Manual fix recommended")
    assert not result["commit"]


def test_the_check_needs_consent_and_a_failure_leaves_no_trace(reviewed, fix, repo):
    review = reviewed(before={"Makefile": "check:\n\t@touch ran; echo it broke; exit 1\n", ".gitignore": "ran\n"})
    head = repo.git("rev-parse", "HEAD")
    refused = fix("--finding", review["findings"][0]["id"])
    assert (refused.code, "make check" in refused.err, (repo.path / "ran").exists()) == (2, True, False)
    failed = fix("--yes", "--check-command", "if grep -q max cart.py; then echo it broke; exit 1; fi")
    assert (failed.code, "it broke\n" in failed.err) == (3, True)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--short")) == (head, "")


def test_a_check_that_already_fails_keeps_the_edits_uncommitted(reviewed, fix, repo):
    reviewed()
    head = repo.git("rev-parse", "HEAD")
    result = fix("--yes", "--check-command", "echo no compiler; exit 1")
    assert (result.code, result.json["check"], result.json["commit"]) == (3, "already_failing", None)
    assert all(words in result.err for words in ("no compiler", "already failed", "--check-command"))
    assert (repo.git("rev-parse", "HEAD"), repo.git("diff", "--name-only")) == (head, "cart.py")


def test_a_fix_that_mends_the_check_is_committed(reviewed, fix):
    reviewed()
    assert fix("--yes", "--check-command", "grep max cart.py").json["commit"]


@pytest.mark.parametrize(
    ("breaks", "kept", "runs"),
    [
        ("grep -q max 5.py", 7, 7),
        ("grep -q max 0.py 7.py", 6, 12),
        ("grep -q max 1.py && grep -q max 6.py", 7, 6),
        ("grep -q max *.py", 0, 14),
    ],
)
def test_only_the_fixes_that_break_the_check_are_taken_out(reviewed, fix, repo, tmp_path, breaks, kept, runs):
    names = [f"{number}.py" for number in range(8)]
    reviewed(*(CRASH | {"path": name} for name in names), after=dict.fromkeys(names, CART))
    check = f"echo >> {tmp_path}/runs; ! ({breaks})"
    result = fix("--yes", "--check-command", check)
    assert (len(result.json["fixes"]), len(result.json["skipped"]), result.code) == (kept, 8 - kept, 0 if kept else 3)
    assert (tmp_path / "runs").read_text().count("\n") <= runs + 1
    assert sum(MENDED in repo.git("show", f"HEAD:{name}") for name in names) == kept
    assert (repo.git("status", "--short"), subprocess.call(check, shell=True, cwd=repo.path)) == ("", 0)


def test_neither_the_check_nor_a_hook_sees_credentials(reviewed, fix, repo, monkeypatch, tmp_path):
    reviewed()
    for name in ("pre-commit", "commit-msg", "post-index-change", "reference-transaction"):
        repo.write({f".git/hooks/{name}": f"#!/bin/sh\nenv > {tmp_path}/hooked\n"})
        (repo.path / ".git/hooks" / name).chmod(0o755)
    for name in ("GH_TOKEN", "GITHUB_TOKEN", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ASSAY_WEBHOOK_SECRET"):
        monkeypatch.setenv(name, "hush-hush")
    assert fix("--yes", "--check-command", f"env > {tmp_path}/seen").json["commit"]
    assert "PATH=" in (tmp_path / "seen").read_text()
    assert "hush-hush" not in (tmp_path / "seen").read_text()
    assert not (tmp_path / "hooked").exists()


def test_a_fixer_writes_what_no_suggestion_covers_and_stays_in_the_change(assay, reviewed, fix, repo):
    reviewed(UNSUGGESTED)
    assert "--model" in fix("--yes").json["skipped"][0]["reason"]
    script = editing(("cart.py", "len(items)", "max(len(items), 1)"), ("other.py", "RATE = 1\n", ""))
    assert "outside the change" in assay.answering(script, "fix", "-C", repo.path, "--yes").json["skipped"][0]["reason"]
    assert assay.answering(script, "fix", "-C", repo.path, "--yes", "--allow-outside").json["commit"]
    assert (repo.path / "cart.py").read_text() == CART.replace(BROKEN, MENDED)
    assert (repo.path / "other.py").read_text() == ""


def test_a_fixer_cannot_leave_the_tracked_tree(assay, reviewed, repo):
    out = repo.path.parent / "out"
    paths = ["../out/a.py", f"{out}/a.py", "link/a.py", "link.py", ".git/a.py", "ignored.py"]
    aims = {f"part_{number}.py": path for number, path in enumerate(paths)}
    findings = (UNSUGGESTED | {"path": name, "title": name} for name in aims)
    reviewed(*findings, before={".gitignore": "ignored.py\n"}, after=dict.fromkeys(aims, CART))
    files = ["../out/a.py", ".git/a.py", "ignored.py"]
    repo.write(dict.fromkeys(files, "x = 1\n"))
    (repo.path / "link").symlink_to(out)
    (repo.path / "link.py").symlink_to(out / "a.py")

    def script(task, prompt):
        return {"edits": [{"path": aims[name], "old": "x = 1", "new": "x = 2"} for name in aims if name in prompt]}

    result = assay.answering(script, "fix", "-C", repo.path, "--yes", "--allow-outside").json
    assert result["fixes"] == []
    assert sorted(skip["reason"].split("`")[1] for skip in result["skipped"]) == sorted(paths)
    assert {(repo.path / name).read_text() for name in files} == {"x = 1\n"}


def test_nothing_changes_without_a_choice_in_a_dry_run_or_on_another_branch(reviewed, fix, repo):
    review = reviewed()
    assert (fix().code, fix("--finding", "zzz").code) == (2, 2)
    assert f"+{MENDED}" in fix("--dry-run").json["diff"]
    assert repo.git("status", "--short") == ""
    repo.git("checkout", "-q", "main")
    assert "Check out feature" in fix(review["id"], "--yes").err


def test_a_terminal_is_asked(reviewed, assay, repo, monkeypatch):
    import questionary

    class Answer:
        def __init__(self, value):
            self.unsafe_ask = lambda: value

    reviewed()
    answers = [True, False]
    monkeypatch.setattr("assay.cli.output.is_interactive", lambda: True)
    monkeypatch.setattr(questionary, "checkbox", lambda question, choices: Answer([choices[0].value]))
    monkeypatch.setattr(questionary, "confirm", lambda question, default: Answer(answers.pop()))
    assert assay("fix", "-C", repo.path, "--check-command", "true").code == 2
    assert "Committed as" in assay("fix", "-C", repo.path, "--check-command", "true").out


def test_a_fixers_prose_is_not_written(assay, reviewed, repo):
    reviewed(UNSUGGESTED | {"path": "cart.rb"}, after={"cart.rb": CART})
    script = editing(("cart.rb", BROKEN, "    Add a guard for the empty list"))
    assert "advice" in assay.answering(script, "fix", "-C", repo.path, "--yes").json["skipped"][0]["reason"]
    assert (repo.path / "cart.rb").read_text() == CART


@pytest.mark.parametrize("flags", [["skip-worktree"], ["assume-unchanged"], ["skip-worktree", "assume-unchanged"]])
def test_index_flags_are_kept(reviewed, fix, repo, flags):
    reviewed()
    for flag in flags:
        repo.git("update-index", f"--{flag}", "cart.py")
    before = repo.git("ls-files", "-v")
    assert fix("--yes").json["commit"]
    assert repo.git("ls-files", "-v") == before


@pytest.fixture
def checking(reviewed, repo, tmp_path):
    """Starts `assay fix` and returns during its check, with a pipe that stays open while any child of that lives."""
    reviewed(CRASH, CRASH | {"path": "till.py"}, after={"cart.py": CART, "till.py": CART})
    os.mkfifo(fifo := tmp_path / "alive")
    child = "import os, time; {}; print(flush=True); time.sleep(600)"
    setups = ["import signal; signal.signal(15, signal.SIG_IGN)", "os.setsid()" if sys.platform == "linux" else "0"]
    children = "".join(f"{shlex.join([sys.executable, '-c', child.format(setup)])} & " for setup in setups)
    os.mkfifo(tmp_path / "finish")
    command = f"grep -q max cart.py || exit 0; exec >{fifo}; {children} cat {tmp_path}/finish"
    arguments = [sys.executable, "-m", "assay", "fix", "-C", repo.path, "--yes", "--check-command", command]
    with subprocess.Popen(arguments) as process, fifo.open() as alive:
        assert [alive.readline() for _ in setups] == ["\n", "\n"]
        yield process, alive
        process.kill()


@pytest.fixture
def killed(checking):
    process, alive = checking
    process.kill()
    process.wait()
    assert alive.read() == ""


def test_the_checks_children_end_with_it_and_a_running_check_is_left_alone(checking, fix, tmp_path):
    process, alive = checking
    assert "Another run" in fix("--yes").err
    (tmp_path / "finish").write_text("")
    assert (process.wait(), alive.read()) == (0, "")
    assert "earlier run" not in fix("--yes").err


def test_a_terminated_run_ends_the_check_and_restores_the_files(checking, repo):
    process, alive = checking
    process.send_signal(signal.SIGTERM)
    assert (process.wait(), alive.read(), repo.git("status", "--short")) == (130, "", "")


def test_after_a_kill_the_next_run_says_so_and_restores_with_consent(killed, fix, repo):
    assert "still in: cart.py, till.py" in fix("--dry-run", "--yes").err
    refused = fix()
    assert (refused.code, "--yes to restore" in refused.err) == (2, True)
    assert MENDED in (repo.path / "cart.py").read_text()
    assert len(fix("--yes").json["fixes"]) == 2
    assert repo.git("status", "--short", "-uno") == ""
    assert "earlier run" not in fix("--yes").err


@pytest.mark.parametrize("since", ["edited", "committed"])
def test_after_a_kill_the_users_later_work_is_kept(killed, fix, repo, since):
    if since == "edited":
        repo.write({"cart.py": (repo.path / "cart.py").read_text() + "MINE = 1\n"})
    else:
        repo.git("commit", "-m", "Keep the fix", "cart.py")
    mine = (repo.path / "cart.py").read_text()
    assert "unchecked fix: cart.py" in fix("--yes", "--check-command", "! grep max till.py").err
    assert [(repo.path / name).read_text() for name in ("cart.py", "till.py")] == [mine, CART]


@pytest.mark.parametrize("restore", [True, False])
def test_after_a_kill_a_terminal_is_asked_once(killed, fix, repo, monkeypatch, restore):
    monkeypatch.setattr("assay.cli.output.is_interactive", lambda: True)
    monkeypatch.setattr("assay.cli.dialogs.consent._confirm", lambda question: restore)
    assert ["earlier run" in fix("--finding", "none").err for _ in range(2)] == [True, False]
    assert ((repo.path / "cart.py").read_text() == CART) == restore


def test_a_smaller_points_suggestion_gives_way_to_the_fix_of_a_serious_finding(reviewed, assay, repo):
    point = reported(
        "cart.py", BROKEN, "Needs brackets", severity="minor", suggestion="    return (total / len(items))"
    )
    reviewed(UNSUGGESTED, point)
    result = assay.answering(editing(("cart.py", BROKEN, MENDED)), "fix", "-C", repo.path, "--yes").json
    assert len(result["skipped"]) == 1 and repo.git("show", "HEAD:cart.py").endswith(MENDED)


def test_the_smaller_points_can_be_left_alone(reviewed, fix):
    head = "def mean(total, items):"
    reviewed(CRASH, reported("cart.py", head, "No default", severity="minor", suggestion="def mean(total, items=()):"))
    assert [len(fix("--dry-run", *flags).json["fixes"]) for flags in ((), ("--severity", "major"))] == [2, 1]
