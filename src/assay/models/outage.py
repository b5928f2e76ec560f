"""Telling a model that can answer nothing from a task that went wrong."""

import re

from assay.models.exchange import ModelFailure, TooLarge, TransientFailure

RETIRED = r"retired|deprecated|decommissioned|end.of.life|no longer (available|supported)"
UNKNOWN_MODEL = (
    r"HTTP 404|model.{0,80}(not found|not exist)|(unknown|invalid|not a valid) model|model identifier is invalid"
)
_NO_ACCESS = r"(HTTP|error:|status) 4(0[1-3]|10)\b|api.key|credentials|certificate|unauthorized|not logged in|/login"
_NO_MONEY = r"credit|quota|billing|(usage|spend|your|hour|weekly|session) limit"
_REFUSES_ALL = re.compile("|".join([RETIRED, UNKNOWN_MODEL, _NO_ACCESS, _NO_MONEY]), re.IGNORECASE)
_REFUSES_CONTENT = re.compile(r"flagged|moderation|content.(filter|management)|(content|usage).polic", re.IGNORECASE)


def is_outage(failure: ModelFailure) -> bool:
    """`failure` is one that was given up on. Providers and agent programs share no codes, so its words decide."""
    if isinstance(failure, TransientFailure):
        return True
    said = str(failure)
    return not isinstance(failure, TooLarge) and bool(_REFUSES_ALL.search(said)) and not _REFUSES_CONTENT.search(said)
