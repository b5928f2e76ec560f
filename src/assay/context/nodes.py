"""Small helpers for tree-sitter's nodes."""

import re
from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Node


def walk(root: Node | None, keep: Callable[[Node], bool] = lambda node: True) -> Iterator[Node]:
    """The nodes in source order. One that `keep` refuses is left out with everything in it."""
    pending = [root] if root else []
    while pending:
        if keep(node := pending.pop()):
            yield node
            pending += reversed(node.children)


def ancestor(node: Node, node_type: str) -> Node | None:
    outer = node.parent
    while outer and outer.type != node_type:
        outer = outer.parent
    return outer


def tokens(root: Node | None, words: Iterable[str]) -> Iterator[Node]:
    """The tokens that spell one of the words, outside comments and strings. This is far quicker than `walk`."""
    pattern = "|".join(map(re.escape, words))
    if not root or not pattern:
        return
    for found in re.finditer(rf"(?<![\w$])(?:{pattern})(?![\w$])".encode(), root.text or b""):
        start, end = (root.start_byte + offset for offset in found.span())
        node = root.descendant_for_byte_range(start, end)
        if node and node.byte_range == (start, end) and not node.type.startswith("string"):
            yield node


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1
