"""The replies that a model writes: answers, rulings on objections and descriptions."""

from dataclasses import replace

from assay.change.secrets import mask
from assay.conversation.answers import Answer, answer_question, answer_thread
from assay.conversation.commands import Commands
from assay.conversation.describe import EmptyDraft, NoChanges, draft_description
from assay.conversation.draft import Draft
from assay.conversation.inbox import Message, comment_key
from assay.conversation.thanks import asks_nothing
from assay.findings.earlier import Dismissal, EarlierFinding, Post
from assay.forge.protocol import Comment
from assay.pipeline.job import Run
from assay.pulls.discussion import Discussion
from assay.pulls.dismissals import reason_given
from assay.pulls.replies import written_at
from assay.report.reply import answer_text


def model_reply(run: Run, message: Message, commands: Commands, discussion: Discussion) -> Draft:
    command, history = message.command, commands.history
    if command and command.name == "describe":
        return _description(run, message, commands)
    # Thanks that follow a question must not hide it.
    asking = next((each for each in reversed(message.comments) if not asks_nothing(each.body)), message.comment)
    words = mask(command.argument if command else asking.body)
    said = _said_before(replace(message, comment=asking), commands, discussion)
    before = [history.as_post(comment) for comment in said]
    if finding := commands.finding(message.finding_id):
        posted, *replies = [*before, Post(author=asking.author.login, text=words)]
        if any(own.marker.reproduced and own.marker.finding == finding.id for own in history.replies):
            finding = finding.but(evidence="proven")
        answer = answer_thread(run, finding.but(body=posted.text), replies)  # A marker holds only the body's start.
    else:
        place = f"(On {message.thread.path}:{message.thread.line or 1}) " if message.thread else ""
        answer = answer_question(run, place + words, before)
    text = answer_text(answer.text, answer.proof, commands.settings.output_language)
    if finding and answer.ruling:
        return _ruling(message, asking, finding, answer, text, commands)
    if not text and (command or message.place == "review"):  # No reaction can record that these were read.
        text = commands.say("noted")
    return Draft.to(message, "answer", text)


def _description(run: Run, message: Message, commands: Commands) -> Draft:
    try:
        return Draft.to(message, "described", commands.say("described")).with_description(draft_description(run))
    except NoChanges:
        return commands.refuse(message, "no_changes")
    except EmptyDraft:
        return commands.refuse(message, "empty_draft")


def _said_before(message: Message, commands: Commands, discussion: Discussion) -> list[Comment]:
    """Its thread or, in the conversation, only the exchanges with Assay."""
    if message.thread:
        comments = commands.history.said_in(message.thread)
        return comments[: comments.index(message.comment)]
    answers = [own for own in commands.history.replies if own.marker.kind == "answer" and not own.marker.thread]
    asked = {key for own in answers for key in own.marker.to}
    questions = (comment for comment in discussion.conversation if comment_key(comment, "conversation") in asked)
    earlier = sorted([*questions, *(own.comment for own in answers)], key=lambda each: (written_at(each), each.id))
    return [comment for comment in earlier if written_at(comment) <= written_at(message.comment)]


def _ruling(
    message: Message, objection: Comment, finding: EarlierFinding, answer: Answer, text: str, commands: Commands
) -> Draft:
    if answer.ruling == "stands":
        fate = commands.awaited_confirmation(finding, finding.dismissal) if finding.dismissal else ""
        is_settled = finding.is_dismissed_by_person and finding.confirmed
        paragraphs = commands.say("stands"), text, commands.say("stays_dismissed") if is_settled else fate
        return Draft.to(message, "stands", *paragraphs, finding=finding.id, reproduced=answer.proof is not None)
    # Whoever objects, a withdrawal has only the author's standing, so no argument alone settles a critical finding.
    by, reason = objection.author.login, reason_given(objection.body)
    dismissal = Dismissal(how="reply", by=by, role="author", reason=reason, withdrawn=True)
    paragraphs = commands.say("withdrawn"), text, commands.awaited_confirmation(finding, dismissal)
    return Draft.to(message, "withdrawn", *paragraphs, finding=finding.id, dismissal=dismissal)
