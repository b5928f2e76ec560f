"""Reading a reply as it is written, so that a silent server can be told from a slow one."""

import asyncio
from dataclasses import replace

from pydantic_ai.exceptions import AgentRunError, ModelEmptyResponseError
from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    ToolCallPart,
    ToolCallPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings

from assay.models.exchange import ModelFailure
from assay.models.output_cap import filled_the_window
from assay.models.parse import MAX_REPLY_CHARACTERS
from assay.models.repetition import is_counting_on, is_looping

_CHARACTERS_BETWEEN_CHECKS = 250
_LONGEST_QUEUE_SECONDS = 86_400
_LOOPED = "assay_looped"


class UnfinishedStream(Exception):
    """The stream ended in good order, but without saying that the reply was complete."""


class Queue:
    """The requests to one server whose replies have not begun. They all run on one event loop.

    A local server often writes one reply at a time, so while it writes any, the others are waiting and not lost.
    """

    def __init__(self) -> None:
        self.clocks: set[asyncio.Timeout] = set()

    def postpone(self, deadline: float) -> None:
        for clock in self.clocks:
            if not clock.expired():
                clock.reschedule(deadline)


class Stream:
    """One streamed request."""

    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._events: StreamedResponse | None = None

    @property
    def received(self) -> ModelResponse | None:
        """As much of the reply as has arrived."""
        return self._events.get() if self._events else None

    async def read(
        self,
        model: Model,
        messages: list[ModelMessage],
        settings: ModelSettings,
        parameters: ModelRequestParameters,
        silence: float,
    ) -> ModelResponse:
        """Raises `TimeoutError` after `silence` seconds without any part of the reply, not counting time in the queue.

        A reply that only repeats itself is ended, and given as one that was cut off.
        """
        clock = asyncio.timeout(silence)
        if "timeout" in settings:  # The client's own clock knows of no queue.
            settings = {**settings, "timeout": _LONGEST_QUEUE_SECONDS}
        self._queue.clocks.add(clock)
        try:
            async with clock, model.request_stream(messages, settings, parameters) as events:
                self._events = events
                if await self._follow(events, clock, silence):
                    return replace(events.get(), finish_reason="length", metadata={_LOOPED: True})
        except ModelEmptyResponseError:
            raise UnfinishedStream from None
        except (AgentRunError, TimeoutError):
            if not self._finished():  # A fault after the reply's last word loses nothing.
                raise
        finally:
            self._queue.clocks.discard(clock)
        if response := self._finished():
            return response
        raise UnfinishedStream

    async def _follow(self, events: StreamedResponse, clock: asyncio.Timeout, silence: float) -> bool:
        """Read to the reply's end, or until it loops. Says whether it did loop."""
        written, size, checked = "", 0, 0
        async for event in events:
            deadline = asyncio.get_running_loop().time() + silence
            self._queue.postpone(deadline)
            self._queue.clocks.discard(clock)
            clock.reschedule(deadline)
            text = _text_of(event)
            size += len(text) or 1  # Every event counts for something, so that no stream is endless.
            if size > MAX_REPLY_CHARACTERS:
                raise ModelFailure(f"the reply is longer than {MAX_REPLY_CHARACTERS:,} characters")
            written += text
            if len(written) - checked >= _CHARACTERS_BETWEEN_CHECKS:
                checked = len(written)
                if is_looping(written):
                    return True
        return False

    def _finished(self) -> ModelResponse | None:
        response = self.received
        # pydantic-ai reports `stop` for a Chat Completions stream that merely ends. Only the details differ.
        if response and (
            "finish_reason" in (response.provider_details or {}) or response.finish_reason not in (None, "stop")
        ):
            return response
        return None


def wants_higher_cap(response: ModelResponse, cap: int) -> bool:
    """Whether the reply was cut off in a way that a higher cap may cure."""
    return response.finish_reason == "length" and not (
        has_looped(response)
        or is_counting_on(response.text or response.thinking or "")
        or filled_the_window(response.usage.input_tokens, response.usage.output_tokens, cap)
    )


def has_looped(response: ModelResponse) -> bool:
    """Whether the reply was ended for repeating itself."""
    return _LOOPED in (response.metadata or {})


def _text_of(event: object) -> str:
    """What an event adds to the reply: text, reasoning or a tool's arguments."""
    if isinstance(event, PartStartEvent):
        added = event.part.args if isinstance(event.part, ToolCallPart) else getattr(event.part, "content", "")
    elif isinstance(event, PartDeltaEvent):
        delta = event.delta
        added = delta.args_delta if isinstance(delta, ToolCallPartDelta) else getattr(delta, "content_delta", "")
    else:
        return ""
    return str(added or "")
