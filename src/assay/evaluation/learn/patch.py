"""Writing lessons into a settings file, as a patch that keeps the file's comments and layout."""

import difflib
import io
from collections.abc import MutableMapping, Sequence
from typing import Any

import tomlkit

from assay.evaluation.learn.lessons import Lesson, citation


def with_lessons(text: str, lessons: Sequence[Lesson]) -> str:
    document = tomlkit.parse(text)
    scoped: dict[str, list[Lesson]] = {}
    for lesson in lessons:
        if lesson.kind == "suppression":
            reason = " ".join(f"{citation(each)}{': ' + each.words if each.words else '.'}" for each in lesson.sources)
            _append(document, "suppressions", {"id": lesson.text, "paths": list(lesson.patterns), "reason": reason})
        elif not lesson.patterns:
            key = _as_written(document, "conventions")
            if isinstance(document.setdefault(key, tomlkit.array()), str):
                document[key] = [document[key]]
            _add_convention(document[key], lesson)
        else:
            for pattern in lesson.patterns:
                scoped.setdefault(pattern, []).append(lesson)
    for pattern, own in scoped.items():
        conventions = tomlkit.array()
        for lesson in own:
            _add_convention(conventions, lesson)
        _append(document, "path_rules", {"pattern": pattern, "conventions": conventions})
    return tomlkit.dumps(document)


def as_patch(name: str, before: str | None, after: str) -> str:
    """Make a patch for `git apply`. `before` is the file as saved, with any BOM and CRLF, or None if it is new."""
    if before and "\r\n" in before:
        after = after.replace("\n", "\r\n")
    if before and before.startswith("\ufeff"):
        after = f"\ufeff{after}"
    old, new = (io.StringIO(text, newline="\n").readlines() for text in (before or "", after))
    rows = difflib.unified_diff(old, new, "/dev/null" if before is None else f"a/{name}", f"b/{name}")
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)


def _add_convention(conventions: Any, lesson: Lesson) -> None:
    conventions.multiline(True)
    conventions.add_line(lesson.text, comment="; ".join(dict.fromkeys(map(citation, lesson.sources))))


def _append(document: MutableMapping[str, Any], name: str, entry: dict[str, Any]) -> None:
    document.setdefault(_as_written(document, name), tomlkit.aot()).append(entry)


def _as_written(document: MutableMapping[str, Any], name: str) -> str:
    return next((key for key in document if key.lower().replace("-", "_") == name), name)
