"""What a caller asks for. The command line, the Action, the service, MCP and the library all fill in this type."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from assay.forge.references import Reference
from assay.settings.load import Overrides


@dataclass(frozen=True)
class Request:
    target: str | Reference | None = None
    """A commit, a range or a pull request. None means the current branch."""
    folder: Path | None = Path()
    """The user's clone. None where there is none to use."""
    overrides: Overrides = field(default_factory=Overrides)
    base_branch: str | None = None
    staged: bool = False
    paths: tuple[str, ...] = ()
    """Gitignore patterns. With any, only the files that they match are reviewed, which never counts as the whole."""
    needs_pull: bool = False
    """Whether the target must be a pull request. With no target it is then the current branch's."""
    posting: bool = False
    """Without it, the forge is opened read-only."""
    fresh: bool = False
    whole_change: bool = False
    """Whether to read everything, even what an earlier review has read."""
    after_fixes: bool = False
    """Whether Assay has just edited the files. If so, a change that has become empty was fixed, and not stashed."""
    quick: bool = False
    all_bot_reviews: bool = False
    references: tuple[str, ...] = ()
    """Paths of documents to review against. One entry may hold several, separated by commas."""
    conversation: str | None = None
    """Text, or the path of a file that holds it."""
    focus: str = ""
    """A subject that one more reviewer looks at closely."""
    pr_doc: Path | None = None
    author: str | None = None
    ticket: str | None = None
    sarif: tuple[Path, ...] = ()
    source: Literal["preferred", "required", "off"] = "preferred"
    """Whether a pull request is fetched with git. Where that fails, `preferred` reviews the forge's diff alone."""
    clones: Path | None = None
    """Where to keep clones, if not in the data folder."""
    notes: tuple[str, ...] = ()
