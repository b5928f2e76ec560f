"""The formats of review bots that put findings outside their threads."""

from assay.findings.audit import Provider
from assay.forge.protocol import Account

_PROVIDERS: dict[str, Provider] = {
    "coderabbitai": "coderabbit",
    "copilot-pull-request-reviewer": "copilot",
    "copilot": "copilot",
}


def provider_of(account: Account) -> Provider | None:
    """By account type, then by exact login: a person may be called `copilot-fan`."""
    return _PROVIDERS.get(account.login.lower().removesuffix("[bot]")) if account.is_bot else None
