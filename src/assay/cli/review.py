"""`assay review`."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from assay.cli.options import NO_MODEL_OPTIONS, Format, ModelOptions, RepoPath, Yes

if TYPE_CHECKING:
    from assay.findings.review import Review
    from assay.pipeline.job import Job


@Parameter(name="*", group="Reviewing")
@dataclass(frozen=True, kw_only=True)
class ReviewOptions:
    preset: str | None = None
    """`standard`, `passes`, `team`, `staff` or `mentor`."""
    quick: bool = False
    """The short form of the `mentor` preset."""
    roles: str | None = None
    """Exactly these personas, separated by commas."""
    context: tuple[str, ...] = ()
    """Reference documents to review against, separated by commas."""
    conversation: str | None = None
    """A discussion that the reviewers should know, as text or as a file."""
    pr_doc: Path | None = None
    """A description of the change, to check against the diff."""
    author: str | None = None
    """The author's login, where it cannot be derived."""
    ticket: str | None = None
    """The ticket, where it cannot be derived."""
    review_source: str | None = None
    """Whose comments to audit: `all`, `coderabbit`, `copilot` or `none`."""
    sarif: tuple[Path, ...] = ()
    """Another tool's results, to include where they touch the change."""
    prove: bool = False
    """Run reproductions of the findings in a sandbox."""
    prove_command: str | None = None
    """Runs a reproduction from the tree's root; `{file}` is its path."""
    fresh: bool = False
    """Ask the model anew instead of using stored answers."""

    def settings(self) -> dict[str, Any]:
        return {
            "preset": self.preset or ("mentor" if self.quick else None),
            "roles": self.roles,
            "prove": self.prove or None,
            "prove_command": self.prove_command,
            "default_review_source": self.review_source,
        }

    def applied_to(self, job: "Job") -> "Job":
        from assay.pipeline.documents import described
        from assay.pipeline.references import read_conversation, read_references

        references, conversation = read_references(self.context), read_conversation(self.conversation)
        job = replace(job, references=references, conversation=conversation, quick=self.quick, sarif=self.sarif)
        job = described(job, self.pr_doc, self.author, self.ticket)
        # Code that an earlier review read has not been read against these.
        return replace(job, unreviewed=None) if references or conversation else job


@Parameter(name="*", group="Posting")
@dataclass(frozen=True, kw_only=True)
class PostOptions:
    post: bool = False
    """Preview the review, then post it to the pull request."""
    yes: Yes = False
    dry_run: bool = False
    """Show what would be posted, and write nothing to the forge."""
    verdict: str | None = None
    """The posted event: `comment`, `approve`, `request_changes` or `auto`."""
    max_inline: int | None = None
    """Inline comments to post; the rest go in the body."""


_REVIEWING, _POSTING = ReviewOptions(), PostOptions()


def review(
    target: str | None = None,
    /,
    *,
    repo_path: RepoPath = None,
    base: str | None = None,
    staged: bool = False,
    format: Format = "text",
    fail_on: Annotated[str | None, Parameter(help="Exit with 1 if a shown finding is this severe.")] = None,
    reviewing: ReviewOptions = _REVIEWING,
    models: ModelOptions = NO_MODEL_OPTIONS,
    posting: PostOptions = _POSTING,
) -> int:
    """Review a change.

    Parameters
    ----------
    target
        A commit, `BASE..HEAD`, a pull request's address, `owner/repo#N` or `N`. Without one: this branch and its
        uncommitted work, against the default branch.
    base
        With no target, the branch to compare against.
    staged
        Review only what is staged for the next commit.
    format
        How to print the review.
    """
    from assay.cli import output
    from assay.cli.dialogs.mode import confirm_staff
    from assay.cli.dialogs.reviewers import confirm_cast
    from assay.pipeline.run import run_review
    from assay.settings.repository import find_repository
    from assay.store.database import Database
    from assay.targets import open_job

    overrides = models.overrides(
        **reviewing.settings(), fail_on=fail_on, verdict=posting.verdict, max_inline=posting.max_inline
    )
    folder, overrides = find_repository(repo_path, overrides)
    to_post = posting.post or posting.dry_run
    with ExitStack() as stack:
        with output.working(format) as progress:
            opening = open_job(
                target,
                folder,
                overrides,
                base_branch=base,
                staged=staged,
                needs_pull=to_post,
                posting=posting.post and not posting.dry_run,
                fresh=reviewing.fresh,
                progress=progress,
            )
            job, forge, _ = stack.enter_context(opening)
        job = reviewing.applied_to(job)
        if not confirm_staff(job.settings, yes=posting.yes):
            return 0
        job = confirm_cast(job, yes=posting.yes)
        database = stack.enter_context(Database(job.settings.database_url))

        def run(fresh: bool = job.fresh) -> "Review":
            with output.working(format) as progress:
                result = run_review(replace(job, fresh=fresh), database, progress)
            if result.mentoring:
                from assay.mentor.save_records import save_records

                for message in save_records(result, job.settings):
                    output.say(message)
            return result

        result = run()
        if forge and to_post:
            from assay.cli.dialogs.gate import post_review

            consent = {"yes": posting.yes, "dry_run": posting.dry_run}
            return post_review(result, forge, job.settings, database, **consent, format=format, run_again=run)
        output.print_review(result, format, job.settings)
        return output.exit_code(result, job.settings.fail_on)
