"""What Assay says to a question or an objection. Nothing here reads or writes a forge."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from assay.conversation.thanks import asks_nothing
from assay.errors import UsageError
from assay.findings.earlier import EarlierFinding, Post
from assay.findings.proof import Proof
from assay.findings.repeats import relocate
from assay.findings.review import Usage
from assay.models.routes import has_model
from assay.models.runner import CachedTaskRunner
from assay.models.task import TaskRunner
from assay.pipeline.job import Job, Progress, Run
from assay.pipeline.stages.prove import prove_findings
from assay.report.locales import translator
from assay.report.plain import clip
from assay.reviewers.objections import rule_on_objection
from assay.reviewers.responder import Response, respond
from assay.reviewers.threads import is_withdrawn, until_last_person
from assay.store.database import Database

MAX_REPLY = 4_000


@dataclass(frozen=True)
class Answer:
    text: str = ""
    """Markdown, masked but not escaped. Empty means that no reply is due."""
    ruling: Literal["withdrawn", "stands"] | None = None
    """Set only on an objection that was decided."""
    proof: Proof | None = None
    """The run that bears the ruling out."""


@contextmanager
def open_run(
    job: Job,
    database: Database,
    progress: Progress = lambda status: None,
    spent: Callable[[Usage], None] = lambda usage: None,
) -> Iterator[Run]:
    """A run for tasks outside a review. `spent` is told the usage however it ends."""
    if not has_model(job.settings):
        yield Run(job, None, progress)
        return
    runner = CachedTaskRunner(job.settings, database, job.change, "conversation", progress)
    try:
        with runner:
            yield Run(job, runner, progress)
    finally:
        spent(runner.usage)


def answer_question(run: Run, question: str, before: Sequence[Post] = ()) -> Answer:
    """Answer a question about the whole change. Raises `AssayError` if the model fails, and `Waiting` on a hand-off."""
    if asks_nothing(question):
        return Answer()
    return Answer(_text(_respond(run, [*before, Post(author="", text=question)], None)))


def answer_thread(run: Run, finding: EarlierFinding, posts: Sequence[Post]) -> Answer:
    """Answer what people have said since Assay last spoke. `posts` are the replies to the finding, oldest first.

    Raises as `answer_question` does, so a ruling that failed is never taken for a withdrawal.
    """
    posts = until_last_person(posts)
    if all(asks_nothing(post.text) for post in takewhile(lambda post: not post.is_ours, reversed(posts))):
        return Answer()
    finding, t = relocate(finding, run.change), translator(run.settings.output_language)
    response = _respond(run, posts, finding)
    is_settled = finding.kind != "issue" or finding.status == "fixed" or is_withdrawn(finding)
    if response.kind != "objection" or is_settled:
        return Answer(_text(response))
    if finding.evidence == "checked":
        return Answer(_joined(_text(response), t("answers.checked")), "stands")
    if not run.settings.judge:
        return Answer(_joined(_text(response), t("answers.no_judge")))
    return _decide(run, finding, posts)


def _decide(run: Run, finding: EarlierFinding, posts: Sequence[Post]) -> Answer:
    language, t = run.settings.output_language, translator(run.settings.output_language)
    proof = _reproduce(run, finding.but(replies=tuple(posts))) if run.settings.prove and finding.path else None
    run.progress("Checking the objection")
    ruling, evidence = rule_on_objection(posts, finding.but(proof=proof), _model(run), run.context, language)
    reply = clip(ruling.reply, MAX_REPLY)
    if evidence and evidence.side == "RIGHT" and evidence.path not in reply:
        reply = _joined(reply, t("answers.see", place=f"{evidence.path}:{evidence.line}"))
    if proof and proof.status == "proven":
        return Answer(reply if ruling.ruling == "stands" else t("answers.reproduced"), "stands", proof)
    if ruling.ruling == "stands":
        return Answer(reply, "stands")
    if ruling.ruling == "fixed":  # Only a review records a fix. Unlike a withdrawn finding, a fixed one can come back.
        return Answer(_joined(reply, t("answers.fixed")))
    refutation = proof if proof and proof.status == "refuted" else None
    if finding.evidence == "proven" and not refutation:
        return Answer(t("answers.proven"), "stands")
    if not evidence:
        return Answer(t("answers.unconfirmed"), "stands")
    return Answer(reply, "withdrawn", refutation)


def _reproduce(run: Run, finding: EarlierFinding) -> Proof | None:
    """The prover and its judge see the thread, so that the run tests the point in dispute."""
    tried, notes = prove_findings(run, [finding], replace(run.context, threads=[finding]))
    for note in notes:
        run.progress(note)
    return tried[0].proof if tried else None


def _respond(run: Run, posts: Sequence[Post], finding: EarlierFinding | None) -> Response:
    return respond(posts, finding, _model(run), run.context, run.settings.output_language)


def _model(run: Run) -> TaskRunner:
    if not run.model:
        raise UsageError("Answering needs a model. Choose one with --model; `agent` needs no key.")
    return run.model


def _text(response: Response) -> str:
    return "" if response.kind == "agreement" else clip(response.reply.strip(), MAX_REPLY)


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
