"""The `[conversation]` section."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from assay.findings.record import Record


def _without_at_sign(value: object) -> object:
    return value.strip().removeprefix("@") if isinstance(value, str) else value


class ConversationSettings(Record):
    enabled: bool = Field(True, description="Answer replies and commands on pull requests.")
    # A pattern with a counted `\w` would take pydantic 6 MB to compile, at every start.
    mention: Annotated[str, BeforeValidator(_without_at_sign)] = Field(
        "assay",
        pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]*$",
        description="The name that addresses Assay, besides its account's.",
    )
    require_mention: bool = Field(
        False, description="Outside Assay's own threads, take a command only after a mention, as in `@assay /review`."
    )
    max_thread_replies: int = Field(5, ge=1, description="Answers in one thread.")
    max_hourly_replies: int = Field(20, ge=1, description="Replies on one pull request in an hour.")
