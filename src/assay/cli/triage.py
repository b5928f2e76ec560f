"""`assay triage`."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions, RepoPath


def triage(
    pull: str | None = None,
    /,
    *,
    repo_path: RepoPath = None,
    review_source: str | None = None,
    all_rounds: bool = False,
    fresh: bool = False,
    format: Literal["text", "markdown", "json"] = "text",
    models: ModelOptions = NO_MODEL_OPTIONS,
) -> int:
    """Check each comment that bots and people left on a pull request against the code. Nothing is posted.

    Parameters
    ----------
    pull
        A pull request's address, `owner/repo#N` or `N`. Without one: this branch's pull request.
    review_source
        Whose comments to audit: `all`, `coderabbit`, `copilot` or `none`.
    all_rounds
        Also audit the earlier rounds of CodeRabbit and Copilot.
    fresh
        Ask the model anew instead of using stored answers.
    format
        How to print the triage.
    """
    from assay.cli import output
    from assay.pipeline.run import run_review
    from assay.pipeline.stages.triage import PRESET
    from assay.pulls.discussion import comment_reader
    from assay.store.database import Database
    from assay.targets import open_job

    overrides = models.overrides(preset=PRESET, default_review_source=review_source)
    with (
        output.working(format) as progress,
        open_job(pull, repo_path or Path(), overrides, needs_pull=True, fresh=fresh, progress=progress) as opened,
        Database(opened.job.settings.database_url) as database,
    ):
        job, forge, details = opened
        assert forge
        assert details
        reader = comment_reader(forge, details, job.settings.default_review_source, all_rounds=all_rounds)
        result = run_review(replace(job, read_comments=reader), database, progress)
    output.print_review(result, format, job.settings)
    return output.exit_code(result)
