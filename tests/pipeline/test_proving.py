import re
import sys

import pytest

from tests.support.cli import keep_all, reported
from tests.support.proving import put_on_path

BEFORE = "def mean(values):\n    if not values:\n        return 0\n    return sum(values) / len(values)\n"
AFTER = "def mean(values):\n    return sum(values) / len(values)\n"
LINE = "    return sum(values) / len(values)"
FIX = "return sum(values) / len(values) if values else 0"
EMPTY = {"filename": "repro.py", "code": "from stats import mean\nassert mean([]) == 0\n"}


@pytest.fixture
def review(assay, repo, monkeypatch):
    """Reviews a change to `stats.py`. `answers` are the prover's, in order; `decision` is the second judge's."""
    put_on_path(monkeypatch, "bwrap")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)

    def run(*answers, flags=(), before=BEFORE, decision="proves", **finding):
        waiting = list(answers)

        def script(task, prompt):
            if task["role"] == "prover":
                return waiting.pop(0)
            if task["name"] == "reproductions":
                ids = re.findall(r"^## (r\d+)$", prompt, re.MULTILINE) if decision else []
                return {"decisions": [{"id": name, "reason": "As seen.", "decision": decision} for name in ids]}
            if task["role"] == "judge":
                return keep_all(prompt)
            return {"findings": [reported("stats.py", LINE, **finding)] if task["name"] == "bug-hunter" else []}

        if not (repo.path / "stats.py").exists():
            repo.branch({"stats.py": before} if before else {"README": ""}, {"stats.py": AFTER}, "Tidy the mean")
        result = assay.answering(script, "review", "-C", repo.path, "--prove", *flags)
        assert (result.code, waiting) == (0, []), result.err
        return result.json["findings"][0] | {"notes": " ".join(result.json["notes"])}

    return run


def prompts(assay, name):
    return [task["prompt"] for task in assay.asked if task["name"] == name]


def test_a_regression_is_proven_against_the_base_and_its_fix_is_tested(review, assay, repo):
    finding = review(EMPTY, suggestion=FIX)
    assert (finding["evidence"], finding["proof"]["comparison"]) == ("proven", "base")
    assert (finding["suggestion"], finding["suggestion_status"]) == (f"    {FIX}", "tested")
    assert 'File "stats.py", line 2' in finding["proof"]["output"]
    [judged] = prompts(assay, "reproductions")
    assert all(text in judged for text in (EMPTY["code"], "ZeroDivisionError", "Tidy the mean"))
    assert repo.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.parametrize("from_prover", [False, True])
def test_new_code_is_proven_against_the_fix(review, from_prover):
    given = {"suggestion": FIX}
    finding = review(EMPTY | given, before=None) if from_prover else review(EMPTY, before=None, **given)
    assert (finding["proof"]["comparison"], finding["suggestion_status"]) == ("suggestion", "tested")


def test_a_fix_that_does_not_cure_the_failure_is_not_offered(review):
    finding = review(EMPTY, suggestion="    return sum(values) // len(values)")
    assert (finding["evidence"], finding["suggestion_status"]) == ("proven", "rejected")


def test_a_reproduction_that_passes_counts_against_the_finding(review):
    finding = review({"filename": "repro.py", "code": "import stats\nassert stats.mean([2]) == 2\n"})
    assert (finding["proof"]["status"], finding["disposition"]) == ("refuted", "unsure")


@pytest.mark.parametrize(
    ("first", "told"),
    [
        ({"code": "assert False, 'always'"}, "AssertionError: always"),
        ({"code": "import nowhere"}, "No module named 'nowhere'"),
        ({"code": "def ("}, "SyntaxError"),
        ({"filename": "stats.py"}, "would replace"),
        ({"filename": "../out.py"}, "not a plain relative path"),
    ],
)
def test_a_useless_reproduction_gets_one_more_try(review, assay, first, told):
    assert review(EMPTY | first, EMPTY)["evidence"] == "proven"
    assert told in prompts(assay, "prover")[1]


def test_two_useless_reproductions_leave_the_finding_as_it_was(review):
    useless = {"filename": "repro.py", "code": "raise SystemExit(1)"}
    finding = review(useless, useless, suggestion=FIX)
    assert (finding["evidence"], finding["confidence"], finding["suggestion_status"]) == ("judged", 0.9, "applies")


@pytest.mark.parametrize(
    ("decision", "disposition"), [("intended", "dropped"), ("unrelated", "shown"), (None, "shown")]
)
def test_proof_stands_only_if_the_judge_accepts_it(review, decision, disposition):
    finding = review(EMPTY, decision=decision, suggestion=FIX)
    assert (finding["evidence"], finding["disposition"]) == ("judged", disposition)
    assert finding["suggestion_status"] != "tested"


def test_without_a_judge_the_comparisons_decide(review, assay):
    finding = review(EMPTY, flags=["--no-judge", "--prove-command", f"{sys.executable} {{file}}"], confidence=0.55)
    assert (finding["evidence"], finding["disposition"]) == ("proven", "shown")
    assert "judge" not in {task["role"] for task in assay.asked}


def test_output_that_differs_on_every_run_is_not_asked_about_again(review, assay):
    first = review(EMPTY | {"code": "import uuid\nprint(uuid.uuid4())\n" + EMPTY["code"]})
    asked = len(assay.asked)
    assert review()["proof"] == first["proof"]
    assert len(assay.asked) == asked


def test_the_prover_may_decline_and_is_not_asked_about_sure_minor_findings(assay, repo, review):
    assert review({"filename": "", "code": ""})["proof"] is None
    assay("forget", "-C", repo.path)  # Or the major finding would be remembered, and tried again.
    assert review(flags=["--fresh"], severity="minor")["proof"] is None


def test_without_a_sandbox_nothing_is_run(review, monkeypatch):
    monkeypatch.setenv("ASSAY_SANDBOX_WRAPPER", "false")
    finding = review()
    assert (finding["proof"], "Proof was skipped" in finding["notes"]) == (None, True)


def test_a_wrapper_of_the_users_own_runs_the_reproduction(review, monkeypatch):
    system = " ".join(f"--ro-bind-try {folder} {folder}" for folder in ("/usr", "/bin", "/lib", "/lib64"))
    monkeypatch.setenv("ASSAY_SANDBOX_WRAPPER", f"bwrap --unshare-all {system} --bind {{tree}} /tree --chdir /tree")
    answer = {"filename": "repro.sh", "code": "grep -q 'if not' stats.py"}
    assert review(answer, flags=["--no-judge", "--prove-command", "sh {file}"])["evidence"] == "proven"
