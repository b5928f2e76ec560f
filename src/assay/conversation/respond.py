"""Replying once to every comment that awaits it. `assay respond`, the Action and the service all run this."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from assay.change.reader import ChangeTooLarge
from assay.conversation import limits
from assay.conversation.answers import open_run
from assay.conversation.commands import Commands
from assay.conversation.describe import write_description
from assay.conversation.draft import Draft
from assay.conversation.inbox import Message, for_assay, one_per_thread, unanswered
from assay.conversation.model_replies import model_reply
from assay.conversation.requested_review import RequestedReview, open_request
from assay.conversation.send import send
from assay.conversation.settle import settle
from assay.conversation.thanks import asks_nothing
from assay.errors import AssayError, UsageError
from assay.findings.review import Usage
from assay.forge.protocol import Forge, ForgeError, PullDetails, Reaction, suppress_permanent_error
from assay.models.handoff import OpenTask, Waiting
from assay.models.routes import parse_route
from assay.pipeline.job import Progress, Run
from assay.pipeline.request import Request
from assay.pulls.discussion import read_discussion
from assay.pulls.dismissals import Dismissals
from assay.pulls.history import history_in
from assay.pulls.replies import OwnReply, paused_by, written_at
from assay.report.markers import ReplyKind, ReplyMarker
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.targets import open_job


@dataclass
class Outcome:
    posted: list[OwnReply] = field(default_factory=list)
    held: list[Draft] = field(default_factory=list)
    """Replies for which there was no consent."""
    failures: list[AssayError] = field(default_factory=list)
    """Their comments stay unanswered, so a later run tries them again."""
    open_tasks: list[OpenTask] = field(default_factory=list)
    limited_until: datetime | None = None
    """Set if comments wait for the hourly limit."""
    awaits_money: bool = False
    notes: list[str] = field(default_factory=list)
    paused_by: str | None = None
    review: RequestedReview | None = None
    """A `/review` that was accepted, and has yet to be carried out."""
    denied_reviews: list[Message] = field(default_factory=list)
    """Each unanswered `/review` by someone who may not give it."""


@dataclass(eq=False)
class Responder:
    """One pass over one pull request. All that it knows it reads from the forge, so it can be killed at any point."""

    request: Request
    """Opens the pull request's code, if a model must read it."""
    forge: Forge
    details: PullDetails
    settings: Settings
    database: Database
    consent: Callable[[Draft], bool] | None = None
    """Asked before each reply. With it, nothing else is written unless a reply was."""
    progress: Progress = lambda status: None
    spent: Callable[[Usage], None] = lambda usage: None
    may_spend: Callable[[], bool] = lambda: True
    since: datetime | None = None
    """Older comments are left alone."""
    review_trigger: Callable[[str], bool] | None = None
    why_no_review: str | None = None
    """A sentence with which every `/review` is refused."""
    tracks_reviews: bool = False
    """The caller remembers which `/review` it carried out, so a review that was under way does not stand for one."""
    writers_only: bool = False
    """Whether even the author needs write access to get a model's answer."""

    def respond(self) -> Outcome:
        if not (viewer := self.forge.viewer()):
            self.forge.check_signed_in()
            raise UsageError(
                f"{self.forge.host} does not say whose token this is, so Assay cannot know its own replies."
            )
        self._outcome, self._people = Outcome(), Dismissals(self.forge, self.details)
        self._discussion = replace(read_discussion(self.forge, self.details), viewer=viewer)
        self._history = history_in(self._discussion, self._people)
        messages = for_assay(self._discussion, self._history, self.settings.conversation, self.review_trigger)
        with ExitStack() as self._stack:
            for draft in self._drafts(messages):
                self._post(draft)
        if self._outcome.posted or not self.consent:
            self._outcome.notes += settle(self.forge, self.details, self._history, self.settings, self.database)
        self._outcome.paused_by = paused_by(self._history.replies)
        self._outcome.review = open_request(self._history, messages, overtaken=not self.tracks_reviews)
        return self._outcome

    @property
    def _commands(self) -> Commands:
        return Commands(self.details, self._history, self.settings, self.why_no_review)

    @property
    def _replies(self) -> list[ReplyMarker]:
        return [*(own.marker for own in self._history.replies), *(draft.marker for draft in self._outcome.held)]

    def _drafts(self, messages: list[Message]) -> Iterator[Draft]:
        """Each is made after the one before is posted. What needs no model comes first, so that it comes at once."""
        waiting = list(filter(self._is_recent, unanswered(messages, self._history, overtaken=not self.tracks_reviews)))
        self._outcome.denied_reviews = [each for each in waiting if self._refusal(each) == "not_writer"]
        involved = [each for each in waiting if self._people.role(each.comment.author) != "unknown"]
        yield from self._to_outsiders([each for each in waiting if each.is_addressed and each not in involved])
        due = list(filter(self._wants_reply, one_per_thread(involved)))
        slow = [message for message in due if message.needs_model and not self._refusal(message)]
        for message in (each for each in slow if each.is_addressed):
            self._react(message, "eyes")
        for message in [*(each for each in due if each not in slow), *slow]:
            if until := limits.next_reply_at(self._replies, self.settings.conversation, datetime.now(UTC)):
                self._outcome.limited_until = until
                yield self._notice(message, "hourly_limit", count=self.settings.conversation.max_hourly_replies)
                return
            if draft := self._model_reply(message) if message in slow else self._instant_reply(message):
                yield draft

    def _is_recent(self, message: Message) -> bool:
        return self.since is None or written_at(message.comment) >= self.since

    def _to_outsiders(self, messages: list[Message]) -> Iterator[Draft]:
        for message in messages:
            login, name = message.comment.author.login, message.command and message.command.name
            if limits.may_answer_outsider(login, self._replies, self.settings.conversation, datetime.now(UTC)):
                why = "not_writer" if name == "review" else "not_involved"
                draft = (
                    self._commands.run(message, "unknown") if name == "help" else self._commands.refuse(message, why)
                )
                yield draft.marked(to_outsider=True)

    def _wants_reply(self, message: Message) -> bool:
        if not message.needs_model:
            return True
        if limits.answers_in(message.thread_id, self._replies) > self.settings.conversation.max_thread_replies:
            return False
        if not message.command and all(asks_nothing(comment.body) for comment in message.comments):
            return False
        if not (message.is_addressed or self._has_model):
            return False
        with suppress_permanent_error():
            return bool(message.command) or not self.forge.has_reacted(message.comment.id, message.place, "+1")
        return True

    @property
    def _has_model(self) -> bool:
        return parse_route(self.settings.model).kind != "none"

    def _refusal(self, message: Message) -> str | None:
        name, argument, _ = message.command or ("", "", None)
        if name == "review" and not self._people.can_write(message.comment.author):
            return "not_writer"
        if self.writers_only and message.needs_model and not self._people.can_write(message.comment.author):
            return "unreviewed_fork"
        if name == "ask" and asks_nothing(argument):
            return "no_question"
        return "no_model" if message.needs_model and not self._has_model else None

    def _instant_reply(self, message: Message) -> Draft:
        if why := self._refusal(message):
            return self._commands.refuse(message, why)
        return self._commands.run(message, self._people.role(message.comment.author))

    def _model_reply(self, message: Message) -> Draft | None:
        most, given = self.settings.conversation.max_thread_replies, limits.answers_in(message.thread_id, self._replies)
        if given >= most:
            return (
                Draft.to(message, "thread_limit", self._commands.say("thread_limit", count=most))
                if given == most
                else None
            )
        if not self.may_spend():
            self._outcome.awaits_money = True
            return self._notice(message, "spending_limit")
        try:
            return model_reply(self._run, message, self._commands, self._discussion)
        except ChangeTooLarge:
            return self._commands.refuse(message, "too_large")
        except Waiting as waiting:
            self._outcome.open_tasks += [task for task in waiting.tasks if task not in self._outcome.open_tasks]
        except AssayError as error:
            self._outcome.failures.append(error)
        return None

    @cached_property
    def _run(self) -> Run:
        job, _ = self._stack.enter_context(open_job(self.request, self.progress))
        return self._stack.enter_context(open_run(job, self.database, self.progress, self.spent))

    def _notice(self, message: Message, kind: ReplyKind, **values: object) -> Draft:
        """It leaves the comment unanswered."""
        return Draft.to(message, kind, self._commands.say(kind, **values), to=())

    def _post(self, draft: Draft) -> None:
        if not draft.text:  # The reaction records that the comment was read, so that no model reads it again.
            self._react(draft.message, "+1")
        elif self.consent and not self.consent(draft):
            self._outcome.held.append(draft)
        else:
            try:
                self._send(draft)
            except ForgeError as error:
                if not error.permanent:  # The replies after it may rest on this one.
                    raise
                self._outcome.failures.append(error)

    def _send(self, draft: Draft) -> None:
        if draft.description is not None and not write_description(
            self.forge, self.details, draft.description, language=self.settings.output_language
        ):
            draft = replace(draft, text=f"{self._commands.say('not_described')}\n\n{draft.description}")
        reply, is_new = send(draft, self.forge, self.details, self.database, self.settings.output_language)
        self._outcome.posted += [reply] if is_new else []
        if reply not in self._history.replies:
            self._history = self._history.with_reply(reply, self._people)

    def _react(self, message: Message, reaction: Reaction) -> None:
        if not self.consent:
            with suppress(ForgeError):
                self.forge.react(message.comment.id, message.place, reaction)
