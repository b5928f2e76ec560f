"""`assay review --fix`, on real repositories and with real reproductions in the sandbox."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client

from assay.mcp.server import build_server
from assay.mcp.tools import Tools
from assay.settings.load import Overrides
from tests.support.cli import keep_all, reported
from tests.support.model_server import ModelServer, Say
from tests.support.proving import put_on_path

DIVIDE, GUARDED = "    return sum(items) / len(items)", "    return sum(items) / max(len(items), 1)"
SLICE, WHOLE = "    return items[: count - 1]", "    return items[:count]"
CART = f"def mean(items):\n{DIVIDE}\n\n\ndef first(items, count):\n{SLICE}\n"
CRASH = reported("cart.py", DIVIDE, "An empty cart divides by zero", suggestion=GUARDED)
SHORT = reported("cart.py", SLICE, "One item too few is returned")
PROOFS = {
    CRASH["title"]: {
        "filename": "test_mean.py",
        "code": "import cart\n\n\ndef test_it():\n    assert cart.mean([]) == 0\n",
    },
    SHORT["title"]: {
        "filename": "test_first.py",
        "code": "import cart\n\n\ndef test_it():\n    assert cart.first([1, 2], 2) == [1, 2], 'one is missing'\n",
    },
}
NO_PROOF = {"filename": "none.py", "code": ""}
BEFORE = {"cart.py": "def mean(items):\n    return 0\n\n\ndef first(items, count):\n    return items\n"}


@pytest.fixture
def planted(repo, monkeypatch):
    put_on_path(monkeypatch, "bwrap")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.branch(BEFORE | {"tests/test_cart.py": "def test_nothing():\n    pass\n"}, {"cart.py": CART})
    return repo.path / "cart.py"


@pytest.fixture
def loop(assay, repo):
    return lambda script, *flags: assay.answering(
        script, "review", "-C", repo.path, "--fix", "--yes", "--no-judge", *flags
    )


def edit(old, new):
    return {"edits": [{"path": "cart.py", "old": old, "new": new}]}


def scripted(file, *findings, proofs=None, fixer=lambda prompt: edit(SLICE, WHOLE)):
    """The reviewer reports each finding while its code is in the file."""

    def script(task, prompt):
        if task["role"] == "prover":
            return next((proof for title, proof in (proofs or {}).items() if title in prompt), NO_PROOF)
        if task["role"] == "fixer":
            return fixer(prompt)
        return {"findings": [finding for finding in findings if finding["quote"] in file.read_text()]}

    return script


def lists(result):
    return [sorted(row["title"] for row in result["fixing"][name]) for name in ("verified", "untested", "left")]


def test_two_planted_bugs_are_fixed_and_verified_by_one_command(assay, repo, planted, monkeypatch):
    rest = scripted(planted, CRASH, SHORT, proofs=PROOFS)

    def model(prompt):
        if '"proves"' in prompt:
            return {"decisions": [{"id": id, "reason": "It does.", "decision": "proves"} for id in ("r1", "r2")]}
        if "You are the judge" in prompt:
            return keep_all(prompt)
        role = "prover" if "You test one suspicion" in prompt else "fixer" if "smallest edits" in prompt else "reviewer"
        return {"findings": [], "earlier": []} | rest({"role": role}, prompt)

    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    head = repo.git("rev-parse", "HEAD")
    with ModelServer(model) as server:
        flags = ("--model", "openai:scripted", "--base-url", server.base_url, "--check-command", "test -f cart.py")
        result = assay("review", "-C", repo.path, "--fix", "--yes", "--fail-on", "major", *flags)
    assert result.code == 0, result
    expected = ("Fixed, and shown to be: 2", "untested: none", "Left: none", f"+{GUARDED}", f"+{WHOLE}", "check passed")
    assert all(words in result.out for words in expected), result.out
    assert planted.read_text() == CART.replace(DIVIDE, GUARDED).replace(SLICE, WHOLE)
    assert (repo.git("rev-parse", "HEAD"), repo.git("status", "--short").strip()) == (head, "M cart.py")
    assert assay("show", "--format", "json").json["verdict"] == "approve"


def test_a_fixer_is_shown_why_its_fix_failed_and_tries_again(loop, planted):
    def fixer(prompt):
        assert "one is missing" in prompt and "cart.first([1, 2], 2)" in prompt
        return edit(SLICE, WHOLE if "still fails" in prompt else "    return items[: count - 2]")

    result = loop(scripted(planted, SHORT, proofs=PROOFS, fixer=fixer), "--fresh").json
    assert (lists(result), result["fixing"]["rounds"]) == ([[SHORT["title"]], [], []], 2)
    assert planted.read_text() == CART.replace(SLICE, WHOLE)


def test_a_fix_that_never_passes_is_left_within_the_bound(assay, loop, planted):
    script = scripted(
        planted,
        CRASH,
        SHORT,
        proofs={SHORT["title"]: PROOFS[SHORT["title"]]},
        fixer=lambda _: edit(SLICE, "    return []"),
    )
    result = loop(script, "--fix-rounds", "2", "--fail-on", "major")
    assert (result.code, lists(result.json)) == (1, [[], [CRASH["title"]], [SHORT["title"]]])
    assert "still fails" in result.json["fixing"]["left"][0]["reason"]
    assert [task["role"] for task in assay.asked].count("fixer") == 2
    assert planted.read_text() == CART.replace(DIVIDE, GUARDED)


def test_a_defect_in_a_fix_is_fixed_in_the_next_round(loop, planted):
    worse = "    return items[: count + 1]"
    script = scripted(
        planted, SHORT, reported("cart.py", worse, "Overshoots", suggestion=WHOLE), fixer=lambda _: edit(SLICE, worse)
    )
    fixing = loop(script).json["fixing"]
    assert (fixing["rounds"], fixing["left"], planted.read_text()) == (2, [], CART.replace(SLICE, WHOLE))
    assert "count + 1" not in fixing["diff"]


def test_a_fix_that_the_next_review_still_finds_fault_with_is_not_called_fixed(loop, planted):
    useless = CRASH | {"suggestion": f"    items = list(items)\n{DIVIDE}"}
    result = loop(scripted(planted, useless), "--fix-rounds", "1").json
    assert lists(result) == [[], [], [CRASH["title"]]]
    assert "still finds it" in result["fixing"]["left"][0]["reason"]


@pytest.mark.parametrize(("ruling", "listed"), [("open", "left"), ("fixed", "verified")])
def test_the_judge_can_reject_a_fix_that_only_suits_its_reproduction(assay, repo, planted, ruling, listed):
    rest = scripted(planted, SHORT, proofs=PROOFS, fixer=lambda _: edit(SLICE, "    return items[:2]"))

    def script(task, prompt):
        if task["name"] == "follow-up":
            return {"earlier": [{"id": "e1", "reason": "It ignores count.", "status": ruling}]}
        if task["name"] == "reproductions":
            return {"decisions": [{"id": "r1", "reason": "It does.", "decision": "proves"}]}
        return keep_all(prompt) if task["role"] == "judge" else rest(task, prompt)

    result = assay.answering(script, "review", "-C", repo.path, "--fix", "--yes", "--fix-rounds", "1").json
    [row] = result["fixing"][listed]
    assert ("It ignores count." in row["reason"]) == (ruling == "open")


def test_a_reproduction_outweighs_a_bare_repeat(loop, planted):
    guard = CRASH | {"suggestion": f"    if not items:\n        return 0\n{DIVIDE}"}
    result = loop(scripted(planted, guard, proofs=PROOFS)).json
    assert (lists(result), result["verdict"]) == ([[CRASH["title"]], [], []], "approve")


@pytest.mark.parametrize("answer", [{"findings": []}, {}])
def test_a_program_that_knows_no_fixer_reaches_the_end(loop, planted, answer):
    result = loop(scripted(planted, CRASH, SHORT, fixer=lambda _: answer))
    assert (result.code, lists(result.json)) == (0, [[], [CRASH["title"]], [SHORT["title"]]])


def test_without_a_sandbox_the_fixes_are_made_and_called_untested(loop, planted, tmp_path):
    (tmp_path / "settings.toml").write_text('[sandbox]\nwrapper = "false"\n')
    result = loop(scripted(planted, CRASH, proofs=PROOFS), "--config", tmp_path / "settings.toml").json
    assert lists(result) == [[], [CRASH["title"]], []]
    assert "no sandbox" in result["fixing"]["notes"][0]


def test_a_commit_holds_the_fixes_and_their_tests_but_not_the_users_work(loop, repo, planted):
    repo.write({"staged.txt": "mine\n", "cart.py": f"# Mine.\n{CART}"})
    repo.git("add", "staged.txt")
    result = loop(scripted(planted, SHORT, proofs=PROOFS), "--commit", "--add-tests").json
    [test] = result["fixing"]["tests"]
    assert (lists(result), test.startswith("tests/test_")) == ([[SHORT["title"]], [], []], True)
    assert repo.git("show", "--name-only", "--format=").split() == ["cart.py", test]
    assert repo.git("show", "HEAD:cart.py") + "\n" == CART.replace(SLICE, WHOLE)
    assert repo.git("status", "--short").split() == ["M", "cart.py", "A", "staged.txt"]


@pytest.mark.parametrize(("check", "added"), [("true", 1), ("test $(ls tests | wc -l) = 1", 0)])
def test_fix_adds_a_test_unless_it_breaks_the_check(assay, repo, planted, check, added):
    assay.answering(scripted(planted, CRASH, proofs=PROOFS), "review", "-C", repo.path, "--prove", "--no-judge")
    result = assay("fix", "-C", repo.path, "--yes", "--add-tests", "--check-command", check, "--format", "json").json
    assert (len(result["fixes"]), len(result["tests"]), len(result["notes"])) == (1, added, 1 - added)
    assert repo.git("show", "--name-only", "--format=").split() == ["cart.py", *result["tests"]]
    assert repo.git("status", "--short") == ""


def test_a_check_that_already_fails_keeps_the_fixes_out_of_a_commit(loop, planted):
    result = loop(scripted(planted, CRASH), "--check-command", "false", "--commit")
    fixing = result.json["fixing"]
    assert (result.code, fixing["check"], fixing["commit"]) == (3, "already_failing", None)
    assert "--check-command" in fixing["notes"][0] and GUARDED in planted.read_text()


def test_a_killed_run_goes_on(assay, loop, repo, planted, tmp_path):
    check = f"if grep -q max cart.py && mkdir {tmp_path}/once; then kill -9 $PPID; fi"
    flags, script = ("--check-command", check, "--fix-rounds", "1"), scripted(planted, CRASH)
    command = [sys.executable, "-m", "assay", "review", "-C", repo.path, "--fix", "--yes", "--no-judge", *flags]
    while (
        run := subprocess.run([*command, "--model", "agent", "--format", "json"], capture_output=True)
    ).returncode == 4:
        for task in json.loads(run.stdout)["tasks"]:
            Path(task["answer_path"]).write_text(json.dumps(script(task, "")))
    assert (run.returncode, GUARDED in planted.read_text()) == (-9, True)
    result = loop(script, *flags).json
    assert (lists(result), result["fixing"]["rounds"]) == ([[], [CRASH["title"]], []], 1)
    assert list((repo.path / ".git").glob("assay-*")) == []


def test_a_finding_of_an_earlier_review_is_proven_and_fixed_though_nobody_repeats_it(assay, loop, repo, planted):
    assay.answering(scripted(planted, CRASH), "review", "-C", repo.path, "--no-judge")
    repo.write({"more.py": "RATE = 1\n"})
    assert lists(loop(scripted(planted, proofs=PROOFS)).json) == [[CRASH["title"]], [], []]


def test_a_finding_that_is_raised_again_gains_its_proof(assay, loop, repo, planted):
    assay.answering(scripted(planted, CRASH), "review", "-C", repo.path, "--no-judge")
    repo.write({"more.py": "RATE = 1\n"})
    assert lists(loop(scripted(planted, CRASH, proofs=PROOFS)).json) == [[CRASH["title"]], [], []]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--fix"], "--yes"),
        (["--fix", "--yes", "main"], "--base"),
        (["--fix", "--yes", "acme/shop#1"], "--base"),
        (["--fix", "--yes", "--staged"], "--staged"),
        (["--fix", "--yes", "--post"], "--post"),
        (["--fix", "--yes", "--fix-rounds", "0"], "from 1 to"),
        (["--commit"], "goes with --fix"),
    ],
)
def test_misuse_is_refused_before_a_model_is_asked(assay, repo, planted, flags, words):
    result = assay("review", "-C", repo.path, "--model", "agent", *flags)
    assert (result.code, words in result.err) == (2, True), result


def test_a_range_is_taken_only_if_it_is_the_checkouts_state(loop, planted):
    assert lists(loop(scripted(planted, CRASH), "main..HEAD").json) == [[], [CRASH["title"]], []]
    assert loop(scripted(planted), "main..HEAD").code == 2


@pytest.mark.parametrize(("answers", "code"), [([False], 2), ([True, False], 0)])
def test_a_terminal_is_asked_about_the_check_and_then_the_edits(assay, repo, planted, monkeypatch, answers, code):
    monkeypatch.setattr("assay.cli.output.is_interactive", lambda: True)
    monkeypatch.setattr("assay.cli.dialogs.consent._confirm", lambda question: answers[question != "Run it?"])
    flags = ("--fix", "--no-judge", "--check-command", "true")
    assert assay.answering(scripted(planted, CRASH), "review", "-C", repo.path, *flags).code == code
    assert (planted.read_text(), bool(assay.asked)) == (CART, answers[0])


def test_an_agent_drives_it_over_mcp(repo, planted):
    tools = Tools(repo.path, Overrides({"model": "agent", "judge": False}))
    script = scripted(planted, SHORT, proofs=PROOFS)

    async def session():
        async with Client(build_server(tools, allow_post=False, allow_fix=True)) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            while "tasks" in (result := json.loads(await call("review_and_fix"))):
                for task in result["tasks"]:
                    answer = script(task, await call("get_task", task_id=task["id"]))
                    await call("answer_task", task_id=task["id"], answer=answer)
            return result

    assert lists(asyncio.run(session())) == [[SHORT["title"]], [], []]


class Pause(Exception):
    """Leaves a hand-off unanswered."""


def until(loop, script, is_reached, *flags):
    def pausing(task, prompt):
        if is_reached(task):
            raise Pause
        return script(task, prompt)

    with pytest.raises(Pause):
        loop(pausing, *flags)


def test_limits_and_usage_are_those_of_the_whole_run(assay, repo, planted, monkeypatch):
    def model(prompt):
        role = "prover" if "You test one suspicion" in prompt else "fixer" if "smallest edits" in prompt else "reviewer"
        return Say(json.dumps(scripted(planted, SHORT)({"role": role}, prompt)), input_tokens=100_000)

    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    monkeypatch.setenv("ASSAY_MAX_TOKENS", "250000")
    with ModelServer(model) as server:
        flags = ("--model", "openai:scripted", "--base-url", server.base_url, "--no-judge", "--format", "json")
        result = assay("review", "-C", repo.path, "--fix", "--yes", *flags)
    usage = result.json["usage"]
    assert (result.code, len(server.requests), usage["calls"], usage["input_tokens"]) == (3, 3, 3, 300_000)
    assert "max_tokens" in result.out and WHOLE in planted.read_text()


def test_usage_adds_up_over_the_waves_of_a_hand_off(assay, loop, planted):
    assert loop(scripted(planted, SHORT)).json["usage"]["calls"] == len(assay.asked) == 4


def test_a_proof_is_carried_forward_and_settles_an_edit_by_hand(assay, repo, planted):
    def review(script):
        result = assay.answering(script, "review", "-C", repo.path, "--prove", "--no-judge").json
        return result["verdict"], [(old["status"], old["evidence"]) for old in result["earlier"]]

    review(scripted(planted, CRASH, proofs=PROOFS))
    planted.write_text(CART.replace(DIVIDE, "    return float(sum(items)) / float(len(items))"))
    assert review(scripted(planted)) == review(scripted(planted)) == ("comment", [("open", "proven")])
    repo.write({"test_mean.py": "import cart\n\n\ndef test_it():\n    assert cart.mean([1]) == 1\n"})
    assert review(scripted(planted)) == ("comment", [("open", "proven")])
    planted.write_text(CART.replace(DIVIDE, GUARDED))
    assert review(scripted(planted)) == review(scripted(planted)) == ("approve", [("fixed", "proven")])
    planted.write_text(CART.replace(DIVIDE, "    return sum(items) / max(len(items), 0)"))
    assert review(scripted(planted)) == ("comment", [("open", "proven")])


def test_a_fix_cannot_pass_by_editing_a_fixture(loop, repo, planted):
    repo.write({"conftest.py": "import cart\n\nPATCHED = cart\n"})
    patch = {"path": "conftest.py", "old": "PATCHED = cart", "new": "cart.first = lambda items, count: items"}
    result = loop(scripted(planted, SHORT, proofs=PROOFS, fixer=lambda _: {"edits": [patch]}), "--fix-rounds", "1")
    assert (lists(result.json), result.json["fixing"]["diff"]) == ([[], [], [SHORT["title"]]], "")


def test_a_fix_that_edits_a_test_is_pointed_out(loop, repo, planted):
    repo.write({"tests/test_cart.py": "def test_something():\n    assert 1 + 1 == 2\n"})
    edits = [*edit(SLICE, WHOLE)["edits"], {"path": "tests/test_cart.py", "old": "1 + 1 == 2", "new": "2 == 2"}]
    [note] = loop(scripted(planted, SHORT, fixer=lambda _: {"edits": edits})).json["fixing"]["notes"]
    assert "also edits tests/test_cart.py" in note


def test_a_finding_that_is_dismissed_between_waves_is_not_fixed(assay, loop, repo, planted):
    script = scripted(planted, SHORT)
    until(loop, script, lambda task: task["role"] == "fixer")
    [finding] = assay("show", "--format", "json").json["findings"]
    assert assay("dismiss", finding["id"], "--reason", "Meant.", "-C", repo.path).code == 0
    assert (lists(loop(script).json), planted.read_text()) == ([[], [], []], CART)


def test_a_run_whose_edits_were_all_taken_back_starts_anew(loop, planted):
    script, flags = scripted(planted, CRASH), ("--fix-rounds", "1", "--commit")
    until(loop, script, lambda _: GUARDED in planted.read_text(), *flags)
    planted.write_text(CART)
    fixing = loop(script, *flags).json["fixing"]
    assert (fixing["left"], fixing["diff"].count(GUARDED), GUARDED in planted.read_text()) == ([], 1, True)


def test_a_fix_that_is_taken_back_between_waves_is_left_and_not_committed(loop, repo, planted):
    repo.commit({"rate.py": "RATE = 19\n"})
    rate = reported("rate.py", "RATE = 19", "The rate is in percent", suggestion="RATE = 0.19")

    def script(task, prompt):
        is_first = task["role"] == "reviewer" and GUARDED not in planted.read_text()
        return {"findings": [CRASH, rate]} if is_first else scripted(planted)(task, prompt)

    until(loop, script, lambda _: GUARDED in planted.read_text(), "--commit")
    repo.git("checkout", "rate.py")
    assert lists(loop(script, "--commit").json) == [[], [CRASH["title"]], [rate["title"]]]
    assert (repo.git("show", "--name-only", "--format="), repo.git("status", "--short")) == ("cart.py", "")


@pytest.mark.parametrize(
    ("line", "is_committed"), [(GUARDED, True), ("    return sum(items) / (len(items) or 1)", False)]
)
def test_edits_between_waves_are_kept_and_only_what_still_stands_is_committed(loop, planted, line, is_committed):
    until(loop, scripted(planted, CRASH), lambda _: GUARDED in planted.read_text(), "--commit")
    planted.write_text(mine := CART.replace(DIVIDE, line) + "# Mine.\n")
    fixing = loop(scripted(planted, CRASH), "--commit").json["fixing"]
    assert (bool(fixing["commit"]), planted.read_text()) == (is_committed, mine)


def test_a_check_that_undoes_the_fix_does_not_make_the_run_endless(loop, planted):
    result = loop(scripted(planted, CRASH), "--check-command", "git checkout -q cart.py").json
    assert (lists(result), result["fixing"]["diff"]) == ([[], [], [CRASH["title"]]], "")


def test_fix_takes_the_review_of_its_own_branch(assay, repo, planted):
    assay.answering(scripted(planted, CRASH), "review", "-C", repo.path, "--no-judge")
    repo.git("checkout", "-qb", "other")
    assay.answering(scripted(planted), "review", "-C", repo.path, "--fresh")
    repo.git("checkout", "-q", "-")
    assert len(assay("fix", "-C", repo.path, "--dry-run", "--format", "json").json["fixes"]) == 1


@pytest.mark.parametrize("command", [("fix", "--yes"), ("review", "--fix", "--yes", "--commit", "--no-judge")])
def test_a_fix_that_takes_back_an_uncommitted_line_makes_no_empty_commit(assay, repo, planted, command):
    repo.commit({"cart.py": (right := CART.replace(DIVIDE, GUARDED))})
    head, script = repo.git("rev-parse", "HEAD"), scripted(planted, CRASH)
    planted.write_text(CART)
    assay.answering(script, "review", "-C", repo.path, "--no-judge")
    assay.answering(script, *command, "-C", repo.path)
    assert (repo.git("rev-parse", "HEAD"), planted.read_text()) == (head, right)


def test_without_a_model_a_fix_is_said_to_leave_its_finding_open(assay, repo, planted):
    assay.answering(scripted(planted, CRASH), "review", "-C", repo.path, "--no-judge")
    assert "so the finding stays open" in assay("review", "-C", repo.path, "--fix", "--yes").out


@pytest.mark.parametrize(("rulings", "code"), [([], 1), ([{"id": "e1", "reason": "Guarded.", "status": "fixed"}], 0)])
def test_an_untested_fix_fails_the_run_until_a_review_confirms_it(assay, repo, planted, rulings, code):
    guard = CRASH | {"suggestion": f"    if not items:\n        return 0\n{DIVIDE}"}

    def script(task, prompt):
        if task["name"] == "follow-up":
            return {"earlier": rulings}
        findings = [guard] if planted.read_text() == CART else []
        return keep_all(prompt) if task["role"] == "judge" else scripted(planted, *findings)(task, prompt)

    result = assay.answering(script, "review", "-C", repo.path, "--fix", "--yes", "--fail-on", "major")
    assert (result.code, lists(result.json)) == (code, [[], [CRASH["title"]], []])


@pytest.mark.parametrize(("rounds", "is_committed"), [("1", False), ("2", True)])
def test_a_fix_that_was_found_wrong_is_committed_only_once_it_is_mended(loop, repo, planted, rounds, is_committed):
    useless = CRASH | {"suggestion": f"    items = list(items)\n{DIVIDE}"}
    head, script = repo.git("rev-parse", "HEAD"), scripted(planted, useless, fixer=lambda _: edit(DIVIDE, GUARDED))
    result = loop(script, "--fix-rounds", rounds, "--commit")
    assert (result.code, repo.git("rev-parse", "HEAD") != head) == (0 if is_committed else 3, is_committed)
    for left in result.json["fixing"]["left"]:
        assert f"did not fix {left['id']} is still in cart.py" in result.json["fixing"]["notes"][0]


def test_a_fix_that_never_reached_the_files_does_not_hold_back_the_others(loop, planted):
    fixing = loop(scripted(planted, CRASH, SHORT, fixer=lambda _: {"edits": []}), "--commit").json["fixing"]
    assert (bool(fixing["commit"]), len(fixing["left"])) == (True, 1)


def test_nothing_is_committed_after_a_partial_review(loop, repo, planted):
    repo.commit({"rate.py": "RATE = 19\n"})
    fixing = loop(scripted(planted, CRASH), "--commit", "--path", "cart.py").json["fixing"]
    assert (fixing["commit"], GUARDED in planted.read_text()) == (None, True)
    assert "review of the fixes is not complete" in fixing["notes"][0]


@pytest.mark.parametrize(
    ("about", "new", "is_committed"),
    [
        ("cart.py", "    return\n    assert 2 > 1", False),
        ("tests/test_cart.py", "", False),
        ("tests/test_cart.py", "    assert 3 > 2", True),
    ],
)
def test_a_fix_that_may_weaken_a_test_is_not_committed(loop, repo, planted, about, new, is_committed):
    test, old = "tests/test_cart.py", "    assert 2 > 1"
    repo.commit({test: f"import cart\n\n\ndef test_it():\n    assert cart.mean([1]) == 1\n{old}\n"})
    finding = SHORT if about == "cart.py" else reported(test, old, "It compares the wrong numbers")
    edits = [{"path": test, "old": old, "new": new}, *(edit(SLICE, WHOLE)["edits"] if about == "cart.py" else [])]
    script = scripted(repo.path / about, finding, fixer=lambda _: {"edits": edits})
    fixing = loop(script, "--commit").json["fixing"]
    assert (bool(fixing["commit"]), fixing["left"]) == (is_committed, [])
    assert any(f"may have weakened the tests in {test}" in note for note in fixing["notes"]) != is_committed


@pytest.mark.parametrize("command", [("fix", "--yes"), ("review", "--fix", "--yes", "--no-judge")])
def test_a_project_in_a_subfolder_is_checked_there(assay, repo, command):
    repo.branch({"shop/Makefile": "check:\n\ttouch ran\n\t! grep -q max cart.py\n"}, {"shop/cart.py": CART})
    file = repo.path / "shop/cart.py"
    script = scripted(file, CRASH | {"path": "shop/cart.py"}, fixer=lambda _: {"edits": []})
    assay.answering(script, "review", "-C", repo.path, "--no-judge")
    assay.answering(script, *command, "-C", repo.path)
    assert ((repo.path / "shop/ran").exists(), file.read_text()) == (True, CART)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_fix_that_empties_the_change_settles_its_finding(assay, repo, is_committed):
    repo.branch({"cart.py": CART.replace(DIVIDE, GUARDED)}, {})
    (repo.commit if is_committed else repo.write)({"cart.py": CART})
    rest = scripted(repo.path / "cart.py", CRASH)

    def script(task, prompt):
        return keep_all(prompt) if task["role"] == "judge" else rest(task, prompt)

    def statuses(*flags):
        command = ("review", "-C", repo.path, "--fail-on", "major", *flags)
        result = assay.answering(script, *command) if flags else assay(*command, "--format", "json")
        return result.code, [old["status"] for old in result.json["earlier"]]

    assert statuses("--fix", "--yes") == (0, ["fixed"])
    repo.write({"more.py": "RATE = 1\n"})
    assert statuses() == (0, ["fixed"])
    repo.write({"cart.py": CART})
    assert statuses() == (1, ["open"])
