"""`assay action`."""

from typing import TYPE_CHECKING

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions

if TYPE_CHECKING:
    from assay.action import ActionRun, Skipped
    from assay.conversation.outcome import Outcome
    from assay.conversation.standalone import Reviewed
    from assay.findings.review import Review
    from assay.settings.schema import Settings

_MAX_SUMMARY = 250_000  # Characters; GitHub takes 1 MiB.


def action(*, post: bool = False, models: ModelOptions = NO_MODEL_OPTIONS) -> int:
    """Review the pull request of a GitHub Actions event, or answer its comments.

    Args:
        post: Also post the review, and the replies.
    """
    from assay.action import open_action_run
    from assay.forge.github.actions import read_event

    if not (event := read_event()):
        print("This comment is not on a pull request.")
        return 0
    with open_action_run(event, models.overrides(), post=post) as run:
        return _on_comment(run, post=post) if event.is_comment else _on_push(run, post=post)


def _on_push(run: "ActionRun", *, post: bool) -> int:
    from assay.errors import AssayError
    from assay.report.annotations import workflow_command

    wanted = None
    if post and not run.event.restricted:  # First, because a `/pause` or a `/review` may be waiting.
        try:
            outcome = run.answer_comments().outcome
            wanted = outcome.review
            _report_answers(outcome)
        except AssayError as error:
            print(workflow_command("warning", str(error), title="Assay did not answer"))
    if not wanted and (skipped := run.skip()):
        return _report_skip(skipped)
    return _report_review(run.review(wanted), post=post)


def _on_comment(run: "ActionRun", *, post: bool) -> int:
    """It gives no SARIF file, which an upload could take for the default branch's."""
    from assay.cli import output
    from assay.errors import AssayError
    from assay.forge.github.actions import append_to

    if run.event.restricted or not post:
        print("Not answered: " + ("GitHub gives this run no secrets." if run.event.restricted else "`post` is off."))
        return run.comment_exit_code()
    outcome, reviewed = run.answer_comments()
    _report_answers(outcome)
    append_to("GITHUB_OUTPUT", f"url={reviewed.url if reviewed else ''}\n")
    if reviewed:
        _report_shortfalls(reviewed, post=post)
        if reviewed.url:
            print(f"Posted the review: {reviewed.url}")
    if outcome.failures or (reviewed and (reviewed.posting_error or output.exit_code(reviewed.review))):
        return AssayError.exit_code
    return run.comment_exit_code()


def _report_answers(outcome: "Outcome") -> None:
    from assay.report.annotations import workflow_command

    for comment, _ in outcome.posted:
        print(f"Replied: {comment.url}")
    for note in outcome.notes:
        print(workflow_command("notice", note, title="Assay"))
    for error in outcome.failures:
        print(workflow_command("warning", str(error), title="Assay did not answer"))


def _report_skip(skipped: "Skipped") -> int:
    from assay.forge.github.actions import append_to
    from assay.report.annotations import workflow_command
    from assay.report.safe import code

    rule, level = str(skipped.left_out or ""), "error" if skipped.exit_code else "notice"
    paused = "Reviews are paused until someone comments `/resume`."
    print(workflow_command(level, f"Left out by the rule {rule}." if rule else paused, title="Assay did not review"))
    summary = f"Assay did not review this: the rule {code(rule)} leaves it out." if rule else paused
    append_to("GITHUB_STEP_SUMMARY", f"{summary}\n")
    append_to("GITHUB_OUTPUT", "verdict=\ncoverage=skipped\nurl=\n")
    return skipped.exit_code


def _report_shortfalls(reviewed: "Reviewed", *, post: bool) -> None:
    from assay.report.annotations import workflow_command

    review, _, url, posting_error = reviewed
    for gap in review.coverage.gaps:
        print(workflow_command("error", gap, title="Assay did not review everything"))
    if post and not url:
        print(workflow_command("error" if posting_error else "warning", review.notes[-1], title="Assay did not post"))


def _report_review(reviewed: "Reviewed", *, post: bool) -> int:
    from assay.errors import AssayError
    from assay.forge.github.actions import append_to, save_for_later_steps
    from assay.report.annotations import annotations
    from assay.report.render import render

    review, settings, url, posting_error = reviewed
    for line in annotations(review, settings):
        print(line)
    _report_shortfalls(reviewed, post=post)
    print(f"Recommendation: {review.verdict}. Coverage: {review.coverage.status}. Findings: {len(review.shown)}.")
    summary = render(review, "markdown", details=True)  # A run keeps no database for `assay show` to read.
    append_to(
        "GITHUB_STEP_SUMMARY", (summary if len(summary) <= _MAX_SUMMARY else render(review, "markdown"))[:_MAX_SUMMARY]
    )
    sarif = save_for_later_steps(f"assay-{review.id}.sarif", render(review, "sarif"))
    outputs = {"verdict": review.verdict, "coverage": review.coverage.status, "url": url, "sarif": sarif}
    append_to("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    return AssayError.exit_code if posting_error else _exit_code(review, settings)


def _exit_code(review: "Review", settings: "Settings") -> int:
    """That of `assay review`, except that a gate does not pass what the service's status would call incomplete."""
    from assay.cli import output
    from assay.errors import AssayError
    from assay.pulls.status import gate_review
    from assay.report.annotations import workflow_command
    from assay.report.locales import translate

    if (code := output.exit_code(review, settings.fail_on)) or not settings.fail_on:
        return code
    result, count = gate_review(review, settings.fail_on)
    if result == "passed":
        return 0
    print(workflow_command("error", translate(review.language, f"status.{result}", count=count), title="Assay"))
    return AssayError.exit_code
