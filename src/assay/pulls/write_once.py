"""The waits around a write that must arrive only once.

A forge has no idempotency key, and a failed request may have worked. So each writer waits, and then looks at the
pull request again before it tries once more.
"""

from datetime import UTC, datetime

from assay.forge import http
from assay.forge.protocol import ForgeError
from assay.store.database import Database
from assay.store.postings import load_posting

IN_FLIGHT_SECONDS = 10
"""How long GitHub may go on with a request whose sender has gone."""
SECONDS_TO_APPEAR = 2


def wait_for_unfinished(database: Database, name: str) -> None:
    """A process that was killed while sending may still have its text arrive."""
    posting = load_posting(database, name)
    if posting and posting.forge_id is None:
        elapsed = (datetime.now(UTC) - posting.sent_at).total_seconds()
        http.pause(min(max(IN_FLIGHT_SECONDS - elapsed, 0), IN_FLIGHT_SECONDS))


def is_long_limit(error: ForgeError) -> bool:
    """Whether it is a rate limit that lasts too long to wait out."""
    return (error.retry_after or 0) > http.LONGEST_WAIT_SECONDS


def wait_or_raise(error: ForgeError) -> None:
    """Wait until the rate limit has lifted or, after any other failure, until a write that worked would show."""
    if is_long_limit(error):
        raise error
    http.pause(error.retry_after or SECONDS_TO_APPEAR)
