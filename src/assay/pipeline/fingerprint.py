"""What identifies a review: one fingerprint of its resolved inputs."""

from collections.abc import Iterable
from typing import NamedTuple

from assay.change.model import Change
from assay.findings.record import Record, digest
from assay.settings.schema import Settings


class Fingerprint(NamedTuple):
    code: str
    """The two trees and the model. Reviews that share it share their stored answers."""
    method: str
    """All that decides how closely code is read. A review builds only on an earlier one with the same method."""
    whole: str
    """Every input. With the same one, a run is the same review again."""

    def with_threads(self, threads: str) -> "Fingerprint":
        """A reply makes it another review, but is no reason to read the same code again."""
        return self._replace(whole=digest(self.whole, threads, length=16)) if threads else self


def fingerprint(
    change: Change, settings: Settings, *, reviewers: Iterable[Record], reading: object, other: object
) -> Fingerprint:
    """`reviewers` are the preset and personas, `reading` what else shapes their reading, and `other` the rest."""
    code = digest(change.base.id, change.head.id, settings.model, length=32)
    # Defaults are left out, so that a release that adds a field changes no fingerprint.
    briefs = [each.model_dump(mode="json", exclude_defaults=True) for each in reviewers]
    method = digest(briefs, reading, _values(settings, "operational", "keeps reading"), length=16)
    intent = change.intent
    subject = (change.base_sha, change.head_sha, intent.title, intent.description, intent.author)
    return Fingerprint(code, method, digest(code, method, subject, other, _values(settings, "operational"), length=16))


def _values(settings: Settings, *marks: str) -> object:
    """The settings, without those that carry one of these marks from `settings/effects.py`."""
    marked = {name for name, field in Settings.model_fields.items() if any(mark in field.metadata for mark in marks)}
    return settings.model_dump(mode="json", exclude=marked, exclude_defaults=True)
