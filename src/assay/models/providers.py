"""Requests to a provider, through pydantic-ai. It is slow to import, so only a task with no stored answer loads it."""

import asyncio
import threading
from concurrent.futures import CancelledError
from typing import Any, cast

import httpx2
from pydantic_ai.exceptions import (
    AgentRunError,
    ModelHTTPError,
    ModelRequestRejectedError,
    UnexpectedModelBehavior,
    UserError,
)
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.usage import RequestUsage

from assay.errors import UsageError
from assay.findings.review import Usage
from assay.models.catalogue import assumed_price, is_free, known_price
from assay.models.exchange import ModelFailure, Refused, TransientFailure, Unavailable
from assay.models.faults import CapRefused, Unreachable, UnsupportedPart, classify, sign_in_failure
from assay.models.output_cap import LARGEST_CAP
from assay.models.provider_specs import PROVIDERS
from assay.models.routes import Route
from assay.models.streaming import Stream, UnfinishedStream
from assay.models.wire import Wire, explanations, replayed
from assay.network.clients import lasting_fault, proxy_note
from assay.network.error_text import error_text, reports_an_error
from assay.settings.schema import Settings

_UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, AssertionError)
"""What the libraries raise on a body that they do not expect."""


class Provider:
    """Sends requests from any thread. They share one event loop, so that each can be cancelled at once."""

    def __init__(self, route: Route, settings: Settings) -> None:
        self.route, self.spec = route, PROVIDERS[route.kind]
        self.unsupported: set[str] = set()
        """The optional parts of a request that this server has turned down."""
        self._wire = Wire(self.spec.address(settings.base_url))
        self.connection = self.spec.connect(route.name, self.spec.key(), self._wire)
        self._model = self.connection.model
        self.reasons = bool(self._model.profile.get("supports_thinking"))
        """Whether pydantic-ai knows the model as one that can reason."""
        self.largest_cap = cast(int | None, self._model.profile.get("anthropic_max_output_tokens")) or LARGEST_CAP
        """It falls when the server refuses a cap."""
        self._is_free = is_free(route, self._model.base_url or "", settings)
        self._has_responded = self._has_streamed = False
        self._unfinished_streams = 0
        self._closing = asyncio.Event()
        self._closed = False
        self._lock = threading.Lock()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._serve, daemon=True).start()

    def request(
        self,
        messages: list[ModelMessage],
        options: dict[str, Any],
        parameters: ModelRequestParameters,
        silence: float,
        stream: Stream,
    ) -> ModelResponse:
        """`silence` is how many seconds the server may send nothing. After a fault, `stream` has what did arrive."""
        responses: list[httpx2.Response] = []
        explanations.set(responses)  # The task that sends the request inherits this thread's context.
        try:
            self._sign_in()
            return self._request(messages, options, parameters, silence, stream, responses)
        except ModelFailure as failure:
            failure.args = (self._wire.without_credentials(str(failure)),)
            raise

    def _sign_in(self) -> None:
        try:
            self.connection.sign_in()
        except Exception as error:  # Each source of credentials has errors of its own.
            raise sign_in_failure(error, self.route) from None

    def _request(
        self,
        messages: list[ModelMessage],
        options: dict[str, Any],
        parameters: ModelRequestParameters,
        silence: float,
        stream: Stream,
        responses: list[httpx2.Response],
    ) -> ModelResponse:
        # The SDKs' own retries would escape the review's limits, and their time-outs would come before ours.
        limits = {"max_retries": 0, "timeout": silence + 10} if self.connection.takes_limits else {}
        settings = {**limits, **self.connection.options, **options}
        with self._lock:
            if self._closed:
                raise ModelFailure("the review was stopped")
            sending = self._send(list(messages), cast(ModelSettings, settings), parameters, silence, stream)
            future = asyncio.run_coroutine_threadsafe(sending, self._loop)
        try:
            return future.result()
        except CancelledError:
            raise ModelFailure("the review was stopped") from None
        except TimeoutError:
            fault = Unavailable if self._has_responded or stream.received else TransientFailure
            raise fault(f"{self.route} sent nothing for {silence:g} s (`model_timeout`)") from None
        except (AgentRunError, UserError, UsageError, *_UNREADABLE) as error:
            if isinstance(error, ModelRequestRejectedError) and not responses and "while reasoning" in error.message:
                # pydantic-ai knows which models refuse the two together over Chat Completions, and sends nothing.
                part = "tools" if options.get("thinking") is False else "reasoning beside tools"
                raise self._learn_from(UnsupportedPart(error.message, part)) from None
            raise self._explain(error, responses[-1] if responses else None, options.get("max_tokens")) from None
        finally:
            future.cancel()

    def _explain(self, error: Exception, response: httpx2.Response | None, cap: int | None) -> ModelFailure:
        if response and not response.is_success:
            if not isinstance(error, ModelHTTPError):  # The library could not read the error's body.
                error = ModelHTTPError(response.status_code, self.route.name, headers=dict(response.headers))
            error.body = self._wire.without_credentials(response.text)
        elif response and not isinstance(error, ModelHTTPError) and reports_an_error(response.text):
            said = error_text(self._wire.without_credentials(response.text))
            error = UnexpectedModelBehavior(f"it sent no reply, but this: {said}")
        if not isinstance(error, AgentRunError | UserError):
            if fault := lasting_fault(error):
                return Refused(f"{self.route} could not be reached. {fault}")
            return TransientFailure(f"the server's response could not be read ({type(error).__name__})")
        failure = classify(error, self.route, cap)
        if isinstance(failure, Unreachable):
            failure = Unreachable(f"{failure}{proxy_note(self._model.base_url or '')}")
        return self._learn_from(failure)

    async def _send(
        self,
        messages: list[ModelMessage],
        settings: ModelSettings,
        parameters: ModelRequestParameters,
        silence: float,
        stream: Stream,
    ) -> ModelResponse:
        if "stream" in self.unsupported:
            response = await asyncio.wait_for(self._model.request(messages, settings, parameters), silence)
            self._has_responded = True
            return response
        try:
            response = await stream.read(self._model, messages, settings, parameters, silence)
        except UnfinishedStream:
            if (whole := explanations.get()[-1:]) and whole[0].text.lstrip().startswith(("{", "<")):
                # The gateway ignored the request to stream. What it sent is paid for, so it is read as it is.
                replayed.set(whole[0])
                response = await asyncio.wait_for(self._model.request(messages, settings, parameters), silence)
                self.unsupported.add("stream")
                self._has_responded = True
                return response
            self._unfinished_streams += 1
            message = f"the reply of {self.route} broke off"
            if self._unfinished_streams > 1 and not self._has_streamed:  # Some gateways never mark a stream's end.
                raise self._learn_from(UnsupportedPart(message, "stream")) from None
            raise Unavailable(message) from None
        self._has_responded = self._has_streamed = True
        return response

    def _learn_from(self, failure: ModelFailure) -> ModelFailure:
        if isinstance(failure, Unreachable):  # If the address has worked, the server may be restarting.
            return Unavailable(str(failure)) if self._has_responded else failure
        self._has_responded = True
        if isinstance(failure, UnsupportedPart):
            self.unsupported.add(failure.part)
        elif isinstance(failure, CapRefused) and failure.for_any_prompt:
            self.largest_cap = min(self.largest_cap, failure.cap)
        return failure

    def priced(self, usage: RequestUsage) -> Usage:
        read, written = usage.input_tokens, usage.output_tokens
        cost = known_price(self.route, usage)
        assumed = None if cost is not None or self._is_free else assumed_price(read, written)
        return Usage(calls=1, input_tokens=read, output_tokens=written, cost_usd=cost, assumed_cost_usd=assumed)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._loop.call_soon_threadsafe(self._closing.set)

    def _serve(self) -> None:
        async def stay_open() -> None:
            await self._closing.wait()
            for request in asyncio.all_tasks() - {asyncio.current_task()}:
                request.cancel()
            await self._wire.close()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(stay_open())
