"""What is known of a model, and what is assumed otherwise. Nothing here calls a server."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from assay.models.provider_specs import PROVIDERS
from assay.models.routes import Route, parse_route
from assay.settings.schema import Settings

if TYPE_CHECKING:
    from genai_prices.types import AbstractUsage, ModelInfo, Provider

_USUAL_WINDOW = 128_000
_LARGEST_WINDOW = 200_000
"""Providers charge more for each token of a longer prompt, or keep larger windows for some accounts."""
_ASSUMED_DOLLARS_IN, _ASSUMED_DOLLARS_OUT = 15, 75
"""For a million tokens. Few models cost more."""


def assumed_price(input_tokens: int, output_tokens: int) -> float:
    return (input_tokens * _ASSUMED_DOLLARS_IN + output_tokens * _ASSUMED_DOLLARS_OUT) / 1_000_000


def is_self_hosted(route: Route, address: str) -> bool:
    """Whether the model runs on the user's own machines. Anthropic's and Google's never do, whatever the address."""
    return PROVIDERS[route.kind].is_self_hosted(address)


def is_free(route: Route, address: str, settings: Settings) -> bool:
    """For a model with no listed price. A private address may be a gateway to a paid one, so a stated limit holds."""
    has_stated_limit = "max_cost" in settings.model_fields_set and route.kind != "ollama"
    return is_self_hosted(route, address) and not has_stated_limit


def context_window(settings: Settings) -> int:
    """The tokens that one conversation may fill."""
    if settings.context_window:
        return settings.context_window
    return min(known_window(parse_route(settings.model)) or _USUAL_WINDOW, _LARGEST_WINDOW)


def known_window(route: Route) -> int | None:
    return next(filter(None, (model.context_window for _, model in _listings(route))), None)


def known_price(route: Route, usage: "AbstractUsage") -> float | None:
    for provider, model in _listings(route):
        with suppress(ValueError):
            return float(model.calc_price(usage, provider).total_price)
    return None


def _listings(route: Route) -> Iterator[tuple["Provider", "ModelInfo"]]:
    for provider, name in PROVIDERS[route.kind].listings(route.name) if route.kind in PROVIDERS else ():
        from genai_prices.data_snapshot import get_snapshot  # Slow to import.

        with suppress(LookupError):
            yield get_snapshot().find_provider_model(name, None, provider, None)
