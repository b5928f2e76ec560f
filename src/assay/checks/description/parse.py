"""A change's description: its header, the author's own part of it, and its statements."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from assay.resources import read_patterns

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

MAX_CHARACTERS = 200_000
WORDS = read_patterns("checks/data/description.toml")
LOGIN = r"[A-Za-z0-9][\w.-]{0,38}(?:\[bot\])?"

_BOTS = r"(?:github )?(?:coderabbit\w*|copilot|sourcery|cursor|bugbot|greptile|cubic)\b"
_BOT_HEADING = re.compile(
    rf"(?:summary|comments?|review|walkthrough)\W+(?:by|from) {_BOTS}"
    rf"|^\W*{_BOTS}\W*(?:bot|summary|review|comments?)?\W*$",
    re.IGNORECASE,
)
_BOT_START = re.compile(r"\s*<!--\s*(?:this is an )?auto-generated comment", re.IGNORECASE)
_BOT_END = re.compile(r"<!--\s*end of auto-generated comment", re.IGNORECASE)
_BYLINE = re.compile(rf"(.*\S) by (?:(@)|[`<*]*)({LOGIN})[`>*]*", re.IGNORECASE | re.ASCII)
_FEATURES = re.compile(r"features?\b|acceptance|기능", re.IGNORECASE)
_ASIDE = re.compile(rf"^\W*(?:{WORDS['aside']})", re.IGNORECASE)
_NOT_A_STATEMENT = re.compile(
    r"\[ \]|(?:fix|clos|resolv|ref|see|relate|part of)\w*(?: to)?:? \S*(?:#|-|/)\d+\W*$", re.IGNORECASE
)
# A name in code marks, a path, or a component such as `PlaceCard`.
_OPENS_WITH_NAME = re.compile(
    r"[*\[]{0,3}(?:`|[\w-]{1,100}[/.][A-Za-z_]{2}|[A-Z][a-z]{1,30}[A-Z]\w{1,60}\**(?:$|:| \|))"
)
_MIN_PROSE_WORDS = 3


class ParsedDocument(NamedTuple):
    title: str
    author: str | None
    description: str
    bot_sections: list[str]


class Block(NamedTuple):
    heading: str
    is_aside: bool
    """Under a heading such as "How to test" or "Related", which is not about what changed."""
    under_features: bool
    node: SyntaxTreeNode


def read_document(text: str, *, has_byline: bool = False) -> ParsedDocument:
    """A PR document opens with `# [TICKET] Title by login`."""
    description, bot_sections = split_off_bots(text)
    first, _, rest = description.partition("\n")
    if not re.match(r"#\s", first):
        return ParsedDocument("", None, description, bot_sections)
    title = " ".join(first.strip("# ").split())[:500]
    # In "Sort by date", `date` is no author. A byline needs a ticket, an `@` or the word of the caller.
    if (byline := _BYLINE.fullmatch(title)) and (has_byline or byline[2] or re.match(r"\[|\w+-\d", title)):
        return ParsedDocument(byline[1], byline[3], rest.strip(), bot_sections)
    is_section = _FEATURES.fullmatch(title.lstrip("✨ ")) or title.lower() in ("summary", "description", "changes")
    if is_section:
        return ParsedDocument("", None, description, bot_sections)
    return ParsedDocument(title, None, rest.strip(), bot_sections)


def split_off_bots(text: str) -> tuple[str, list[str]]:
    """The author's own words, and each section that a review bot wrote."""
    lines = re.split(r"\r\n?|\n", text)
    tokens = _parser().parse("\n".join(lines))
    headings = {
        token.map[0]: (int(token.tag[1]), tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    }
    last_end = max((number for number, line in enumerate(lines) if _BOT_END.search(line)), default=-1)
    own: list[str] = []
    sections: list[list[str]] = []
    bot_level, in_markers = 0, False
    for number, line in enumerate(lines):
        level, heading = headings.get(number, (0, ""))
        if level and not in_markers:
            if _BOT_HEADING.search(heading[:200]) and (not bot_level or level <= bot_level):
                bot_level = level
                sections.append([])
            elif level <= bot_level and sections[-1][1:]:
                bot_level = 0
        if _BOT_START.match(line) and not (in_markers or bot_level):
            sections.append([])
            # Without an end marker, the section lasts until the next top heading.
            in_markers, bot_level = (True, 0) if number < last_end else (False, 1)
        (sections[-1] if bot_level or in_markers else own).append(line)
        in_markers = in_markers and not _BOT_END.search(line)
    return "\n".join(own).strip(), ["\n".join(section) for section in sections]


def blocks(description: str) -> Iterator[Block]:
    """Each top-level block, with what its headings say about it. A line such as `**Files:**` is a heading too."""
    from markdown_it.tree import SyntaxTreeNode  # Most local changes have no description.

    above: dict[int, str] = {}
    for node in SyntaxTreeNode(_parser().parse(description)).children:
        text = source_of(node)
        is_label = node.type == "paragraph" and len(text) < 60 and re.fullmatch(r"\*\*[^*`/.]+\*\*:?|[^`/\n]+:", text)
        if node.type == "heading" or is_label:
            level = 7 if is_label else int(node.tag[1])
            above = {outer: name for outer, name in above.items() if outer < level} | {level: text}
        if not is_label:
            names = list(above.values())
            yield Block(" ".join(names), any(map(_ASIDE.match, names)), any(map(_FEATURES.search, names)), node)


def source_of(node: SyntaxTreeNode) -> str:
    """The Markdown of a paragraph, heading or cell, or of a list item's first paragraph."""
    return node.content if node.type == "inline" else source_of(node.children[0]) if node.children else ""


def statements(description: str) -> list[str]:
    """What a description says about features and about single files. If it has no features, all that it says."""
    sentences = [
        (block, text) for block in blocks(description) if not block.is_aside for text in _sentences_in(block.node)
    ]
    features = [text for block, text in sentences if block.under_features]
    others = [text for block, text in sentences if not features or _is_about_a_file(block, text)]
    return list(dict.fromkeys(features + others))


def _is_about_a_file(block: Block, text: str) -> bool:
    return block.node.type == "table" or (block.node.type.endswith("_list") and bool(_OPENS_WITH_NAME.match(text)))


def _sentences_in(node: SyntaxTreeNode) -> Iterator[str]:
    for inner in node.walk():
        if inner.type == "tr" and inner.children[0].type == "td":
            cells = [_plain(cell) for cell in inner.children]
            text, min_words = " | ".join(filter(None, cells)), _MIN_PROSE_WORDS
            if not any(map(_OPENS_WITH_NAME.match, cells)):  # A table of timings, say.
                continue
        elif inner.type == "paragraph" and inner.parent and inner.parent.type != "blockquote":
            text, min_words = _plain(inner), 2 if inner.parent.type == "list_item" else _MIN_PROSE_WORDS
        else:
            continue
        words = [word for word in text.split() if not re.search(r"\w[/.]\w", word) and re.search(r"\w", word)]
        if len(words) >= min_words and not _NOT_A_STATEMENT.match(text):
            yield text


def _plain(node: SyntaxTreeNode) -> str:
    text = " ".join(re.sub(r"<!--.*?(?:-->|$)", "", source_of(node), flags=re.DOTALL).split())
    return re.sub(r"^\[[xX]\] ", "", text)


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")  # Only the blocks are needed.
