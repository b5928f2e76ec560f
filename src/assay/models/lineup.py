"""The models that the operator has chosen, each with the settings that hold for it. Nothing here calls a server."""

import re
from urllib.parse import quote

from assay.errors import UsageError
from assay.models.catalogue import known_window
from assay.models.routes import AGENT_PROGRAMS, parse_route, server_address, usable_route
from assay.settings.schema import Settings

FURTHER_MODELS = ("small_model", "fallback_model")
_DEPLOYMENT = re.compile(r"(?<=/openai/deployments/)[^/?]+")
"""Azure goes by this part of an address, and ignores the name in a request."""


def further_model(settings: Settings, key: str, *, machine_identity: bool = True) -> Settings | None:
    """The settings under which the model that `key` names runs alone. None if it has no part to play.

    Raises `UsageError` if it cannot work, so that this shows before the outage that it is meant for.
    """
    first = parse_route(settings.model)
    if first.kind in ("none", "agent"):  # These two promise that Assay calls no model.
        return None
    try:
        route = parse_route(getattr(settings, key).strip() or "none")
        if route.kind == "none" or route == first:
            return None
        if route.kind == "agent":
            raise UsageError("The hand-off can only be the `model`. Choose a provider or an agent program.")
        if settings.base_url and first.kind in AGENT_PROGRAMS and route.kind not in AGENT_PROGRAMS:
            raise UsageError(
                f"`base_url` is only for the provider of `model`, and `{first}` has none. "
                "Unset it, and give any address in the provider's own variable, such as OPENAI_BASE_URL."
            )
        own = alone(settings).but(model=str(route), effort=None if key == "small_model" else settings.effort)
        if route.kind != first.kind:  # A provider's key must never reach another provider's address.
            own = own.but(base_url=None, context_window=None)
        elif own.context_window:
            own = own.but(context_window=min(own.context_window, known_window(route) or own.context_window))
        if (address := server_address(own)) and _DEPLOYMENT.search(address):
            own = own.but(base_url=_DEPLOYMENT.sub(quote(route.name, safe=""), address))
        usable_route(own, machine_identity=machine_identity)
    except UsageError as error:
        raise UsageError(f"`{key}` (--{key.replace('_', '-')}): {error}") from None
    return own


def addresses(settings: Settings) -> list[str | None]:
    """Where each of the models is reached. The environment has a say in that, besides the settings."""
    further = (further_model(settings, key) for key in FURTHER_MODELS)
    return [server_address(each) for each in (settings, *further) if each]


def alone(settings: Settings) -> Settings:
    """With no other model to answer in place of `model`."""
    return settings.but(**dict.fromkeys(FURTHER_MODELS, "none"))
