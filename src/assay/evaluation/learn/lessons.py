"""From explained dismissals to the rules that they suggest, and the paths that those are for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from assay.change.globs import matcher
from assay.evaluation.learn.explanations import Explained
from assay.findings.merge import similar_titles
from assay.report.plain import one_line
from assay.settings.schema import Settings


class Lesson(NamedTuple):
    kind: Literal["convention", "suppression"]
    text: str
    """The convention, or the id of the rule to suppress."""
    patterns: tuple[str, ...]
    """Empty for the whole repository."""
    sources: tuple[Explained, ...]

    @property
    def paths(self) -> list[str]:
        return _paths(self.sources)


def citation(source: Explained) -> str:
    """Stands beside the rule in the settings. Its end is also how a later run knows that this one was taken."""
    by = f" by {source.by}" if source.by else ""
    return one_line(f"Dismissed{by} in {source.link} {_mention(source)}")


def find_lessons(explained: Sequence[Explained], text: str, settings: Settings, min_count: int) -> list[Lesson]:
    """For each point that was dismissed at least `min_count` times, what the settings file `text` lacks.

    A check words a finding the same way each time, so a suppression fits. A model does not, so it is told a convention.
    """
    groups = [group for group in _group_by_point(explained) if len(group) >= min_count]
    known = [*settings.conventions, *(each for rule in settings.path_rules for each in rule.conventions)]
    lessons: list[Lesson] = []
    for group in groups:
        if group[0].finding.evidence == "checked" and (rule := group[0].finding.rule):
            patterns = tuple(map(_pattern, _paths(group)))
            covering = (each.paths for each in settings.suppressions if each.id == rule)
            if not any(not paths or all(map(matcher(paths), _paths(group))) for paths in covering):
                lessons.append(Lesson("suppression", rule, patterns, tuple(group)))
        elif any(each.words for each in group):
            new = (each for each in _in_own_words(group) if each.text not in known)
            lessons += [lesson for lesson in new if not any(_mention(each) in text for each in lesson.sources)]
        elif not any(_mention(each) in text or one_line(each.finding.title) in "\n".join(known) for each in group):
            place = f" in {', '.join(paths)}" if (paths := _paths(group)) else ""
            accepted = one_line(f"Accepted{place}, so do not report it: {group[0].finding.title}")
            lessons.append(Lesson("convention", accepted, (), tuple(group)))
    return lessons


def possible_scopes(paths: Sequence[str]) -> list[tuple[str, ...]]:
    """The files, each folder that holds them all, and the whole repository. The narrowest comes first."""
    files = [tuple(map(_pattern, paths))] if paths else []
    return [*files, *((f"{_pattern(folder)}/",) for folder in _shared_folders(paths)), ()]


def _in_own_words(group: Sequence[Explained]) -> Iterator[Lesson]:
    by_words = defaultdict(list)
    for each in (each for each in group if each.words):
        by_words[each.words.lower()].append(each)
    for same in by_words.values():
        text = f'On "{one_line(same[0].finding.title)}", the team said: {same[0].words}'
        yield Lesson("convention", text, _scope(_paths(same), same[0].words), tuple(same))


def _scope(paths: Sequence[str], words: str) -> tuple[str, ...]:
    """A folder that the words name, such as `scripts/`, or the one that several files lie in. Otherwise the files."""
    folders = _shared_folders(paths)
    named = [folder for folder in folders if re.search(rf"(?<![\w/-])/?{re.escape(folder)}/(?![\w.-]*\w)", words)]
    are_siblings = len(paths) > 1 and len({PurePosixPath(path).parent for path in paths}) == 1
    if wider := named or (folders if are_siblings else []):
        return (f"{_pattern(wider[0])}/",)
    return tuple(map(_pattern, paths))


def _shared_folders(paths: Sequence[str]) -> list[str]:
    parents = [PurePosixPath(path).parents[:-1] for path in paths]
    return [str(folder) for folder in parents[0] if all(folder in each for each in parents)] if paths else []


def _paths(sources: Iterable[Explained]) -> list[str]:
    return sorted({each.finding.path for each in sources if each.finding.path})


def _pattern(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[\]]| $", r"\\\g<0>", path)


def _mention(source: Explained) -> str:
    return f"(finding {source.finding.id})"


def _group_by_point(explained: Sequence[Explained]) -> Iterator[list[Explained]]:
    by_rule = defaultdict(list)
    by_title: list[list[Explained]] = []
    for each in explained:
        if each.finding.evidence == "checked" and each.finding.rule:
            by_rule[each.finding.rule].append(each)
        elif group := next((g for g in by_title if similar_titles(g[0].finding.title, each.finding.title)), None):
            group.append(each)
        else:
            by_title.append([each])
    yield from (*by_rule.values(), *by_title)
