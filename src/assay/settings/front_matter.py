"""YAML front matter, as people type it."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import yaml

from assay.errors import UsageError

MAX_CHARACTERS = 100_000
_MAX_DEPTH = 20
_FENCE = re.compile(r"(-{3,}|\.{3})\s*")
_FLOW_LIST = re.compile(r"^([^#:]*:\s*\[|\s*\[|\s+(?=\S.*[,\]]\s*$))(.*)")
# To YAML, a bare `*.lock` is an alias and `!keep.lock` a tag.
_BARE_GLOB = re.compile(r"^(\s*-\s+|[^#:]*:\s+)([*!].*?)(\s+#.*|\s*)$")
_FLOW_ITEM = re.compile(r"""\s*(?:"[^"]*"|'[^']*'|#.*|([*!][^,\]\s]*)|[^,]+)""")
_NO_VALUE = {"", "~", "null", "Null", "NULL"}


class Entry(NamedTuple):
    key: str
    """In snake case, however it was written."""
    value: Any
    """Text, or lists and tables of text."""
    line: int


def read_front_matter(text: str, origin: str, known: Collection[str]) -> Iterator[Entry]:
    """Keys with no value are left out. `known` keys in a file with no front matter are refused, not ignored."""
    source = "\n".join(map(_with_globs_quoted, _front_lines(text, origin, known)))
    try:
        _refuse_unbounded(source, origin)
        root = yaml.compose(source, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if error.context_mark and "block" not in (error.context or "") else error.problem_mark
        raise UsageError(f"{origin}, line {mark.line + 1 if mark else 1}: {error.problem}.") from None
    except yaml.reader.ReaderError as error:
        line = source.count("\n", 0, error.position) + 1
        raise UsageError(f"{origin}, line {line}: {error.reason}.") from None
    if root is None:
        return
    if not isinstance(root, yaml.MappingNode):
        raise UsageError(f"{origin}, line {root.start_mark.line + 1}: expected `key: value`.")
    seen: dict[str, Any] = {}
    for name, node in root.value:
        entry = Entry(_key(str(name.value)), _value(node), name.start_mark.line + 1)
        if seen.setdefault(entry.key, entry.value) != entry.value:
            raise UsageError(f"{origin}, line {entry.line}: `{entry.key}` is set twice. Keep one.")
        if not (isinstance(entry.value, str) and entry.value in _NO_VALUE):
            yield entry


def _front_lines(text: str, origin: str, known: Collection[str]) -> list[str]:
    """What lies between the fences, each line at its own number."""
    lines = [line.rstrip() for line in text.split("\n")]
    start = next((index for index, line in enumerate(lines) if line), 0)
    if not _FENCE.fullmatch(lines[start].strip()):
        for number, line in enumerate(lines, 1):
            if ":" in line and _key(line.partition(":")[0]) in known:
                raise UsageError(
                    f"{origin}, line {number}: settings go between two `---` lines at the top of the file."
                )
        return []
    end = next((index for index in range(start + 1, len(lines)) if _FENCE.fullmatch(lines[index].strip())), None)
    if end is None:
        raise UsageError(f"{origin}, line {start + 1}: this `---` is never closed. Add another after the settings.")
    if sum(map(len, lines[:end])) > MAX_CHARACTERS or any(len(line) > 2_000 for line in lines[:end]):
        raise UsageError(f"{origin}: settings are limited to {MAX_CHARACTERS:,} characters, and 2,000 a line.")
    return [""] * (start + 1) + [re.sub("[\t\xa0]", "  ", line) for line in lines[start + 1 : end]]


def _with_globs_quoted(line: str) -> str:
    if bare := _BARE_GLOB.match(line):
        return f"{bare[1]}{json.dumps(bare[2], ensure_ascii=False)}"
    if flow := _FLOW_LIST.match(line):
        return flow[1] + _FLOW_ITEM.sub(lambda item: f" {json.dumps(item[1])}" if item[1] else item[0], flow[2])
    return line


def _refuse_unbounded(source: str, origin: str) -> None:
    """Aliases and deep nesting let a short file stand for an endless one."""
    depth = 0
    for event in yaml.parse(source, yaml.BaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent) or depth > _MAX_DEPTH:
            problem = "this is nested too deeply" if depth > _MAX_DEPTH else "put quotes around a value with `*`"
            raise UsageError(f"{origin}, line {event.start_mark.line + 1 if event.start_mark else 1}: {problem}.")


def _key(written: str) -> str:
    return re.sub(r"[\s-]+|(?<=[a-z])(?=[A-Z])", "_", written.strip()).lower()


def _value(node: yaml.Node) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [value for item in node.value if (value := _value(item)) != ""]
    if isinstance(node, yaml.MappingNode):
        return {str(name.value): _value(item) for name, item in node.value}
    return node.value.strip()
