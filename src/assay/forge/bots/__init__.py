"""The formats of review bots that put findings outside their threads."""

from assay.findings.audit import ReviewBot
from assay.forge.protocol import Account

_BOTS_BY_LOGIN: dict[str, ReviewBot] = {
    "coderabbitai": "coderabbit",
    "copilot-pull-request-reviewer": "copilot",
    "copilot": "copilot",
}


def review_bot_of(account: Account) -> ReviewBot | None:
    """The account must be a bot and have the exact login, since a person may be called `copilot-fan`."""
    return _BOTS_BY_LOGIN.get(account.login.lower().removesuffix("[bot]")) if account.is_bot else None
