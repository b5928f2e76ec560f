"""How many objections to findings are decided rightly.

    python -m benchmarks.objections CASES CLONES [--replies FILE]

CASES has a JSON object on each line: `id`, `repo`, `base`, `head`, `finding`, `objection` (its text) and `ruling` (the
right one, `withdrawn` or `stands`). A `finding` has `path`, `title`, `body` and either `quote` or `start_line`, and may
have `end_line`, `side` and `severity`. CLONES holds the repositories. With `--model agent` it prints the open tasks of
all cases and exits with 4 until all are answered. No task holds a case's id or its ruling. Set ASSAY_HOME to keep the
answers apart from your own.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Literal

from assay.conversation.answers import answer_thread, open_run
from assay.errors import AssayError, UsageError
from assay.evaluation.manifest import find_clone, read_rows
from assay.findings.earlier import EarlierFinding, Post
from assay.findings.placement import anchor, ground
from assay.findings.record import Record
from assay.models.handoff import Waiting
from assay.pipeline.request import Request
from assay.settings.load import Overrides
from assay.store.database import Database
from assay.targets import open_job

LABELS = {"withdrawn": "Sound objections", "stands": "Wrong objections"}


class Case(Record):
    id: str
    repo: str
    base: str
    head: str
    finding: EarlierFinding
    objection: str
    ruling: Literal["withdrawn", "stands"]


def placed(case, change):
    """With a model's evidence and no id, whatever the case says, so that neither tells the label."""
    finding = case.finding.but(id="", evidence="judged", severity=case.finding.severity or "major")
    finding = ground(finding, change) if finding.quote.strip() else anchor(finding, change)
    if not finding.is_live or (case.finding.start_line and not finding.quote.strip()):
        raise UsageError(f"The finding of {case.id} has no place in the code. {finding.reason or ''}")
    return finding


def answer(case, clones, model):
    request = Request(f"{case.base}...{case.head}", find_clone(clones, case.repo), Overrides({"model": model}))
    with open_job(request) as (job, _), Database(job.settings.database_url) as database, open_run(job, database) as run:
        return answer_thread(run, placed(case, job.change), [Post(author="author", text=case.objection)])


def report(answered):
    """An objection that got no ruling counts as wrongly decided, under either label."""
    for label, name in LABELS.items():
        rulings = {case.id: given.ruling for case, given in answered if case.ruling == label}
        missed = [f"{id} ({ruling or 'no ruling'})" for id, ruling in rulings.items() if ruling != label]
        print(f"{name}: {len(rulings) - len(missed)} of {len(rulings)} decided rightly")
        if missed:
            print(f"  Missed: {', '.join(missed)}")


def write_replies(answered, path):
    rows = (
        {"id": case.id, "objection": case.objection, "right": case.ruling, "ruling": given.ruling, "reply": given.text}
        for case, given in answered
    )
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("cases", "clones"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--model", default="agent")
    parser.add_argument("--replies", type=Path, help="a file for each case's ruling and reply, as JSON Lines")
    options = parser.parse_args(arguments)
    answered, tasks = [], {}
    for case in read_rows(options.cases, Case):
        try:
            answered.append((case, answer(case, options.clones, options.model)))
        except Waiting as waiting:
            tasks |= {task.id: task for task in waiting.tasks}
    if tasks:  # In the order of their ids, since that of the cases may tell the label.
        print(json.dumps(Waiting(sorted(tasks.values())).as_json(), indent=2))
        return Waiting.exit_code
    report(answered)
    if options.replies:
        write_replies(answered, options.replies)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AssayError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
