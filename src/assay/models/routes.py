"""The routes to a model, and whether the chosen one can work on this machine."""

import os
import shutil
from typing import NamedTuple
from urllib.parse import urlsplit

from assay.change.secrets import mask
from assay.errors import UsageError
from assay.settings.schema import Settings

KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY",),
    "openai": ("OPENAI_API_KEY",),
    "google": ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    "ollama": ("OLLAMA_API_KEY",),
}
AGENT_PROGRAMS = {"claude-code": "claude", "codex": "codex"}
_CHOICES = "none, agent, claude-code, codex, anthropic:NAME, openai:NAME, google:NAME or ollama:NAME"


class Route(NamedTuple):
    kind: str
    name: str = ""
    """The provider's name for the model."""

    def __str__(self) -> str:
        return f"{self.kind}:{self.name}" if self.name else self.kind


def parse_route(spec: str) -> Route:
    kind, _, name = spec.partition(":")
    route = Route(kind.strip().lower(), name.strip())
    if route.kind in KEY_VARIABLES and not route.name:
        raise UsageError(f"The model route `{route.kind}` needs a model's name: --model {route.kind}:NAME.")
    if route.kind in KEY_VARIABLES or route.kind in AGENT_PROGRAMS or route in (Route("none"), Route("agent")):
        return route
    raise UsageError(f"Unknown model route `{mask(spec)}`. Choose {_CHOICES}.")


def api_key(route: Route) -> str | None:
    keys = (os.environ.get(variable, "").strip() for variable in KEY_VARIABLES.get(route.kind, ()))
    return next(filter(None, keys), None)


def usable_route(settings: Settings) -> Route:
    """The chosen route. Raises `UsageError` if it lacks its key, its program or a usable address."""
    route = parse_route(settings.model)
    if route.kind in AGENT_PROGRAMS and not shutil.which(AGENT_PROGRAMS[route.kind]):
        raise UsageError(f"The route `{route}` needs `{AGENT_PROGRAMS[route.kind]}` on PATH. Install it and sign in.")
    if route.kind not in KEY_VARIABLES:
        return route
    if settings.base_url and not _is_web_address(settings.base_url):
        raise UsageError("`base_url` (--base-url) must be an address such as http://localhost:8080/v1.")
    key, variables = api_key(route), " or ".join(KEY_VARIABLES[route.kind])
    if key and not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variables} holds characters that no key has. Copy the key again.")
    if not key and route.kind != "ollama" and not (route.kind == "openai" and settings.base_url):
        raise UsageError(f"The model `{route}` needs a key. Set {variables}, or use --model agent, which needs none.")
    return route


def _is_web_address(text: str) -> bool:
    try:
        address = urlsplit(text)
        return address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        return False


def diagnose_route(settings: Settings) -> tuple[bool, str]:
    """Whether the route is set up, and a line that says so. Calls nothing."""
    try:
        route = usable_route(settings)
    except UsageError as error:
        return False, str(error)
    if route.kind == "none":
        return True, "none: embedded checks only. Add a model with --model or ASSAY_MODEL."
    if route.kind == "agent":
        return True, "agent: tasks are written as files for your coding agent to answer."
    if route.kind in AGENT_PROGRAMS:
        return True, f"{route}: runs {shutil.which(AGENT_PROGRAMS[route.kind])}; its sign-in was not tried."
    server = f" at {urlsplit(settings.base_url).hostname}" if settings.base_url else ""
    return True, f"{route}{server}: {'a key is set' if api_key(route) else 'no key is needed'}; no request was sent."
