"""Ollama: the window that is in force, the model's own sampling, and the signs of a prompt cut in silence."""

import json
import re
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from assay.errors import UsageError
from assay.findings.record import digest
from assay.findings.review import Usage
from assay.models.catalogue import context_window
from assay.models.exchange import TooLarge
from assay.models.provider_specs.ollama import SPEC, server_root
from assay.models.routes import parse_route
from assay.settings.schema import Settings
from assay.store.answers import StoredAnswer, load_answer, save_answer
from assay.store.database import Database

if TYPE_CHECKING:
    import httpx2

SMALLEST_WINDOW = 4_000
"""The instructions, the answer's schema and the tools leave a smaller one no room for code and a reply."""

_USUAL_WINDOW = 4_096
_SAMPLING = {"temperature": 0.3, "top_p": 0.9}
"""For a model that names none. Nearer to 0, small models repeat themselves more."""
_MOST_CHARACTERS_PER_TOKEN = 6
_TOOL_TOKENS = 833
_REMEDY = (
    "Start its server with OLLAMA_CONTEXT_LENGTH=32768, or raise `num_ctx` if the model's Modelfile sets it. "
    "`context_window` does not change Ollama's window"
)

Body = TypeVar("Body", bound=BaseModel)


def review_window(settings: Settings, database: Database, scope: object) -> int:
    """The window that prompts are cut to, on any route.

    Ollama's is stored with the answers of `scope`, so a repeated review builds the same prompts, and needs no server.
    """
    if settings.context_window or parse_route(settings.model).kind != "ollama":
        return context_window(settings)
    key = digest(scope, "window", length=20)
    if stored := load_answer(database, key):
        return int(stored.answer)
    server = Ollama(settings)
    if server.window_in_force:
        database.require_writable()
        save_answer(database, StoredAnswer(key, "window", "ollama", settings.model, json.dumps(server.window), Usage()))
    return server.window


class _Details(BaseModel):
    family: str = ""
    parameter_size: str = ""
    quantization_level: str = ""


class _Card(BaseModel):
    """The answer of `/api/show`."""

    details: _Details = _Details()
    parameters: str = ""
    model_info: dict[str, Any] | None = None
    remote_host: str = ""

    def parameter(self, name: str) -> float | None:
        found = re.search(rf"^{name} +(\d+(\.\d+)?(e[+-]\d+)?)\s*$", self.parameters, re.MULTILINE)
        return float(found[1]) if found else None

    @property
    def largest_window(self) -> int | None:
        sizes = (size for key, size in (self.model_info or {}).items() if re.fullmatch(r"[^.]+\.context_length", key))
        return next((size for size in sizes if isinstance(size, int) and size > 0), None)


class _Running(BaseModel):
    name: str = ""
    details: _Details = _Details()
    context_length: int = 0


class _Processes(BaseModel):
    """The answer of `/api/ps`."""

    models: list[_Running]


class _Facts(NamedTuple):
    card: _Card
    window_in_force: int | None = None
    likely_window: int | None = None


class Ollama:
    """One model on one server, which is asked about it once, when first needed. It is safe to share between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._route = settings, parse_route(settings.model)
        self._lock = threading.Lock()
        self._known: _Facts | None = None

    @property
    def window_in_force(self) -> int | None:
        """None if the server does not say."""
        return self._facts.window_in_force

    @property
    def window(self) -> int:
        """The tokens that one conversation may fill. Raises `UsageError` if no review fits in them."""
        if self._settings.context_window:
            return self._settings.context_window
        window = self.window_in_force or self._facts.likely_window or context_window(self._settings)
        if window < SMALLEST_WINDOW:
            is_at_its_limit = window == self._facts.card.largest_window
            remedy = "That is all the model can take, so choose another" if is_at_its_limit else _REMEDY
            raise UsageError(
                f"Ollama gives `{self._route.name}` a window of {window:,} tokens, "
                f"and a review needs at least {SMALLEST_WINDOW:,}. {remedy}."
            )
        return window

    @property
    def sampling(self) -> dict[str, float]:
        """Over Chat Completions, Ollama puts 1 for each of these that is not sent, whatever the Modelfile says."""
        own = {name: self._facts.card.parameter(name) for name in _SAMPLING}
        return {name: _SAMPLING[name] if value is None else value for name, value in own.items()}

    def check_reading(self, before: tuple[int, int], now: tuple[int, int], written: int) -> None:
        """Raises `TooLarge` if the model did not see the whole conversation. Only the counts of tokens show that.

        `before` and `now` are the characters sent and the tokens read in the last two requests; 0 is for unknown.
        """
        window = self.window_in_force
        if now[1] and (_was_cut(*now) or _lost_its_start(before, now) or (window and _outgrew(window, *now, written))):
            size = f" of {window:,} tokens" if window else ""
            raise TooLarge(f"Ollama dropped part of the prompt to fit its window{size}. {_REMEDY}. Then add --fresh")

    @property
    def _facts(self) -> _Facts:
        with self._lock:
            self._known = self._known or self._ask()
            return self._known

    def _ask(self) -> _Facts:
        """A server that fails here fails the tasks too, and those know how to wait and what to say."""
        import httpx2  # Slow to import.

        from assay.models.wire import CONNECT_SECONDS, Wire
        from assay.network.clients import Transport

        wire = Wire(SPEC.address(self._settings.base_url))
        facts, name, key = _Facts(_Card()), self._route.name, SPEC.key()
        with (
            suppress(httpx2.HTTPError, httpx2.InvalidURL, ValidationError),
            httpx2.Client(
                base_url=server_root(wire),
                params=wire.query,
                transport=Transport(),
                headers={"Authorization": f"Bearer {key}"} if key else {},
                timeout=httpx2.Timeout(self._settings.model_timeout, connect=CONNECT_SECONDS),
            ) as client,
        ):
            shown = client.post("/api/show", json={"model": name})
            if shown.status_code == 404 and re.search(r"model .+ not found", shown.text):
                raise UsageError(f"Ollama has no model `{name}`. Check `ollama list`, or run `ollama pull {name}`.")
            card = _read(shown, _Card)
            if card.remote_host or name.endswith((":cloud", "-cloud")) or client.base_url.host == "ollama.com":
                return _Facts(card, card.largest_window)  # Hosted models get their whole window.
            if not card.model_fields_set:  # Not Ollama's own answer.
                return facts
            likely = int(card.parameter("num_ctx") or _USUAL_WINDOW)
            facts = _Facts(card, None, min(likely, card.largest_window or likely))
            # The window depends on the server's settings and memory, and is settled only by loading the model, which a
            # request with no prompt does. A copy that another client has loaded with its own window is replaced.
            client.post("/api/generate", json={"model": name}).raise_for_status()
            running = _read(client.get("/api/ps"), _Processes).models
            return facts._replace(window_in_force=_window_among(running, name, card.details))
        return facts


def _read(response: "httpx2.Response", shape: type[Body]) -> Body:
    return shape.model_validate_json(response.raise_for_status().content)


def _window_among(running: list[_Running], name: str, details: _Details) -> int | None:
    """Copies of a model share one process, which is listed under the name that loaded it first."""
    named = [each for each in running if each.name.lower() in (name.lower(), f"{name.lower()}:latest")]
    alike = [each for each in running if each.details == details]
    return min((each.context_length for each in named or alike), default=0) or None


def _outgrew(window: int, characters: int, tokens_read: int, written: int) -> bool:
    """Ollama cuts a long prompt to the window, or to half of it and the 4 or 5 tokens that it always keeps.

    It also forgets the prompt's start when the reply reaches the window's end.
    """
    was_halved = characters >= window and tokens_read in (window - (window - kept) // 2 for kept in (4, 5))
    return was_halved or tokens_read + written > window


def _was_cut(characters: int, tokens_read: int) -> bool:
    """Whether there are too few tokens for the text, whatever the window."""
    # https://github.com/ollama/ollama/issues/17889
    if tokens_read < 1000:  # Less than half of its smallest window.
        return False
    at_a_window = any(abs(tokens_read - 2**power) <= 4 for power in range(10, 19))
    return characters / tokens_read > (4 if at_a_window else _MOST_CHARACTERS_PER_TOKEN)


def _lost_its_start(before: tuple[int, int], now: tuple[int, int]) -> bool:
    """Ollama drops the oldest messages of a long conversation, the task first. Its tokens then fail to grow."""
    # https://github.com/ollama/ollama/issues/4967
    (characters_before, tokens_before), (characters, tokens) = before, now
    if not tokens_before:  # A reply that we ended brings no count.
        return bool(characters_before) and tokens < characters // _MOST_CHARACTERS_PER_TOKEN
    return tokens < tokens_before + (characters - characters_before) // _MOST_CHARACTERS_PER_TOKEN - _TOOL_TOKENS
