"""What the user tells a job about its change: a PR document, the author and the ticket."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from assay.change.model import FileChange
from assay.change.secrets import mask
from assay.change.skip_rules import DESCRIBES_THE_CHANGE
from assay.checks.description.parse import LOGIN, MAX_CHARACTERS, read_document, split_off_bots
from assay.checks.description.tickets import derive_ticket, other_tickets
from assay.errors import UsageError
from assay.pipeline.job import Job
from assay.settings.load import read_user_file
from assay.settings.presets import load_preset

_TICKET = re.compile(r"#?\w[\w.-]{0,59}")


def described(job: Job, pr_doc: Path | None = None, author: str | None = None, ticket: str | None = None) -> Job:
    """Flags win. The document replaces the forge's title and description, but not its author."""
    if pr_doc:
        job = _with_document(job, pr_doc)
    if author:
        intent = replace(job.change.intent, author=checked_login(author))
        job = replace(job, change=replace(job.change, intent=intent))
    if ticket:
        ticket = ticket.strip("[] ")
        if not _TICKET.fullmatch(ticket) or ".." in ticket:
            raise UsageError(f"{ticket!r} is not a ticket. Write it like ACME-595.")
        job = replace(job, ticket=ticket.upper())
    return job


def scoped(job: Job) -> Job:
    """With its ticket, and each file marked as that ticket's or another's. Doing it twice changes nothing."""
    change, mentors = job.change, load_preset(job.settings.preset).mentors
    if job.quick and not mentors:
        raise UsageError(f"--quick is the short form of the `mentor` preset, not of `{job.settings.preset}`.")
    if mentors and change.intent.description and len(change.intent.description) <= MAX_CHARACTERS:
        # The mentor forms its own view before it sees a bot's.
        intent = replace(change.intent, description=split_off_bots(change.intent.description)[0])
        change = replace(change, intent=intent)
    ticket = job.ticket or derive_ticket(change)
    outside = other_tickets(change, ticket)

    def marked(files: Sequence[FileChange]) -> tuple[FileChange, ...]:
        return tuple(replace(file, scope="out" if file.path in outside else "in") for file in files)

    if outside or any(file.scope == "out" for file in change.files):
        change = replace(change, files=marked(change.files))
    return replace(job, change=change, ticket=ticket, unreviewed=job.unreviewed and marked(job.unreviewed))


def checked_login(login: str) -> str:
    login = login.strip().removeprefix("@")
    if not re.fullmatch(LOGIN, login, re.ASCII):
        raise UsageError(f"{login!r} is not a login. It has only letters, digits, `-`, `_` and `.`.")
    return login


def _with_document(job: Job, path: Path) -> Job:
    text = mask(read_user_file(path, max_bytes=1_000_000))
    if not text.strip():
        raise UsageError(f"{path} is empty. Write the description in it, or leave out --pr-doc.")
    change, sidecar = job.change, path.with_suffix(".review-data.json")
    document = read_document(text, has_byline=sidecar.is_file())
    if len(document.description) > MAX_CHARACTERS:
        raise UsageError(f"The description in {path} is over the limit of {MAX_CHARACTERS:,} characters.")
    intent = replace(
        change.intent,
        title=document.title or change.intent.title,
        author=change.intent.author or document.author,
        description=document.description,
    )
    # Left in the diff, these two would show the reviewers what the bots said.
    root = change.checkout and change.checkout.resolve()
    own = {
        real.relative_to(root).as_posix()
        for p in (path, sidecar)
        if root and (real := p.resolve()).is_relative_to(root)
    }
    files = (replace(f, hunks=(), skipped=DESCRIBES_THE_CHANGE) if f.path in own else f for f in change.files)
    job = replace(job, change=replace(change, intent=intent, files=tuple(files)), unreviewed=None)
    source = job.settings.default_review_source
    if job.read_comments or source == "none" or not load_preset(job.settings.preset).audits_comments:
        return job
    from assay.pipeline.document_comments import Pasted, Sidecar  # Most presets have no use for the bots' formats.

    if not (sidecar.is_file() or document.bot_sections):
        return job
    said = Sidecar(sidecar, source) if sidecar.is_file() else Pasted(document.bot_sections, source)
    return replace(job, read_comments=said.comments, read_walkthroughs=said.walkthroughs)
