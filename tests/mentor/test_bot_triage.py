"""What a mentor review makes of review bots: pasted reviews, and the walkthrough of one that has no comments."""

import pytest

from tests.support.rounds import BRANCH, DOCUMENT

FILES = {"cart.py": "TOTAL = 1\n", "page.py": "SIZE = 1\n", "yarn.lock": "# Generated.\n"}
WALKTHROUGH = """\
## Walkthrough

| Cohort / File(s) | Summary |
|---|---|
| **Cart totals** <br> `cart.py`, `old/tax.py` | Replaces `page.py`. |
"""
OVERVIEW = "| File | Description |\n|---|---|\n| cart.py | Totals. |\n| page.py | Pages. |\n"
SUPPRESSED = """
<details>
<summary>Comments suppressed due to low confidence (1)</summary>

**page.py:1**
* Pages may be empty.
</details>
"""


def nitpick(day, title):
    return (
        f"# Comment | by CodeRabbit bot | 2026-01-0{day}\n\n**Actionable comments posted: 0**\n\n"
        "<details>\n<summary>Nitpick comments (1)</summary><blockquote>\n\n"
        f"<details>\n<summary>cart.py (1)</summary><blockquote>\n\n`1-1`: **{title}**\n\nWhy.\n\n"
        "</blockquote></details>\n\n</blockquote></details>\n"
    )


@pytest.fixture
def pasted(assay, repo, tmp_path):
    repo.branch({"README.md": "Shop.\n"}, FILES)

    def review(*sections, flags=()):
        (tmp_path / "pr.md").write_text("\n".join(["# [ACME-7] Paging by mina\n", *sections]), newline="\r\n")
        arguments = ("--preset", "mentor", "--pr-doc", tmp_path / "pr.md", "--format", "json", *flags)
        findings = assay("review", "-C", repo.path, *arguments).json["findings"]
        rows = [(each["title"], each["path"], each["audit"]["outcome"]) for each in findings if each["audit"]]
        return sorted(rows), (repo.path / DOCUMENT).read_text()

    return review


def assert_compared(document):
    rabbit, _, copilot = document.partition("## GitHub Copilot")
    assert "not in its summary: `page.py`\n- In its summary, and not changed: `old/tax.py`\n" in rabbit
    assert "The files in its summary match the diff." in copilot


def test_only_the_latest_pasted_round_is_triaged(pasted):
    sections = (nitpick(1, "Old"), nitpick(2, "New"), f"# Summary by GitHub Copilot\n{SUPPRESSED}")
    copilots = ("Pages may be empty.", "page.py", "unread")
    assert pasted(*sections)[0] == [("New", "cart.py", "unread"), ("Old", "cart.py", "earlier_round"), copilots]
    assert pasted(*sections, flags=("--review-source", "copilot"))[0] == [copilots]


def test_a_pasted_round_with_no_comments_leaves_only_the_walkthrough(pasted):
    rows, document = pasted(
        f"# Comment | by CodeRabbit bot | 2026-01-01\n\n{WALKTHROUGH}",
        nitpick(2, "Old"),
        "# Comment | by CodeRabbit bot | 2026-01-03\n\n**Actionable comments posted: 0**\n",
        f"# Summary by GitHub Copilot\n\n{OVERVIEW}",
    )
    assert rows == [("Old", "cart.py", "earlier_round")]
    assert_compared(document)


def test_walkthroughs_come_from_the_pull_request_and_from_its_sidecar(assay, github, tmp_path):
    pull = github.pull({"README.md": "Shop.\n"}, FILES, branch=BRANCH, title="[ACME-7] Paging")
    pull.comment(github.bot("coderabbitai").login, WALKTHROUGH)
    pull.review(github.bot("copilot-pull-request-reviewer").login, "COMMENT", OVERVIEW)
    clone = pull.repo.clone(tmp_path / "shop")
    clone.git("checkout", "-q", BRANCH)
    pr_doc = clone.path / ".pr-review/pr-1/round-1/pr.md"
    for arguments in (
        ("round", 1),
        ("review", 1, "--preset", "mentor"),
        ("review", "--preset", "mentor", "--pr-doc", pr_doc),
    ):
        assert assay(*arguments, "-C", clone.path).code == 0
        assert_compared((clone.path / DOCUMENT).read_text())
        (clone.path / DOCUMENT).unlink()


def test_triage_needs_only_the_document(assay, repo, tmp_path):
    base, head = repo.branch({"README.md": "Shop.\n"}, FILES)
    document = tmp_path / "pr.md"
    document.write_text("# Paging\n\nAdds pages.\n")
    refused = assay("triage", "-C", repo.path, "--pr-doc", document)
    assert refused.code == 2 and "review-data.json" in refused.err
    document.write_text(f"# Paging\n\n{nitpick(1, 'New')}\n# Summary by GitHub Copilot\n\n{OVERVIEW}")
    for target in ((), ("--base", "main"), (f"{base}..{head}",)):
        result = assay("triage", *target, "-C", repo.path, "--pr-doc", document, "--format", "json").json
        assert [finding["title"] for finding in result["findings"]] == ["New"]
        assert list(result["walkthroughs"]) == ["copilot"]


def test_triage_compares_the_walkthroughs_of_silent_bots(assay, github, tmp_path):
    pull = github.pull({"README.md": "Shop.\n"}, FILES, branch=BRANCH, title="[ACME-7] Paging")
    pull.comment(github.bot("coderabbitai").login, WALKTHROUGH)
    pull.review(github.bot("copilot-pull-request-reviewer").login, "COMMENT", OVERVIEW)
    clone = pull.repo.clone(tmp_path / "shop")
    clone.git("checkout", "-q", BRANCH)
    assert_compared(assay("triage", pull.url, "--format", "markdown").out)
    assert "old/tax.py" in assay("triage", pull.url).out
    assay("round", 1, "-C", clone.path)
    requests, pr_doc = len(github.requests), clone.path / ".pr-review/pr-1/round-1/pr.md"
    assert_compared(assay("triage", "-C", clone.path, "--pr-doc", pr_doc, "--format", "markdown").out)
    assert len(github.requests) == requests
