"""Turning the findings that a team dismissed into settings that a person can read, and commit or not."""

import difflib
import glob
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import tomlkit

from assay.findings.finding import Finding
from assay.findings.merge import similar_titles
from assay.findings.review import Review
from assay.report.plain import one_line
from assay.settings.schema import Settings


class Dismissal(NamedTuple):
    finding: Finding
    where: str


def dismissals(reviews: Iterable[Review]) -> list[Dismissal]:
    """List each dismissed finding once, as the latest review saw it. `reviews` come newest first.

    Security findings are left out: one false alarm is no reason to miss the next real one.
    """
    latest: dict[tuple[str, str], Dismissal | None] = {}
    for review in reviews:
        where = review.target.label
        removed = [finding for finding in review.findings if finding.dropped_by == "person"]
        states = [*((finding, True) for finding in removed), *((e, e.is_dismissed_by_person) for e in review.earlier)]
        for finding, dismissed in states:
            latest.setdefault((where, finding.id), Dismissal(finding, where) if dismissed else None)
    issues = (each for each in latest.values() if each and each.finding.kind == "issue")
    return [each for each in issues if each.finding.category != "security"]


def propose(text: str, settings: Settings, dismissed: Sequence[Dismissal], min_count: int) -> str:
    """Return the settings file `text` with an entry for each point that was dismissed at least `min_count` times.

    A check words a finding the same way each time, so a suppression fits. A model does not, so it is told a convention.
    """
    document = tomlkit.parse(text)
    keys = {key.lower(): key for key in document}
    for group in _group_by_point(dismissed):
        first, paths = group[0].finding, sorted({each.finding.path for each in group if each.finding.path})
        evidence = f"Dismissed in {', '.join(dict.fromkeys(one_line(each.where) for each in group))}."
        if len(group) < min_count:
            continue
        if first.evidence == "checked" and first.rule:
            patterns = [f"/{glob.escape(path)}" for path in paths]
            covered = [each for each in settings.suppressions if each.id == first.rule]
            if not any(not each.paths or set(patterns) <= set(each.paths) for each in covered):
                entry = {"id": first.rule, "paths": patterns, "reason": evidence}
                document.setdefault(keys.get("suppressions", "suppressions"), tomlkit.aot()).append(entry)
        elif not any(one_line(each.finding.title) in known for each in group for known in settings.conventions):
            conventions = document.setdefault(keys.get("conventions", "conventions"), tomlkit.array())
            conventions.multiline(True)
            place = f" in {', '.join(paths)}" if paths else ""
            conventions.add_line(f"Accepted{place}, so do not report it: {one_line(first.title)}", comment=evidence)
    return tomlkit.dumps(document)


def as_patch(name: str, before: str | None, after: str) -> str:
    """Make a patch for `git apply`. `before` is the file as saved, with any BOM and CRLF, or None if it is new."""
    if before and "\r\n" in before:
        after = after.replace("\n", "\r\n")
    if before and before.startswith("\ufeff"):
        after = f"\ufeff{after}"
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before or "", after))
    rows = difflib.unified_diff(old, new, "/dev/null" if before is None else f"a/{name}", f"b/{name}")
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)


def _group_by_point(dismissed: Sequence[Dismissal]) -> Iterator[list[Dismissal]]:
    by_rule = defaultdict(list)
    by_title: list[list[Dismissal]] = []
    for each in dismissed:
        if each.finding.evidence == "checked" and each.finding.rule:
            by_rule[each.finding.rule].append(each)
        elif group := next((g for g in by_title if similar_titles(g[0].finding.title, each.finding.title)), None):
            group.append(each)
        else:
            by_title.append([each])
    yield from (*by_rule.values(), *by_title)
