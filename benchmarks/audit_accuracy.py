"""The audit's balanced accuracy on labelled comments from AACR-Bench.

    python -m benchmarks.audit_accuracy MANIFEST CLONES AACR_BENCH

MANIFEST has a JSON object a line: `repo`, `base`, `head`, `valid`, and `file`, `sample_index` and `comment_index`,
which point into AACR_BENCH, a clone of alibaba/aacr-bench. CLONES has a folder OWNER+NAME for each repository.
With `--model agent` it prints the open tasks and exits with 4 until all are answered. Set ASSAY_HOME to keep the
answers apart from your own.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

from assay.change.git import Git
from assay.findings.audit import Audit
from assay.findings.record import digest
from assay.forge.bots.sections import Point
from assay.models.handoff import Waiting
from assay.models.runner import CachedTaskRunner
from assay.pipeline.comments import as_finding
from assay.pipeline.job import Run
from assay.pipeline.request import Request
from assay.pipeline.run import blank_review
from assay.pipeline.stages.audit import audit_comments
from assay.settings.load import Overrides
from assay.store.database import Database
from assay.targets import open_job


@cache
def samples(dataset, file):
    return json.loads(Git.discover(dataset).text("show", f"HEAD:{file}"))


def labelled_comments(entries, dataset):
    """Each comment with its label. All have one author and an order by content, so that neither tells the label."""
    labelled = []
    for entry in entries:
        source = samples(dataset, entry["file"])[entry["sample_index"]]["comments"][entry["comment_index"]]
        point = Point(source["note"], source["path"], source["from_line"], source["to_line"])
        comment = as_finding(point, Audit(author="reviewer", is_bot=True), point)
        labelled.append((comment.but(side="LEFT" if source["side"].lower() == "left" else "RIGHT"), entry["valid"]))
    return sorted(labelled, key=lambda pair: digest(pair[0].body))


def decisions(clone, target, comments, model):
    """Whether the audit found each comment valid, by its id. None where it did not decide."""
    with (
        open_job(Request(target, clone, Overrides({"model": model}))) as (job, _),
        Database(job.settings.database_url) as database,
        CachedTaskRunner(job.settings, database, job.change, 0, lambda status: None) as runner,
    ):
        run = Run(job, runner, lambda status: None)
        review = audit_comments(run, blank_review(job, 0), comments)
    return {
        finding.id: None if finding.audit.outcome == "unread" else bool(finding.audit.valid)
        for finding in review.audited
    }


def report(counts):
    """`counts` is keyed by label and decision. A comment that was not audited counts as a mistake."""
    print(f"{'':18}{'audit: valid':>14}{'not valid':>12}{'not audited':>14}")
    recalls = []
    for label, name in ((True, "labelled valid"), (False, "labelled invalid")):
        row = [counts[label, decision] for decision in (True, False, None)]
        print(f"{name:18}{row[0]:>14}{row[1]:>12}{row[2]:>14}")
        recalls += [counts[label, label] / sum(row)] if any(row) else []
    print(f"Balanced accuracy: {sum(recalls) / len(recalls):.3f} on {counts.total()} comments")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("manifest", "clones", "dataset"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", default="agent")
    options = parser.parse_args()
    changes = defaultdict(list)
    for line in filter(str.strip, options.manifest.read_text(encoding="utf-8-sig").split("\n")):
        entry = json.loads(line)
        changes[entry["repo"], f"{entry['base']}...{entry['head']}"].append(entry)
    counts, tasks = Counter(), []
    for (repository, target), entries in changes.items():
        labelled = labelled_comments(entries, options.dataset)
        comments = list({comment.id: comment for comment, _ in labelled}.values())
        try:
            decided = decisions(options.clones / repository.replace("/", "+"), target, comments, options.model)
        except Waiting as waiting:
            tasks += waiting.tasks
        else:
            counts.update((label, decided[comment.id]) for comment, label in labelled)
    if tasks:
        print(json.dumps(Waiting(tasks).as_json(), indent=2))
        return Waiting.exit_code
    report(counts)
    return 0


if __name__ == "__main__":
    sys.exit(main())
