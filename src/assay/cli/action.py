"""`assay action`."""

from typing import TYPE_CHECKING

from assay.cli.options import NO_MODEL_OPTIONS, ModelOptions

if TYPE_CHECKING:
    from assay.action import Answered, Skipped
    from assay.conversation.requested_review import RequestedReview
    from assay.findings.review import Review
    from assay.forge.github.actions import Event
    from assay.settings.load import Overrides
    from assay.settings.schema import Settings

_MAX_SUMMARY = 250_000  # Characters; GitHub takes 1 MiB.


def action(*, post: bool = False, models: ModelOptions = NO_MODEL_OPTIONS) -> int:
    """Review the pull request of a GitHub Actions event, or answer its comments.

    Args:
        post: Also post the review, and the replies.
    """
    from assay.action import answer_comments, skip_event
    from assay.errors import AssayError
    from assay.forge.github.actions import read_event
    from assay.report.annotations import workflow_command

    event, overrides, wanted = read_event(), models.overrides(), None
    if not event:
        print("This comment is not on a pull request.")
        return 0
    if event.is_comment:
        return _on_comment(event, overrides, post=post)
    if post and not event.restricted:  # First, because a `/pause` or a `/review` may be waiting.
        try:
            answered = answer_comments(event, overrides)
            wanted = answered.outcome.review
            _report_answers(answered)
        except AssayError as error:
            print(workflow_command("warning", str(error), title="Assay did not answer"))
    if not wanted and (skipped := skip_event(event, overrides, post=post)):
        return _report_skip(skipped)
    return _review(event, overrides, wanted, post=post)


def _on_comment(event: "Event", overrides: "Overrides", *, post: bool) -> int:
    """It gives no SARIF file, which an upload could take for the default branch's."""
    from assay.action import answer_comments, comment_exit_code
    from assay.errors import AssayError
    from assay.forge.github.actions import append_to

    if event.restricted or not post:
        print("Not answered: " + ("GitHub gives this run no secrets." if event.restricted else "`post` is off."))
        return comment_exit_code(event, overrides)
    answered = answer_comments(event, overrides)
    _report_answers(answered)
    append_to("GITHUB_OUTPUT", f"url={answered.review_url}\n")
    return AssayError.exit_code if answered.outcome.failures else comment_exit_code(event, overrides)


def _report_answers(answered: "Answered") -> None:
    from assay.report.annotations import workflow_command

    outcome, review_url = answered
    for comment, _ in outcome.posted:
        print(f"Replied: {comment.url}")
    if review_url:
        print(f"Posted the review: {review_url}")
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


def _review(event: "Event", overrides: "Overrides", wanted: "RequestedReview | None", *, post: bool) -> int:
    from assay.action import review_event
    from assay.errors import AssayError
    from assay.forge.github.actions import append_to, save_for_later_steps
    from assay.report.annotations import annotations, workflow_command
    from assay.report.render import render

    review, settings, url, posting_failed = review_event(event, overrides, post=post, wanted=wanted)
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
    return AssayError.exit_code if posting_failed else _exit_code(review, settings)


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
