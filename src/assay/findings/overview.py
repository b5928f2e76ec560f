"""An account of a whole change for a person who is about to read it. It holds no findings."""

from assay.findings.record import Record


class Passage(Record):
    paths: tuple[str, ...]
    """Changed files."""
    text: str


class Overview(Record):
    purpose: str = ""
    walkthrough: tuple[Passage, ...] = ()
    """In reading order."""
    look_at: tuple[Passage, ...] = ()
    """Where a person's attention is worth most."""
    diff_digest: str = ""
    """Of the changed lines, which a rebase leaves as they are."""

    @property
    def is_empty(self) -> bool:
        return not (self.purpose or self.walkthrough or self.look_at)
