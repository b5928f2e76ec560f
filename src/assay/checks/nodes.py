"""Small helpers for tree-sitter's nodes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node


def walk(root: "Node | None") -> Iterator["Node"]:
    pending = [root] if root else []
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: "Node", name: str) -> str:
    return text_of(node.child_by_field_name(name))


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1
