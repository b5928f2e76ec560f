"""Small helpers for tree-sitter's nodes."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


def walk(root: "Node | None") -> Iterator["Node"]:
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def tokens(root: "Node | None", words: Iterable[str]) -> Iterator["Node"]:
    """The tokens that spell one of the words, and none in a comment. Far quicker than `walk`."""
    pattern = "|".join(map(re.escape, words))
    if not root or not pattern:
        return
    for found in re.finditer(rf"(?<![\w$])(?:{pattern})(?![\w$])".encode(), root.text or b""):
        start, end = (root.start_byte + offset for offset in found.span())
        node = root.descendant_for_byte_range(start, end)
        if node and node.byte_range == (start, end) and not node.type.startswith("string"):
            yield node


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: "Node", name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1
