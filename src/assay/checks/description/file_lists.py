"""The files that a description lists, in tables, lists and trees, as opposed to those that it only mentions."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from assay.checks.description.parse import WORDS, blocks, source_of

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_FILE_NAME = re.compile(rf".+\.(?:{WORDS['extensions']})|Dockerfile|Makefile|\.env[\w.]*|\.\w+(?:ignore|rc)", re.I)
_PATH = re.compile(r"[\w@.$+*/\[\](){},…-]{1,300}")
_NOT_A_PATH = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai)/|@|\.\./|/.*/$")
_LIBRARY = re.compile(r"(?:node|next|nuxt|vue|react|nest|express|three|chart|d3|day|moment|ember|video|pdf)\.js", re.I)
_CHANGE_WORDS = WORDS["change"]
_LEAD_IN = re.compile(rf"(?:[^\w`.*\[(/]|\*\*|\[[ x]\]|[\[(]?(?:{_CHANGE_WORDS}|[AMDR])[\])]?(?=[:*\s])){{0,12}}", re.I)
_NEXT_NAME = re.compile(r"\**\[?`([^`]+)`(?:\]\([^)]*\))?\**|\[([^\]\s]+)\]\([^)]*\)|(\S+)")
_SEPARATOR = re.compile(r"\s*(?:,|and\b|&|->|=>|→|<br\s*/?>|\n)*\s*")
_UNCHANGED = re.compile(WORDS["unchanged"], re.IGNORECASE)
_ABOUT_FILES = re.compile(r"files?\b|changes?\b|파일|변경", re.IGNORECASE)
_BRANCHES = re.compile(r"(?:[\s│├└─┣┗┃━|📦📂📁📜📄]|[`+\\]?--+|[-+*~AMDR](?=\s))*")
_PLAIN_FENCES = {"", "text", "txt", "plain", "plaintext", "tree", "diff"}

Exists = Callable[[str], bool]
"""Whether the repository has such a file or folder, which settles names that look like neither."""


class Listing(NamedTuple):
    listed: list[str]
    """The paths that are said to have changed. A folder is here only if nothing is listed beneath it."""
    mentioned: set[str]
    """Every other word that could name a file, a folder or a component."""


def read_listing(description: str, exists: Exists) -> Listing:
    reader, listed = _Reader(exists), []
    for block in blocks(description):
        paths = list(reader.listed_in(block.node, bool(_ABOUT_FILES.search(block.heading))))
        if block.is_aside:
            reader.mentioned.update(paths)
        else:
            listed += paths
    return Listing(listed, reader.mentioned)


def read_walkthrough(text: str, exists: Exists) -> Listing:
    """A review bot's summary names files in a table's first column, often after a label of its own."""
    reader = _Reader(exists)
    cells = re.findall(r"^[> ]*\|([^|\n]*)\|", text, re.MULTILINE)
    words = (
        word.strip("`,")
        for cell in cells
        for word in re.findall(r"`[^`]+`", cell) or re.sub(r"<br\s*/?>", " ", cell).split()
    )
    return Listing(list(filter(None, map(reader.as_path, words))), set())


class _Reader:
    def __init__(self, exists: Exists) -> None:
        self._exists = exists
        self.mentioned: set[str] = set()

    def listed_in(self, node: SyntaxTreeNode, about_files: bool) -> Iterator[str]:
        text = source_of(node)
        if node.type == "table":
            yield from self._table(node)
        elif node.type.endswith("_list"):
            yield from self._list(node, about_files, "")
        elif node.type in ("fence", "code_block"):
            if node.info.strip().lower() in _PLAIN_FENCES or "──" in node.content:
                yield from self._tree(node.content)
        elif "──" in text:
            yield from self._tree(text)
        elif node.type in ("paragraph", "heading"):
            lines = [self._leading(line) for line in text.split("\n")]
            only_names = [path for paths, rest in lines if not rest.strip(" .") for path in paths]
            described = [path for paths, rest in lines if re.match(r"\s*[:(—–-]", rest) for path in paths]
            is_prose = 2 * sum(bool(paths) for paths, _ in lines) <= len(lines) - text.split("\n")[0].endswith(":")
            # "Update README.md." is a sentence; "Files: README.md" is a list.
            if not is_prose and (about_files or len(only_names + described) > 1 or re.match(r"[^`/.]*:", text)):
                yield from only_names + described
            self._mention(text)

    def _table(self, table: SyntaxTreeNode) -> Iterator[str]:
        for row in (node for node in table.walk() if node.type == "tr" and node.children[0].type == "td"):
            cells = [source_of(cell) for cell in row.children]
            self.mentioned.update(cell.strip("*` <>/") for cell in cells)
            self._mention(" ".join(cells))
            if not any(_UNCHANGED.fullmatch(cell.strip("*_() ")) for cell in cells):
                named = [paths for paths, rest in map(self._leading, cells) if paths and re.match(r"\s*(\(|$)", rest)]
                folders = [paths[0] for paths in named if paths[0].endswith("/")]
                files = [paths for paths in named if not paths[0].endswith("/")]
                yield from files[0] if files else folders[:1]

    def _list(self, node: SyntaxTreeNode, about_files: bool, folder: str) -> Iterator[str]:
        leading = [self._leading(source_of(item))[0] for item in node.children]
        # Squashed commits leave lines such as "Update a.py", which are no list of files while they name just one.
        is_sure = about_files or bool(folder) or len({path for paths in leading for path in paths}) > 1
        is_file_list = 2 * sum(map(bool, leading)) > len(leading)
        for item, paths in zip(node.children, leading, strict=True):
            text = source_of(item)
            here = [path if path.startswith(folder) else folder + path for path in paths]
            inner = here[0] if here and here[0].endswith("/") else folder
            below: list[str] = []
            for child in item.children[1:]:
                is_list = child.type.endswith("_list")
                below += self._list(child, about_files, inner) if is_list else self.listed_in(child, about_files)
            if not (below and inner != folder):
                self._mention(text, but=paths if folder else [])
                opens_with_name = bool(paths) and text.lstrip("*`[").startswith(paths[0].rstrip("/"))
                is_listed = (is_file_list or about_files) if opens_with_name else (is_file_list and is_sure)
                if is_listed and not _says_unchanged(text):
                    yield from here
            yield from below

    def _tree(self, text: str) -> list[str]:
        """The files of a drawn tree. Most lines must be a name with at most a remark, or it may be code or output."""
        rows = []
        lines = [line.expandtabs(4) for line in text.split("\n") if line.strip(" │|.…\t")]
        for line in lines:
            depth = _BRANCHES.match(line).end()  # type: ignore[union-attr]
            name, _, remark = line[depth:].partition(" ")
            is_drawn = bool(re.search("─|━|--", line[:depth]))
            if _PATH.fullmatch(name) and (is_drawn or not re.match(r"\s*[\w=\"']", remark) or remark.isupper()):
                rows.append((depth, name, remark, is_drawn))
        found, above = [], list[tuple[int, str]]()
        recognised = 0
        for index, (depth, name, remark, is_drawn) in enumerate(rows):
            above = [(outer, folder) for outer, folder in above if outer < depth]
            path = posixpath.join(*(folder for _, folder in above), name)
            if index + 1 < len(rows) and rows[index + 1][0] > depth and not _FILE_NAME.fullmatch(name):
                above.append((depth, name))
                recognised += 1
            elif leaf := self.as_path(path):
                recognised += 1
                found += [] if _says_unchanged(remark) else [leaf]
            else:
                recognised += is_drawn
        return found if 4 * recognised >= 3 * len(lines) else []

    def _leading(self, text: str) -> tuple[list[str], str]:
        """The paths that a line opens with, after a word such as "Added", and the rest of the line."""
        paths: list[str] = []
        position = _LEAD_IN.match(text).end()  # type: ignore[union-attr]
        while word := _NEXT_NAME.match(text, position):
            bare = (word[3] or "").rstrip(":,;.")
            if not (path := self.as_path(word[1] or word[2] or bare.removesuffix("**").rstrip(":"), bool(word[1]))):
                break
            paths.append(path)
            position = _SEPARATOR.match(text, word.start() + len(bare) if bare else word.end()).end()  # type: ignore[union-attr]
        return paths, text[position:]

    def as_path(self, word: str, is_code: bool = False) -> str | None:
        """The path that a word names, if any. That of a folder ends with a slash."""
        word = re.sub(r"(?::|#L)\d+(?:-L?\d+)?$", "", word.replace("\\_", "_").replace("\\", "/")).removeprefix("./")
        if self._exists(word) and re.search(r"[./A-Z]", word):
            return word
        if self._exists(f"{word}/") and (is_code or "/" in word):
            return f"{word}/"
        if not _PATH.fullmatch(word) or _NOT_A_PATH.match(word) or _LIBRARY.fullmatch(word):
            return None
        is_path = _FILE_NAME.fullmatch(posixpath.basename(word)) or re.search(r"\w/\*{0,2}$|\.\{[\w.,]+\}$", word)
        return word.lstrip("/") if is_path else None

    def _mention(self, text: str, but: list[str] | None = None) -> None:
        text = re.sub(r"\bhttps?://\S+", " ", text.replace("\\_", "_"))
        quoted = re.findall(r"`([^`]+)`", text)
        # Korean attaches its particles to the name: `a.py를`.
        words = [*re.findall(r"[\w./-]+", text), *re.findall(r"[\w./-]+", text, re.ASCII)]
        named = (word.rstrip(".") for word in words if re.search(r"[./]\w|file$", word))
        self.mentioned.update({word.removeprefix("./") for word in (*quoted, *named)} - set(but or ()))


def _says_unchanged(text: str) -> bool:
    """Whether the text calls the file itself unchanged, as "(unchanged)" does, and not only its behaviour."""
    return any(map(_UNCHANGED.fullmatch, re.split(r"\s*(?:[:()#←—–`.]| - |\bis\b)\s*", text.strip()[:300])))
