"""Failures that Assay expects. Their messages are written for the user; anything else is a bug."""


class AssayError(Exception):
    """The review, or its posting, could not be finished."""

    exit_code = 3


class UsageError(AssayError):
    """Bad usage, settings or input."""

    exit_code = 2


def missing_extra(feature: str, extra: str) -> UsageError:
    return UsageError(f"{feature} needs the `{extra}` extra. In a clone of Assay, run: pip install '.[{extra}]'")
