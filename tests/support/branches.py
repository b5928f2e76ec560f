"""A branch whose defects a scripted model reports once, and never repeats."""

import re

import pytest

from tests.support.cli import keep_all, reported

BASE = "".join(f"step {number}\n" for number in range(60))


def edited(**lines):
    """The base text with `at10="BUG a"` after its tenth line."""
    rows = enumerate(BASE.splitlines(keepends=True), 1)
    return "".join(row + (f"{lines[f'at{n}']}\n" if f"at{n}" in lines else "") for n, row in rows)


class Author:
    def __init__(self, assay, repo):
        self.assay, self.repo, self.folder = assay, repo, repo.path
        self.told, self.read = set(), ""

    def review(self, *flags):
        """The review's JSON. `read` is then what reviewers were shown, `calls` the tasks, and `code` the exit code."""
        self.assay.asked.clear()
        result = self.assay.answering(self._answer, "review", "-C", self.folder, "--fail-on", "major", *flags)
        self.read = "".join(task["prompt"] for task in self.assay.asked if task["role"] == "reviewer")
        self.code, self.calls = result.code, len(self.assay.asked)
        return result.json

    def run(self, *arguments):
        return self.assay(*arguments, "-C", self.folder)

    def _answer(self, task, prompt):
        if task["name"] == "follow-up":
            return {"earlier": []}
        if task["role"] == "judge":
            return keep_all(prompt)
        findings = []
        for path in sorted(self.folder.glob("*.txt")):
            for name in re.findall(r"^BUG (\w+)$", path.read_text(), re.MULTILINE):
                if name not in self.told and re.search(rf"\+.*BUG {name}$", prompt, re.MULTILINE):
                    self.told.add(name)
                    findings.append(reported(path.name, f"BUG {name}", name, suggestion=f"mended {name}"))
        return {"findings": findings}


def statuses(review):
    """By title. A finding that this review raised is `new`."""
    new = {finding["title"]: "new" for finding in review["findings"] if finding["disposition"] == "shown"}
    return {finding["title"]: finding["status"] for finding in review["earlier"]} | new


@pytest.fixture
def author(assay, repo):
    """On `feature`, with one uncommitted defect."""
    repo.branch({"a.txt": BASE, "b.txt": BASE}, {})
    repo.write({"a.txt": edited(at10="BUG alpha")})
    return Author(assay, repo)
