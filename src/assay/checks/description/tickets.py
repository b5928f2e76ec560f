"""Tickets, and the files that belong to another one."""

import re
from collections import defaultdict

from assay.change.git import Git, decode
from assay.change.model import Change
from assay.change.reader import MAX_COMMITS

_TICKET = r"(?!(?:UTF|SHA|ISO|RFC|CVE|CWE|PEP|AES|TLS|HTTP|GHSA)-)[A-Z][A-Z0-9]+-\d+"
_ANYWHERE = re.compile(rf"(?<![A-Za-z0-9]){_TICKET}(?![A-Za-z0-9])")
# `[T-1] x`, `T-1: x`, `feat(T-1): x` and `feat: [T-1] x`, after an emoji if need be.
_PREFIX = re.compile(
    rf"(?::\w+:|[^\w\[(]){{0,4}}(?:[a-z]+(?:\([^()]{{0,40}}\))?!?: *|[a-z]+(?=\())??"
    rf"(?P<open>[\[(])?(?P<ticket>{_TICKET})\b(?P<colon>:)?",
    re.IGNORECASE,
)


def derive_ticket(change: Change) -> str | None:
    """The ticket in the title, or else in the branch. With two candidates there is none."""
    title, branch = change.intent.title, change.branch or change.label.partition("..")[2]  # As in `dev..ACME-5/card`.
    if (prefix := _PREFIX.match(title)) and (prefix["open"] or prefix["ticket"].isupper()):
        return prefix["ticket"].upper()
    # `fix-2` in a branch's name is a ticket only if a commit says so.
    prefixes = {found["ticket"].upper() for commit in change.commits if (found := _PREFIX.match(commit.message))}
    in_any_case = set(_ANYWHERE.findall(branch.upper())) & prefixes
    for candidates in (set(_ANYWHERE.findall(branch)), set(_ANYWHERE.findall(title)), in_any_case):
        if len(candidates) == 1:
            return str(candidates.pop())
    return None


def without_ticket(title: str, ticket: str | None) -> str:
    return re.sub(rf"^\[?{re.escape(ticket)}\b\]?:?\s*", "", title, flags=re.IGNORECASE) if ticket else title


def other_tickets(change: Change, ticket: str | None) -> dict[str, str]:
    """The files that only other tickets' commits touch, each with those tickets. In doubt a file is in scope."""
    if not ticket or len(change.commits) >= MAX_COMMITS:
        return {}
    touching: dict[str, set[str | None]] = defaultdict(set)
    for commit in change.commits:
        other = _other_ticket(commit.message, ticket.upper())
        for path in commit.paths:
            touching[path].add(other)
    if change.uncommitted and change.checkout and any(map(any, touching.values())):
        listing = ("-c", "core.fsmonitor=false", "diff-index", "--name-only", "-z", change.head_sha, "--")
        for name in Git(change.checkout).run(*listing).split(b"\0"):
            touching[decode(name)].add(None)
    by_file = {file.path: touching[file.path] | touching[file.old_path] for file in change.files}
    return {path: ", ".join(sorted(map(str, found))) for path, found in by_file.items() if found and all(found)}


def _other_ticket(message: str, ticket: str) -> str | None:
    subject = message.partition("\n")[0]
    prefix = _PREFIX.match(subject)
    if not prefix or ticket in _ANYWHERE.findall(subject.upper()) or prefix["ticket"].upper() == ticket:
        return None
    named = prefix["ticket"]
    same_project = named.upper().partition("-")[0] == ticket.partition("-")[0]
    # `base-64: pad the input` and `GPT-4 is the default` only look like prefixes.
    return named.upper() if same_project or (named.isupper() and (prefix["open"] or prefix["colon"])) else None
