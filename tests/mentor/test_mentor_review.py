import json

import pytest

from assay.findings.audit import Audit
from assay.findings.finding import Finding
from assay.settings.mentor import MENTOR_FILE
from tests.support.cli import keep_all, reported

DOCUMENT, PROFILE = "docs/reviews/ACME-5-review.md", "docs/reviews/developers/mina.md"
MEAN = "def mean(values):\n    return sum(values) / len(values)\n"
PR_DOC = """\
# [ACME-5] Add statistics by mina

## ✨ Features

- Computes the mean
- Computes the median

## 🔄 Changes

- `stats/mean.py`
- `stats/median.py`

## Summary by CodeRabbit

- A bot's opinion
"""
FINDINGS = [
    reported("stats/mean.py", "return sum(values)", "Empty input divides by zero", lesson="Try the empty case."),
    reported("stats/mean.py", "def mean(values):", "No type hints", severity="nit", category="style"),
    reported("stats/mean.py", "def mean(values):", "A small, pure function", kind="praise", category="architecture"),
]
CLAIMS = [
    {"id": "claim-1", "status": "VERIFIED", "evidence": "It sums.", "path": "stats/mean.py", "quote": "sum(values)"},
    {"id": "claim-2", "status": "not verified", "evidence": "There is no median."},
]


def script(findings=FINDINGS, claims=CLAIMS, judge=keep_all, second=()):
    def answer(task, prompt):
        if task["role"] == "judge":
            return judge(prompt)
        answers = {"mentor": {"findings": list(findings)}, "claims": {"claims": claims}}
        return (answers | {"second-look": {"findings": list(second)}}).get(task["name"], {"findings": []})

    return answer


@pytest.fixture
def pr_doc(tmp_path):
    (tmp_path / "pr.md").write_text(PR_DOC)
    return tmp_path / "pr.md"


@pytest.fixture
def branch(repo):
    repo.commit({"stats/total.py": "def total(values):\n    return sum(values)  # The sibling.\n"}, "base")
    repo.git("checkout", "-q", "-b", "ACME-5/statistics")
    repo.commit({"stats/mean.py": MEAN}, "[ACME-5] Add the mean")
    return repo


@pytest.fixture
def mentor(assay, branch):
    def run(*arguments, **answers):
        result = assay.answering(script(**answers), "review", "-C", branch.path, "--preset", "mentor", *arguments)
        assert result.code == 0, result.err
        return result

    return run


def prompts(assay):
    return {task["name"]: task["prompt"] for task in assay.asked}


def test_a_full_review(assay, branch, mentor, pr_doc):
    branch.commit({"ops/deploy.py": "REGION = 1\n"}, "[OPS-9] Deploy")
    review = mentor("--pr-doc", pr_doc).json
    assert {file["path"]: file["scope"] for file in review["files"]} == {"stats/mean.py": "in", "ops/deploy.py": "out"}
    truth = review["git_truth"]
    assert (truth["undocumented"], truth["phantom"]) == (["ops/deploy.py"], ["stats/median.py"])
    assert [(claim["status"], claim["location"]) for claim in truth["claims"]] == [
        ("VERIFIED", "stats/mean.py:2"),
        ("NOT_VERIFIED", ""),
    ]
    issues = [finding for finding in review["findings"] if finding["kind"] == "issue"]
    assert [(finding["severity"], finding["owner"], finding["evidence"]) for finding in issues] == [
        ("critical", "pass_to_creator", "judged"),
        ("major", "pass_to_creator", "judged"),
        ("nit", "fix_self", "judged"),
    ]
    asked = prompts(assay)
    assert "REGION" in asked["skim"] and "REGION" not in asked["mentor"]
    assert "# The sibling." in asked["mentor"] and "mutable defaults" in asked["mentor"]
    assert "`accessibility`" not in asked["mentor"]
    assert not any("bot's opinion" in prompt for prompt in asked.values())
    document = (branch.path / DOCUMENT).read_text()
    assert "Total 3: 🔴 HIGH 1 / 🟡 MEDIUM 1 / 🟢 LOW 1" in document and "| OPS-9 |" in document
    assert document.index("A small, pure function") < document.index("Empty input divides by zero")
    profile = (branch.path / PROFILE).read_text()
    assert "[ACME-5] Empty input divides by zero (stats/mean.py:2) [Pass-to-Creator]\n" in profile
    assert "No type hints" not in profile
    assert branch.git("status", "--porcelain", "-uall") == f"?? {DOCUMENT}"


def test_standard_asks_about_claims_in_the_first_wave(assay, branch, pr_doc):
    waiting = assay("review", "-C", branch.path, "--pr-doc", pr_doc, "--model", "agent", "--format", "json")
    assert sorted(task["name"] for task in waiting.json["tasks"]) == ["bug-hunter", "claims"]
    review = assay.answering(lambda task, prompt: {"findings": []}, "review", "-C", branch.path, "--pr-doc", pr_doc)
    assert {claim["status"] for claim in review.json["git_truth"]["claims"]} == {"UNCHECKED"}
    assert not (branch.path / "docs").exists()


def test_scope_needs_no_description_and_uncommitted_work_is_in(assay, branch):
    branch.commit({"a.py": "A = 1\n", "b.py": "B = 1\n"}, "ACME-9: Other work")
    branch.write({"b.py": "B = 2\n"})
    review = assay.answering(script(), "review", "-C", branch.path).json
    assert [file["path"] for file in review["files"] if file["scope"] == "out"] == ["a.py"]
    assert review["git_truth"] is None and "A = 1" in prompts(assay)["bug-hunter"] and "claims" not in prompts(assay)


def test_a_claim_needs_real_evidence_and_an_objection_must_stand(mentor, pr_doc):
    def drop_all(prompt):
        return {"decisions": [ruling | {"decision": "drop"} for ruling in keep_all(prompt)["decisions"]]}

    review = mentor("--pr-doc", pr_doc, claims=[CLAIMS[0] | {"quote": "invented()"}, CLAIMS[1]], judge=drop_all).json
    assert [claim["status"] for claim in review["git_truth"]["claims"]] == ["UNCHECKED", "UNCHECKED"]


def test_a_skimmed_file_rules_out_approval(branch, mentor):
    assert mentor(findings=[]).json["verdict"] == "approve"
    branch.commit({"ops/deploy.py": "REGION = 1\n"}, "[OPS-9] Deploy")
    assert mentor(findings=[]).json["verdict"] == "comment"


def test_the_second_look(assay, branch, mentor):
    assert mentor(findings=[]).json["mentoring"]["second_look"] is None
    branch.commit({"stats/low.py": "low = min\n", "stats/high.py": "high = max\n"})
    invented = [reported("stats/low.py", "invented()")]
    assert mentor("--fresh", findings=[], second=invented).json["mentoring"]["second_look"] == 0
    assert "The code is in good shape" not in (branch.path / DOCUMENT).read_text()
    assay("forget", "-C", branch.path)  # The invented finding would still be unaccounted for.
    mentor("--fresh", findings=[], second=[])
    assert "The code is in good shape" in (branch.path / DOCUMENT).read_text()
    assert mentor("--fresh", findings=[], second=FINDINGS[:1]).json["mentoring"]["second_look"] == 1


def test_quick_in_korean(assay, branch, mentor, pr_doc):
    branch.write({MENTOR_FILE: "Notes.\n"})
    mentor("--quick", "--pr-doc", pr_doc)
    [written] = (branch.path / "docs/reviews").iterdir()
    assert written.name == "ACME-5-review-quick.md"
    assert "총 3건: 🔴 HIGH 1건 / 🟡 MEDIUM 1건 / 🟢 LOW 1건" in written.read_text()
    assert "트리아지" not in written.read_text()
    assert "`duplication`" not in prompts(assay)["mentor"] and "# The sibling." not in prompts(assay)["mentor"]


def test_with_no_model_the_document_says_so_and_lists_the_sidecar(assay, branch):
    audit = Audit(author="Copilot", is_bot=True, provider="copilot", comment_id=1)
    comment = Finding(id="c1", path="stats/mean.py", title="Guard this", kind="note", disposition="unsure", audit=audit)
    sidecar = json.dumps({"normalized_comments": [comment.model_dump(mode="json")]})
    branch.write({"[ACME-5] v1.2.md": PR_DOC, "[ACME-5] v1.2.review-data.json": sidecar})
    result = assay("review", "-C", branch.path, "--preset", "mentor", "--pr-doc", branch.path / "[ACME-5] v1.2.md")
    document = (branch.path / DOCUMENT).read_text()
    assert result.code == 0 and DOCUMENT in result.err
    assert "No model read this change" in document and "| Guard this" in document
    assert "Undocumented" not in document


def test_running_again_keeps_what_people_wrote(assay, branch, mentor):
    first = mentor("--author", "mina").json
    document, profile = branch.path / DOCUMENT, branch.path / PROFILE
    document.write_text(document.read_text() + "\n## Round 1\n\nFixed it.\n")
    profile.write_text(profile.read_text().replace("### Performance\n", "### Performance\n\nA private note.\n"))
    before = document.read_text(), profile.read_text()
    assert mentor("--author", "mina").json["id"] == first["id"]
    assert (document.read_text(), profile.read_text()) == before

    document.write_bytes(
        b"\xef\xbb\xbf" + before[0].replace("## Scope", "My aside.\n## Scope").replace("\n", "\r\n").encode()
    )
    result = mentor("--author", "MINA", "--fresh")
    assert "ACME-5-review.md.1.bak" in result.err
    assert "My aside." in document.with_name("ACME-5-review.md.1.bak").read_text()
    assert document.read_bytes().endswith(b"## Round 1\r\n\r\nFixed it.\r\n")
    assert not any("private note" in text for text in (*prompts(assay).values(), result.out, document.read_text()))
    assert "A private note." in assay("history", "@Mina", "-C", branch.path).out


def test_a_review_that_read_less_does_not_erase_a_full_one(assay, branch, mentor):
    mentor("--author", "mina")
    document, profile = branch.path / DOCUMENT, branch.path / PROFILE
    profile.chmod(0o600)
    before = document.read_text(), profile.read_text()
    for _ in range(2):
        assay("review", "-C", branch.path, "--preset", "mentor", "--author", "mina")
    [copy] = document.parent.glob("*.bak")
    assert (copy.read_text(), profile.read_text()) == before
    assay("review", "-C", branch.path, "--preset", "mentor", "--author", "mina", "--ticket", "ACME-6")
    assert "[ACME-6]" in profile.read_text() and profile.stat().st_mode & 0o777 == 0o600


def test_an_unsure_finding_does_not_read_as_nothing_to_fix(branch, mentor):
    mentor(findings=FINDINGS[:1], judge=lambda prompt: keep_all(prompt, confidence=0.6))
    assert "still open" in (branch.path / DOCUMENT).read_text()


def test_a_third_time_changes_the_tone(assay, branch, mentor):
    branch.git("commit", "--amend", "-m", "Add the mean")
    direct = []
    for ticket in ("ACME-1", "ACME-2", "ACME-2", "ACME-3"):
        mentor("--author", "mina", "--ticket", ticket)
        direct.append("settle it for good" in (branch.path / f"docs/reviews/{ticket}-review.md").read_text())
    assert direct == [False, False, False, True]
    assert assay("history", "mina", "-C", branch.path, "--format", "json").json["review_count"] == 3


def test_a_range_takes_its_ticket_from_the_branch_that_it_names(assay, branch):
    branch.commit({"stats/low.py": "low = min\n"})
    branch.git("checkout", "-q", "main")
    assay("review", "main..ACME-5/statistics", "-C", branch.path, "--preset", "mentor")
    assert (branch.path / DOCUMENT).exists()


def test_tracking_can_be_switched_off(assay, branch, mentor):
    branch.write({MENTOR_FILE: "---\ntrack_developer_profiles: false\n---\n"})
    mentor("--author", "mina")
    assert not (branch.path / PROFILE).parent.exists()
    assert assay("--history", "mina", "-C", branch.path).code == 2


@pytest.mark.parametrize("flags", [["--author", "../x"], ["--ticket", "../../x"], ["--pr-doc", "absent.md"]])
def test_bad_flags_are_refused(assay, branch, flags):
    assert assay("review", "-C", branch.path, "--preset", "mentor", *flags).code == 2


def test_a_link_does_not_lead_the_document_out(assay, branch, tmp_path):
    (tmp_path / "outside").mkdir()
    (branch.path / "docs").symlink_to(tmp_path / "outside")
    result = assay("review", "-C", branch.path, "--preset", "mentor", "--author", "mina")
    assert result.code == 2 and "outside the work tree" in result.err
    assert not list((tmp_path / "outside").iterdir())


def test_a_link_does_not_copy_another_file_into_the_document(assay, branch):
    branch.write({".env": "PRIVATE=1\n", "docs/reviews/README": ""})
    (branch.path / DOCUMENT).symlink_to("../../.env")
    assert assay("review", "-C", branch.path, "--preset", "mentor").code == 2
    assert not list(branch.path.glob("docs/reviews/*.bak"))


def test_a_pull_request_is_triaged_afterwards_and_its_profile_is_not_posted(assay, github, tmp_path):
    body = PR_DOC.partition("\n")[2]
    pull = github.pull({"a.txt": "a\n"}, {"stats/mean.py": MEAN}, title="[ACME-5] Add statistics", body=body)
    comment = {"path": "stats/mean.py", "line": 2, "body": "Guard the division."}
    pull.review(github.bot("coderabbitai"), "COMMENT", "Actionable comments posted: 1", comments=[comment])
    clone = pull.repo.clone(tmp_path / "clone")
    clone.write({"docs/reviews/developers/author.md": "# Developer Profile: @author\n\nA private note.\n"})

    def answer(task, prompt):
        if "Guard the division" in prompt:
            assert task["name"] not in ("mentor", "claims")
            return {"comments": []}
        return script()(task, prompt)

    assay.answering(answer, "review", pull.url, "-C", clone.path, "--preset", "mentor", "--post", "--yes")
    assert "| Guard the division." in (clone.path / DOCUMENT).read_text()
    assert "[ACME-5] Empty input" in (clone.path / "docs/reviews/developers/author.md").read_text()
    assert not any("private note" in text or "bot's opinion" in text for text in prompts(assay).values())
    assert github.writes and not any("private note" in json.dumps(request.json) for request in github.writes)
