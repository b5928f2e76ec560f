"""The data files and templates that ship inside Assay's packages."""

import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

_ROOT = Path(__file__).parent


def read_toml(path: str) -> dict[str, Any]:
    """`path` starts inside the `assay` package."""
    return tomllib.loads((_ROOT / path).read_text(encoding="utf-8"))


def read_patterns(path: str) -> dict[str, str]:
    """A regular expression for each list of alternatives in a TOML file."""
    return {name: "|".join(alternatives) for name, alternatives in read_toml(path).items()}


def template_environment(folder: str | Path, **options: Any) -> "Environment":
    """An unknown name in a template is an error, and a line that holds only a tag prints nothing."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined  # Many runs need no template.

    loader = FileSystemLoader(_ROOT / folder)
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, **options)
