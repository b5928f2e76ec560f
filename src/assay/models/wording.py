"""What an error's words mean, where its status does not say. Providers and agent programs share no codes."""

import re

OVERFLOW = re.compile(
    r"(maximum|available) context|context.(length|size|window|limit)|(prompt|input) is too long"
    r"|input token count.{0,40}exceeds|too many (input )?tokens",
    re.IGNORECASE,
)
FLAGGED = re.compile(r"flagged|moderation|content.(filter|management)|(content|usage).polic", re.IGNORECASE)
RETIRED = r"retired|deprecated|decommissioned|end.of.life|no longer (available|supported)"
UNKNOWN_MODEL = (
    r"HTTP 404|model.{0,80}(not found|not exist)|(unknown|invalid|not a valid) model|model identifier is invalid"
)
NEEDS_PROFILE = r"on-demand throughput"
_NO_ACCESS = (
    r"(HTTP|error:|status) 4(0[1-3]|10)\b|api.key|credentials|certificate|unauthorized|not logged in|/login"
    r"|location is not supported"
)
_NO_MONEY = r"credit|quota|billing|(usage|spend|your|hour|weekly|session) limit"
_ABOUT_THE_MODEL = re.compile("|".join([RETIRED, UNKNOWN_MODEL, NEEDS_PROFILE, _NO_ACCESS, _NO_MONEY]), re.IGNORECASE)


def refuses_every_task(said: str) -> bool:
    """Whether the fault lies with the model or the account, and not with what was asked."""
    return bool(_ABOUT_THE_MODEL.search(said)) and not FLAGGED.search(said)
