"""`assay action`."""

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions

_MAX_SUMMARY = 250_000  # Characters; GitHub takes 1 MiB.


def action(*, post: bool = False, models: ModelOptions = NO_MODEL_OPTIONS) -> int:
    """Review the pull request of a GitHub Actions event, with a job summary and annotations.

    Args:
        post: Also post the review.
    """
    from assay.action import review_event, skip_event
    from assay.cli import output
    from assay.errors import AssayError
    from assay.forge.github.actions import append_to, read_event, save_for_later_steps
    from assay.report.annotations import annotations, workflow_command
    from assay.report.render import render
    from assay.report.safe import code

    event = read_event()
    if skipped := skip_event(event, models.overrides(), post=post):
        rule, level = str(skipped.left_out), "error" if skipped.exit_code else "notice"
        print(workflow_command(level, f"Left out by the rule {rule}.", title="Assay did not review"))
        append_to("GITHUB_STEP_SUMMARY", f"Assay did not review this: the rule {code(rule)} leaves it out.\n")
        append_to("GITHUB_OUTPUT", "verdict=\ncoverage=skipped\nurl=\n")
        return skipped.exit_code
    review, settings, url, posting_failed = review_event(event, models.overrides(), post=post)
    for line in annotations(review, settings):
        print(line)
    for gap in review.coverage.gaps:
        print(workflow_command("error", gap, title="Assay did not review everything"))
    if post and not url:
        print(workflow_command("error" if posting_failed else "warning", review.notes[-1], title="Assay did not post"))
    print(f"Recommendation: {review.verdict}. Coverage: {review.coverage.status}. Findings: {len(review.shown)}.")
    summary = render(review, "markdown", details=True)  # A run keeps no database for `assay show` to read.
    append_to(
        "GITHUB_STEP_SUMMARY", (summary if len(summary) <= _MAX_SUMMARY else render(review, "markdown"))[:_MAX_SUMMARY]
    )
    sarif = save_for_later_steps(f"assay-{review.id}.sarif", render(review, "sarif"))
    outputs = {"verdict": review.verdict, "coverage": review.coverage.status, "url": url, "sarif": sarif}
    append_to("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    return AssayError.exit_code if posting_failed else output.exit_code(review, settings.fail_on)
