"""A review's identity, and its state before any stage has run."""

from datetime import UTC, datetime

from assay.change.model import FileChange
from assay.findings.record import digest
from assay.findings.review import Coverage, Review, ReviewedFile, Target
from assay.pipeline.job import Job

# These change how a review is obtained or delivered, not what it says.
_INCIDENTAL_SETTINGS = {
    *("model_timeout", "retries", "max_tokens", "max_cost", "concurrency", "database_url", "service"),
    *("fail_on", "verdict", "max_inline", "safety_rail_threshold"),
    *("default_repo_path", "fix_forward_exclusions", "track_developer_profiles", "check_command"),
}


def subject_of(job: Job) -> str:
    return digest(job.change.base.id, job.change.head.id, job.settings.model, length=32)


def blank_review(job: Job, attempt: int) -> Review:
    change = job.change
    title = change.intent.title or (change.commits[-1].message.partition("\n")[0] if change.commits else "")
    return Review(
        id=_review_id(job, attempt),
        verdict="comment",
        coverage=Coverage(status="partial"),
        target=Target(
            label=change.label,
            base=change.base_sha,
            head=change.head_sha,
            title=title,
            author=change.intent.author,
            branch=change.branch,
            uncommitted=change.uncommitted,
            checkout=str(change.checkout) if change.checkout else None,
            pull=job.pull,
        ),
        preset=job.settings.preset,
        model=job.settings.model,
        created_at=datetime.now(UTC),
        language=job.settings.output_language,
        files=tuple(map(_listed, change.files)),
        notes=job.notes,
    )


def _review_id(job: Job, attempt: int) -> str:
    change = job.change
    return digest(
        subject_of(job),
        attempt,
        job.pull.key if job.pull else change.checkout,
        (change.base_sha, change.head_sha, change.intent.title, change.intent.description, change.intent.author),
        job.settings.model_dump(mode="json", exclude=_INCIDENTAL_SETTINGS),
        (job.references, job.conversation, job.ticket, job.quick, job.sarif, job.read_comments is not None),
    )


def _listed(file: FileChange) -> ReviewedFile:
    return ReviewedFile(
        path=file.path,
        status=file.status,
        scope=file.scope,
        skipped=file.skipped,
        old_path=file.old_path if file.old_path != file.path else None,
        additions=len(file.added),
        deletions=len(file.removed),
        hunks=tuple(file.spans),
    )
