"""Replying once to every comment that awaits it. `assay respond`, the Action and the service all run this."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile

from assay.change.reader import ChangeTooLarge
from assay.conversation import limits
from assay.conversation.answers import open_run
from assay.conversation.commands import Commands
from assay.conversation.draft import Draft
from assay.conversation.inbox import Message, for_assay, one_per_thread, unanswered
from assay.conversation.model_replies import model_reply
from assay.conversation.outbox import Outbox
from assay.conversation.outcome import Outcome
from assay.conversation.requested_review import open_request
from assay.conversation.thanks import asks_nothing
from assay.errors import AssayError, UsageError
from assay.findings.review import Usage
from assay.forge.protocol import Forge, PullDetails
from assay.models.handoff import Waiting
from assay.models.routes import has_model
from assay.pipeline.job import Progress, Run
from assay.pipeline.request import Request
from assay.pulls.discussion import read_discussion
from assay.pulls.dismissals import Dismissals
from assay.pulls.history import history_in
from assay.pulls.replies import paused_by, written_at
from assay.report.markers import ReplyKind
from assay.settings.schema import Settings
from assay.store.database import Database
from assay.targets import open_job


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
    on_commands: Callable[[Outcome], None] = lambda outcome: None
    """Told of the pause and the requested review before any model is asked."""
    may_go_on: Callable[[], bool] = lambda: True
    """Asked before each comment that a model must read. The rest stay unanswered."""
    is_last_try: Callable[[AssayError], bool] = lambda error: False
    """Whether nothing will try again by itself after this failure, so that the person who asked must be told."""

    def respond(self) -> Outcome:
        """What needs no model comes first, so that it comes at once."""
        messages = self._read()
        outcome, overtaken = self._outbox.outcome, not self.tracks_reviews
        waiting = list(filter(self._is_recent, unanswered(messages, self._outbox.history, overtaken=overtaken)))
        outcome.denied_reviews = [each for each in waiting if self._refusal(each) == "not_writer"]
        involved = list(filter(self._is_involved, waiting))
        self._reply_to_outsiders([each for each in waiting if each.is_addressed and each not in involved])
        due = list(filter(self._wants_reply, one_per_thread(involved)))
        slow = [message for message in due if message.needs_model and not self._refusal(message)]
        for message in (each for each in slow if each.is_addressed):
            self._outbox.react(message, "eyes")
        self._reply([each for each in due if each not in slow], self._instant_reply)

        outcome.paused_by = paused_by(self._outbox.history.replies) if self.settings.conversation.enabled else None
        outcome.review = open_request(self._outbox.history, messages, overtaken=overtaken)
        self.on_commands(outcome)

        with ExitStack() as self._stack:
            self._reply(takewhile(lambda _: self.may_go_on(), slow), self._model_reply)
        self._outbox.settle()
        return outcome

    def _read(self) -> list[Message]:
        if not (viewer := self.forge.viewer()):
            self.forge.check_signed_in()
            raise UsageError(
                f"{self.forge.host} does not say whose token this is, so Assay cannot know its own replies."
            )
        dismissals = Dismissals(self.forge, self.details)
        self._permissions = dismissals.permissions
        self._discussion = replace(read_discussion(self.forge, self.details), viewer=viewer)
        history = history_in(self._discussion, dismissals)
        self._outbox = Outbox(self.forge, self.details, self.settings, self.database, dismissals, history, self.consent)
        return for_assay(self._discussion, self.settings.conversation, self.review_trigger)

    @property
    def _commands(self) -> Commands:
        return Commands(self.details, self._outbox.history, self.settings, self.why_no_review)

    def _reply(self, messages: Iterable[Message], write: Callable[[Message], Draft | None]) -> None:
        """Each reply is written after the one before is posted."""
        outbox, options = self._outbox, self.settings.conversation
        for message in messages:
            if outbox.outcome.limited_until:
                return
            if until := limits.next_reply_at(outbox.replies, options, datetime.now(UTC)):
                outbox.outcome.limited_until = until
                outbox.post(self._notice(message, "hourly_limit", count=options.max_hourly_replies))
            elif draft := write(message):
                outbox.post(draft)

    def _is_involved(self, message: Message) -> bool:
        """Where the forge does not say who may write, its word that someone is on the team earns answers alone."""
        author, only_asks = message.comment.author, not message.command or message.command.name in ("ask", "help")
        if self._permissions.role(author) != "unknown":
            return True
        return only_asks and message.comment.is_by_member and not self._permissions.has_known_access(author)

    def _is_recent(self, message: Message) -> bool:
        return self.since is None or written_at(message.comment) >= self.since

    def _reply_to_outsiders(self, messages: list[Message]) -> None:
        for message in messages:
            login, name = message.comment.author.login, message.command and message.command.name
            if limits.may_answer_outsider(login, self._outbox.replies, self.settings.conversation, datetime.now(UTC)):
                why = "not_writer" if name == "review" else "not_involved"
                draft = (
                    self._commands.run(message, "unknown") if name == "help" else self._commands.refuse(message, why)
                )
                self._outbox.post(draft.marked(to_outsider=True))

    def _wants_reply(self, message: Message) -> bool:
        if not message.needs_model:
            return True
        if limits.answers_in(message.thread_id, self._outbox.replies) > self.settings.conversation.max_thread_replies:
            return False
        if not message.command and all(asks_nothing(comment.body) for comment in message.comments):
            return False
        if not (message.is_addressed or has_model(self.settings)):
            return False
        return bool(message.command) or not self._outbox.was_read(message)

    def _refusal(self, message: Message) -> str | None:
        name, argument, _ = message.command or ("", "", None)
        if name == "review" and not self._permissions.can_write(message.comment.author):
            return "not_writer"
        if self.writers_only and message.needs_model and not self._permissions.can_write(message.comment.author):
            return "unreviewed_fork"
        if name == "describe" and self.details.pull.state != "open":
            return "not_open"
        if name == "ask" and asks_nothing(argument):
            return "no_question"
        return "no_model" if message.needs_model and not has_model(self.settings) else None

    def _instant_reply(self, message: Message) -> Draft:
        if why := self._refusal(message):
            return self._commands.refuse(message, why)
        return self._commands.run(message, self._permissions.role(message.comment.author))

    def _model_reply(self, message: Message) -> Draft | None:
        outcome, most = self._outbox.outcome, self.settings.conversation.max_thread_replies
        given = limits.answers_in(message.thread_id, self._outbox.replies)
        if given >= most:
            return (
                Draft.to(message, "thread_limit", self._commands.say("thread_limit", count=most))
                if given == most
                else None
            )
        if not self.may_spend():
            outcome.awaits_money = True
            return self._notice(message, "spending_limit")
        try:
            return model_reply(self._run, message, self._commands, self._discussion)
        except ChangeTooLarge:
            return self._commands.refuse(message, "too_large")
        except Waiting as waiting:
            outcome.open_tasks += [task for task in waiting.tasks if task not in outcome.open_tasks]
        except AssayError as error:
            outcome.failures.append(error)
            if self.is_last_try(error):
                return self._notice(message, "answer_failed")
        return None

    @cached_property
    def _run(self) -> Run:
        job, _ = self._stack.enter_context(open_job(self.request, self.progress))
        return self._stack.enter_context(open_run(job, self.database, self.progress, self.spent))

    def _notice(self, message: Message, kind: ReplyKind, **values: object) -> Draft:
        """It leaves the comment unanswered."""
        return Draft.to(message, kind, self._commands.say(kind, **values), to=())
