"""The repository's own guidance for reviewers. It comes from the base, so a change cannot instruct its reviewer."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from assay.change.globs import matcher
from assay.change.model import Change
from assay.context.render import fenced, safe_name

MAX_GLOBS = 64
CUT = "\n[the rest was left out]"

_AGENT_FILES = ("agents.md", "claude.md")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
# Read without YAML: the common `applyTo: **/*.py` is not valid YAML.
_APPLY_TO = re.compile(r"^applyTo[ \t]*:(.*(?:\n[ \t]*-[ \t].*)*)", re.IGNORECASE | re.MULTILINE)


class _Guide(NamedTuple):
    source: str
    text: str


def read_conventions(change: Change, paths: Sequence[str], budget: int) -> str:
    """The guidance that applies to `paths`, most specific first, fenced, in at most `budget` characters."""
    names = sorted(path for path in change.base.paths() if path.lower().endswith((".md", ".yaml", ".yml")))
    guides = [*_scoped_instructions(change, names, paths), *_folder_guides(change, names, paths)]
    distinct: dict[str, _Guide] = {}
    for source, text in guides:
        if text.strip():
            distinct.setdefault(" ".join(text.split()), _Guide(source, re.sub(r"\n{3,}", "\n\n", text.strip())))
    return _fit_to_budget(list(distinct.values()), budget)


def _text(change: Change, path: str) -> str:
    return "\n".join(change.base.lines(path))


def _folder_guides(change: Change, names: Sequence[str], paths: Sequence[str]) -> Iterator[_Guide]:
    folders = {folder for path in paths for folder in PurePosixPath(path).parents} | {PurePosixPath()}
    files = [PurePosixPath(name) for name in names if name.lower().endswith(_AGENT_FILES)]
    above = [file for file in files if file.name.lower() in _AGENT_FILES and file.parent in folders]
    ordered = [str(file) for file in sorted(above, key=lambda file: -len(file.parts))]
    for name in ordered + [name for name in names if name.lower() == ".github/copilot-instructions.md"]:
        text = _text(change, name)
        if not all(word.lower().endswith(".md") for word in text.split()):  # Some only point to the other file.
            yield _Guide(name, text)


def _scoped_instructions(change: Change, names: Sequence[str], paths: Sequence[str]) -> Iterator[_Guide]:
    for name in names:
        lower = name.lower()
        if lower in (".coderabbit.yaml", ".coderabbit.yml"):
            for glob, instructions in _path_instructions(_text(change, name)):
                if _applies([glob], paths):
                    yield _Guide(f"{name}, for {glob}", instructions)
        elif lower.startswith(".github/instructions/") and lower.endswith(".instructions.md"):
            text = _text(change, name)
            header = _FRONT_MATTER.match(text)
            if header and _applies(globs := _apply_to_globs(header[1]), paths):
                yield _Guide(f"{name}, for {', '.join(globs)}", text[header.end() :])


def _apply_to_globs(front_matter: str) -> list[str]:
    scope = _APPLY_TO.search(front_matter)
    listed = re.sub(r"\s#.*|^\s*\[|\]\s*$", "", scope[1]) if scope else ""
    return [glob for glob in re.findall(r"(?:\{[^{}]*\}|[^\s,\"'{}])+", listed) if glob != "-"]


def _path_instructions(text: str) -> list[tuple[str, str]]:
    """A broken file gives nothing. It belongs to CodeRabbit, which will report the fault."""
    import yaml

    try:
        entries = list(yaml.safe_load(text)["reviews"]["path_instructions"])
    except (yaml.YAMLError, ValueError, TypeError, KeyError, RecursionError):
        return []
    pairs = [(entry.get("path"), entry.get("instructions")) for entry in entries if isinstance(entry, dict)]
    return [(glob, words) for glob, words in pairs if isinstance(glob, str) and isinstance(words, str)]


def _applies(globs: Sequence[str], paths: Sequence[str]) -> bool:
    try:
        matches = matcher(pattern.removeprefix("./") for glob in globs for pattern in _expand_braces(glob))
    except (ValueError, re.error):
        return False
    return any(map(matches, paths))


def _expand_braces(glob: str) -> list[str]:
    """`*.{ts,js}` as two patterns, since gitignore patterns have no braces."""
    globs = [glob]
    for _ in range(glob.count("{")):
        parts = (re.split(r"\{([^{}]*)\}", pattern, maxsplit=1) for pattern in globs[:MAX_GLOBS])
        globs = [
            split[0] + choice.strip() + "".join(split[2:])
            for split in parts
            for choice in "".join(split[1:2]).split(",")
        ]
    return globs


def _fit_to_budget(guides: Sequence[_Guide], budget: int) -> str:
    """Short guides stay whole, and long ones share what is left equally."""
    guides = guides[: max(1, budget // 200)]
    blocks: dict[_Guide, str] = {}
    for done, guide in enumerate(sorted(guides, key=lambda guide: len(guide.text))):
        block = _block(guide, budget // (len(guides) - done) - 2)
        if block:
            blocks[guide] = block
            budget -= len(block) + 2
    return "\n\n".join(blocks[guide] for guide in guides if guide in blocks)


def _block(guide: _Guide, room: int) -> str:
    heading = f"From {safe_name(guide.source)}:\n"
    whole = heading + fenced(guide.text)
    if len(whole) <= room:
        return whole
    kept = guide.text[: max(0, len(guide.text) - (len(whole) - room) - len(CUT))]
    whole_lines = kept.rpartition("\n")[0]
    kept = whole_lines if len(whole_lines) > len(kept) // 2 else kept
    return heading + fenced(kept.rstrip() + CUT) if kept else ""
