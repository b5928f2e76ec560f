"""What Assay needs to know about a provider."""

import os
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from assay.errors import missing_extra

if TYPE_CHECKING:
    from pydantic_ai.models import Model

    from assay.models.wire import Wire


class Connection(NamedTuple):
    """A model that is ready for requests, and how its protocol differs from the others."""

    model: "Model"
    options: Mapping[str, object] = {}
    """pydantic-ai's settings for every request."""
    marks_cache: bool = False
    """The server caches only what a request marks."""
    keeps_tools: bool = False
    """The server wants the definitions of the tools that the history mentions, even when none may be called."""
    enforces_schema: bool = False
    """The server may be able to force the shape of an answer."""
    takes_limits: bool = True
    """Its library accepts a time-out and a number of retries with each request."""
    sign_in: Callable[[], object] = lambda: None
    """Called before each request, to renew short-lived credentials. It may block, and raise its library's errors."""


class CredentialChain(NamedTuple):
    """How a cloud finds credentials without a key. Its last resort is the identity of the machine."""

    variables: tuple[str, ...]
    files: Callable[[], list[str]]
    advice: str

    def source(self) -> str | None:
        """The first variable that is set, or file that exists."""
        variables = (name for name in self.variables if first_set(name))
        return next(variables, None) or self.first_file()

    def first_file(self) -> str | None:
        return next(filter(os.path.exists, map(os.path.expanduser, self.files())), None)


class ProviderSpec(NamedTuple):
    connect: Callable[[str, str | None, "Wire"], Connection]
    """Takes the model's name and the key. Raises `UsageError` if something is not set up."""
    summary: str
    """What it needs, in a few words."""
    key_variables: tuple[str, ...] = ()
    address_variables: tuple[str, ...] = ()
    """`base_url` comes before them."""
    needs_key: Callable[[str | None], bool] = lambda address: True
    chain: CredentialChain | None = None
    check: Callable[[str, str | None, str | None], None] = lambda name, key, address: None
    """Raises `UsageError` for whatever else is missing. It must be quick, and call nothing."""
    listings: Callable[[str], list[tuple[str, str]]] = lambda name: []
    """Where genai-prices may list a model, as its ids for the provider and the model."""
    is_self_hosted: Callable[[str], bool] = lambda address: False
    suggested_model: str = ""
    """A current model whose price is known. With none, a workflow cannot reach the provider."""
    workflow_secrets: tuple[str, ...] = ()
    """What a workflow needs besides the key."""
    workflow_step: str = ""
    """A step, as one line of YAML, that signs in with those secrets. Without one, they become variables."""

    def key(self) -> str | None:
        return first_set(*self.key_variables)

    def address(self, base_url: str | None) -> str | None:
        return base_url or first_set(*self.address_variables)


def first_set(*variables: str) -> str | None:
    return next(filter(None, (os.environ.get(name, "").strip() for name in variables)), None)


def require_extra(module: str, feature: str, extra: str) -> None:
    if not (find_spec(module.partition(".")[0]) and find_spec(module)):
        raise missing_extra(feature, extra)
