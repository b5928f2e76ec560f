"""A pull request with comments from two review bots, and a reviewer's clone of it."""

import json
import re
from pathlib import Path

from tests.support.pulls import AFTER, BEFORE

BRANCH = "feature/ACME-7-paging"
DOCUMENT = "docs/reviews/ACME-7-review.md"


def bot_review(github, pull, bot, *places):
    comments = [{"path": path, "line": line, "body": f"Look at line {line}."} for path, line in places]
    return pull.review(github.bot(bot).login, "COMMENT", "Reviewed.", comments)


class Scene:
    def __init__(self, assay, github, folder, **pull):
        self.assay, self.github = assay, github
        self.pull = github.pull(BEFORE, AFTER, **({"branch": BRANCH, "title": "[ACME-7] Add paging"} | pull))
        bot_review(github, self.pull, "coderabbitai", ("page.py", 1))
        bot_review(github, self.pull, "coderabbitai", ("cart.py", 16), ("page.py", 2))
        bot_review(github, self.pull, "copilot-pull-request-reviewer", ("cart.py", 15))
        self.pull.thread("dana", "page.py", 1, "A person's remark.")
        self.clone = self.pull.repo.clone(folder / "shop")
        self.document = self.clone.path / DOCUMENT

    def arguments(self, *flags):
        return ["round", str(self.pull.number), "--repo-path", str(self.clone.path), *map(str, flags)]

    def run(self, *flags):
        result = self.assay(*self.arguments(*flags), "--format", "json")
        if result.code == 0:
            self.document = Path(result.json["document"])
        return result

    def block(self, name):
        return json.loads(re.findall(rf"{name}:start.*?```json\n(.*?)```", self.document.read_text(), re.DOTALL)[-1])

    @property
    def status(self):
        return self.block("round_meta")["status"]

    def decide(self, reason="Handled."):
        """Accept, decline, accept."""
        text = self.document.read_text()
        for verdict in ("accepted", "declined", "accepted"):
            decided = f'"verdict": "{verdict}",\n    "reason": {json.dumps(reason)}'
            text = re.sub(r'"verdict": "pending",\s+"reason": ".*"', lambda _, row=decided: row, text, count=1)
        self.document.write_text(text)

    @property
    def threads(self):
        """For each thread, how many replies it has and whether it is resolved."""
        return [(len(thread.comments) - 1, thread.resolved) for thread in self.pull.threads]

    def checkout_state(self):
        files = {path: path.read_bytes() for path in self.clone.path.glob("*") if path.is_file()}
        asked = (("for-each-ref", "refs/heads"), ("ls-files", "--stage"), ("status", "--short", "--branch"))
        return files, [self.clone.git(*question) for question in asked]


UNTOUCHED = [(0, False)] * 5
ANSWERED = [(0, False), (1, True), (1, False), (1, True), (0, False)]
