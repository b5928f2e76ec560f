"""The request, work tree, files and pull request that every phase of a round needs."""

from dataclasses import dataclass
from pathlib import Path

from assay.change.git import Git
from assay.forge.protocol import Forge, PullDetails
from assay.mentor.files import plain_file, read_if_any, save
from assay.pulls.discussion import Discussion
from assay.rounds.artifacts import Artifacts, now
from assay.rounds.document import Document
from assay.rounds.record import Decision, Meta, Status, next_status
from assay.rounds.request import RoundRequest
from assay.settings.schema import Settings


@dataclass(frozen=True)
class RoundContext:
    work: Git
    remote: str
    document_name: str
    artifacts: Artifacts
    forge: Forge
    details: PullDetails
    discussion: Discussion
    settings: Settings
    request: RoundRequest

    @property
    def number(self) -> int:
        return self.artifacts.round_number

    @property
    def document_path(self) -> Path:
        return plain_file(self.work.folder, self.document_name)

    def document(self) -> Document:
        """Read the document anew each time, since a person may be editing it."""
        return Document(self.document_path, read_if_any(self.document_path))

    def meta(self) -> Meta:
        return self.document().meta(self.number)

    def decisions(self) -> list[Decision]:
        document = self.document()
        return document.decisions(document.meta(self.number))

    def advance_status(self, wanted: Status) -> None:
        document = self.document()
        meta = document.meta(self.number)
        if (status := next_status(meta.status, wanted)) != meta.status:
            save(document.path, document.with_meta(meta.but(status=status, updated_at=now())))
