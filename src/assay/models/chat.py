"""One task's conversation with a provider: look-ups, then the answer as plain text."""

from copy import copy
from typing import Any

from pydantic import ValidationError
from pydantic_ai.messages import (
    CachePoint,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import Tool
from pydantic_ai.usage import RequestUsage

from assay.change.model import Change
from assay.context.tools import Lookups
from assay.errors import AssayError
from assay.findings.review import Usage
from assay.models.catalogue import context_window, known_window
from assay.models.exchange import CHARACTERS_PER_TOKEN, ModelFailure, Reply, TooLarge, TransientFailure, answer_tokens
from assay.models.faults import CapRefused, UnsupportedPart, refusal
from assay.models.instructions import full_prompt, render_instruction
from assay.models.ollama import Ollama
from assay.models.output_cap import LARGEST_CAP, first_cap
from assay.models.providers import Provider
from assay.models.repetition import without_loop
from assay.models.routes import Route
from assay.models.streaming import Queue, Stream, has_looped, wants_higher_cap
from assay.models.task import Task
from assay.models.usage import Spending, add_usage, counted_dollars
from assay.settings.schema import Settings

_MAX_CALLS_PER_TURN = 20
_TOOL_CHARACTERS = 2_500
_ECHOED_CHARACTERS = 8_000
_SMALLEST_CAP_FOR_REASONING = 2_000
"""Anthropic refuses to reason in fewer than 1,024 tokens, and the answer needs some too."""
_WORTHWHILE_RISE = 1.25
_NO_ROOM = "[cut: no room for more]"


class ChatBackend:
    def __init__(self, route: Route, settings: Settings, change: Change, spending: Spending) -> None:
        self.provider = Provider(route, settings)
        self.settings, self.spending = settings, spending
        self.ollama = Ollama(settings) if route.kind == "ollama" else None
        self.queue = Queue()
        self.effort = settings.effort or ("medium" if self.provider.reasons else None)
        # A model that nobody knows may well reason unasked.
        self.first_cap = first_cap(self.effort or (None if known_window(route) else "medium"))
        lookups = Lookups(change)
        functions: list[Any] = [lookups.read, lookups.grep, lookups.definition, lookups.callers, lookups.old_version]
        self.tools: dict[str, Tool[None]] = {each.__name__: Tool(each, strict=False) for each in functions}

    @property
    def window(self) -> int:
        return self.ollama.window if self.ollama else context_window(self.settings)

    def start(self, task: Task[Any]) -> "Chat":
        return Chat(self, task)

    def close(self) -> None:
        self.provider.close()

    def look_up(self, call: ToolCallPart) -> str:
        if not (tool := self.tools.get(call.tool_name)):
            return f"There is no such tool. The tools are {', '.join(self.tools)}; the answer goes in your reply."
        try:
            arguments = tool.function_schema.validator.validate_json(call.args_as_json_str())
            return str(tool.function_schema.function(**arguments))
        except ValidationError as error:
            return "Bad arguments: " + "; ".join(f"{fault['loc']}: {fault['msg']}" for fault in error.errors())
        except AssayError as error:
            return f"The look-up failed: {error}"


class Chat:
    def __init__(self, backend: ChatBackend, task: Task[Any]) -> None:
        self.usage = Usage()
        self._backend, self._provider, self._settings = backend, backend.provider, backend.settings
        prompt = full_prompt(task, "provider")
        content: str | list[UserContent] = prompt
        if self._provider.connection.marks_cache and prompt[: task.shared_prefix].strip():
            content = [prompt[: task.shared_prefix], CachePoint(), prompt[task.shared_prefix :]]
        self._messages: list[ModelMessage] = [ModelRequest([UserPromptPart(content)])]
        self._characters = len(prompt)
        self._last_read = (0, 0)
        """The characters and the tokens of the last request that the server read whole."""
        self._has_looked_up = False
        self._looking_ended = False
        self._last_reply = ""
        self._schema = task.schema
        self._was_corrected = False
        self._turns = 0
        self._effort = backend.effort
        self._wanted_cap = backend.first_cap
        self._sent_cap = 0
        self._cut_off: tuple[ModelResponse, int] | None = None
        """This turn's reply and its cap, while the turn is asked again with a higher one."""

    def reply(self, seconds: float) -> Reply | None:
        if self._turns >= self._settings.max_turns:
            raise ModelFailure(f"no answer within {self._settings.max_turns} requests (`max_turns`)")
        response = self._take_turn(seconds)
        if response.tool_calls and response.finish_reason != "length":
            self._answer_calls(response)
            return None
        if response.finish_reason in ("content_filter", "error") and not response.text:
            # Gemini ends a turn with an error when it has garbled a tool call, and may do better next time.
            # https://github.com/pydantic/pydantic-ai/issues/631
            failure = TransientFailure if response.finish_reason == "error" else ModelFailure
            raise failure(f"the model gave no answer ({response.finish_reason})")
        self._last_reply = "".join(part.content for part in response.parts if isinstance(part, TextPart))
        return Reply(self._last_reply, response.finish_reason == "length", has_looped(response))

    def correct(self, message: str) -> None:
        echoed = without_loop(self._last_reply)[: max(min(_ECHOED_CHARACTERS, self._room), 0)].strip() or "(nothing)"
        self._messages += [ModelResponse([TextPart(echoed)]), ModelRequest([UserPromptPart(message)])]
        self._characters += len(echoed) + len(message)
        self._was_corrected = True

    @property
    def _enforces_schema(self) -> bool:
        """A small local model seldom mends its answer when told to, but its server can force the shape."""
        can_enforce = self._provider.connection.enforces_schema and "schema" not in self._provider.unsupported
        return self._was_corrected and can_enforce

    @property
    def _room(self) -> int:
        """Characters that the conversation may still grow by."""
        window = self._backend.window
        return (window - answer_tokens(window)) * CHARACTERS_PER_TOKEN - self._characters - _TOOL_CHARACTERS

    @property
    def _may_look_up(self) -> bool:
        is_last_turn = self._turns + 1 >= self._settings.max_turns
        return not (is_last_turn or self._looking_ended or self._room <= 0 or "tools" in self._provider.unsupported)

    @property
    def _cap(self) -> int:
        window = self._backend.window
        free = max(window - (self._characters + _TOOL_CHARACTERS) // CHARACTERS_PER_TOKEN, answer_tokens(window))
        return min(self._wanted_cap, self._provider.largest_cap, free)

    def _answer_calls(self, response: ModelResponse) -> None:
        parts: list[ToolReturnPart | UserPromptPart] = []
        self._characters += len(response.text or "")
        for number, call in enumerate(response.tool_calls):
            room = max(self._room, 0) if number < _MAX_CALLS_PER_TURN else 0
            found = self._backend.look_up(call) if room else _NO_ROOM
            found = found if len(found) <= room else found[:room] + _NO_ROOM
            parts.append(ToolReturnPart(call.tool_name, found, call.tool_call_id))
            self._characters += len(found) + len(call.args_as_json_str())
        self._has_looked_up = True
        if not self._may_look_up:
            parts.append(UserPromptPart(render_instruction("last_turn")))
        self._messages += [response, ModelRequest(parts)]

    def _take_turn(self, silence: float) -> ModelResponse:
        """A reply that was cut off is asked for once more, with all the room that there is."""
        response = self._send(silence)
        if wants_higher_cap(response, self._sent_cap) and not self._cut_off:
            self._cut_off, self._wanted_cap = (response, self._sent_cap), LARGEST_CAP
            response = self._send(silence)
        self._cut_off = None
        self._turns += 1
        if response.finish_reason == "length" and not response.text and self._effort:
            self._effort = "low"  # Reasoning took all the room, and would again.
        return response

    def _send(self, silence: float) -> ModelResponse:
        """Send one turn. If the server turns down the cap or an optional part, send it again without that."""
        while True:
            refused = set(self._provider.unsupported)
            if self._cut_off and (self._cap < self._cut_off[1] * _WORTHWHILE_RISE or "max_tokens" in refused):
                return self._cut_off[0]
            try:
                return self._request(silence)
            except CapRefused as error:
                self._wanted_cap = error.cap
            except UnsupportedPart as error:
                if error.part in refused:  # The words were about something else, such as the model's name.
                    raise refusal(str(error)) from None
            except TransientFailure:
                raise
            except ModelFailure as error:
                if self._cut_off:  # Its whole findings are better than none.
                    return self._cut_off[0]
                if not isinstance(error, TooLarge) or not self._has_looked_up or self._looking_ended:
                    raise
                # The prompt itself fitted, so give up the last look-ups rather than the task.
                self._messages[-2:] = [ModelRequest([UserPromptPart(render_instruction("last_turn"))])]
                self._characters, self._looking_ended = self._last_read[0], True

    def _request(self, silence: float) -> ModelResponse:
        options: dict[str, Any] = self._backend.ollama.sampling if self._backend.ollama else {}
        tools = [tool.tool_def for tool in self._backend.tools.values()]
        if not self._may_look_up and self._has_looked_up and self._provider.connection.keeps_tools:
            options["tool_choice"] = "none"
        elif self._enforces_schema:
            schema = {"name": "answer", "schema": self._schema.model_json_schema()}
            options["extra_body"], tools = {"response_format": {"type": "json_schema", "json_schema": schema}}, []
        elif not self._may_look_up:
            tools = []
        estimate = RequestUsage(input_tokens=self._characters // CHARACTERS_PER_TOKEN)
        with self._backend.spending.reserving(self._provider.priced(estimate)) as (tokens, dollars):
            cap = self._sent_cap = self._affordable_output(tokens, dollars)
            if self._cut_off and cap <= self._cut_off[1]:
                return self._cut_off[0]
            if "max_tokens" not in self._provider.unsupported:
                options["max_tokens"] = cap
            if tools and "reasoning beside tools" in self._provider.unsupported:
                options["thinking"] = False
            elif self._effort and "effort" not in self._provider.unsupported and cap >= _SMALLEST_CAP_FOR_REASONING:
                # pydantic-ai drops `thinking` for a name that it does not know, such as a gateway's own.
                options["thinking" if self._provider.reasons else "openai_reasoning_effort"] = self._effort
            parameters = ModelRequestParameters(function_tools=tools)
            stream = Stream(self._backend.queue)
            try:
                response = self._provider.request(self._messages, options, parameters, silence, stream)
            except ModelFailure:
                if (broken := stream.received) and broken.parts:  # Providers charge for what they wrote.
                    self._charge(broken)
                raise
            self._charge(response)
        read = (self._characters, response.usage.input_tokens)
        if self._backend.ollama:
            self._backend.ollama.check_reading(self._last_read, read, response.usage.output_tokens)
        self._last_read = read
        return response

    def _charge(self, response: ModelResponse) -> None:
        """A server that reports no usage, or a stream that breaks before it does, must not get round the limits."""
        usage = copy(response.usage)
        usage.input_tokens = usage.input_tokens or self._characters // CHARACTERS_PER_TOKEN
        written = len(response.text or "") + len(response.thinking or "")
        if usage.output_tokens <= 1:  # Anthropic opens a stream with a count of 1.
            usage.output_tokens = written // CHARACTERS_PER_TOKEN
        spent = self._provider.priced(usage)
        self._backend.spending.add(spent)
        self.usage = add_usage(self.usage, spent)

    def _affordable_output(self, tokens: int, dollars: float) -> int:
        limit = min(self._cap, tokens)
        price = counted_dollars(self._provider.priced(RequestUsage(output_tokens=limit)))
        return max(int(limit * dollars / price), 1) if price > dollars else limit
