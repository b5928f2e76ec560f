"""Where a failed run says what went wrong. Most tools print that well before their last lines."""

import re

_START = re.compile(
    r"^(?:E   "  # pytest
    r"|[ \t]*(?:Exception in thread .* )?[\w.$]*(?:Error|Exception|Failure)(?: \[\w+\])?(?::|$)"
    r"|[ \t]+error: "  # node:test
    r"|[ \t]+● (?!Console)"  # Jest
    r"|[ \t]+\S+\.go:\d+: |panic: "  # Go
    r"|thread .* (?:panicked at |has overflowed)"  # Rust
    r"|error(?:\[\w+\])?: |\[ERROR\] \S+\.java:)",  # Compilers
    re.MULTILINE,
)


def error_offset(output: str) -> int | None:
    """The start of the line on which the error's message begins."""
    # Python prints the causes of an exception first, and Vitest whatever the code logged.
    after = max(output.rfind("\nTraceback (most recent call last):"), output.find("\n FAIL  "), 0)
    found = _START.search(output, after) or _START.search(output)
    return found.start() if found else None
