"""Who reviews which files, and why."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from assay.change.globs import is_documentation, is_test, matcher
from assay.change.model import FileChange
from assay.errors import UsageError
from assay.reviewers.personas import Persona
from assay.settings.presets import Preset
from assay.settings.schema import Settings


class Role(NamedTuple):
    persona: Persona
    files: tuple[FileChange, ...]
    """Empty for a reviewer that is skipped."""
    reason: str


def cast(
    files: Sequence[FileChange], personas: Mapping[str, Persona], preset: Preset, settings: Settings
) -> list[Role]:
    named = [name.lower() for name in settings.roles]
    if unknown := [name for name in named if name not in personas]:
        raise UsageError(f"There is no persona {unknown[0]!r}. Choose from: {', '.join(sorted(personas))}.")
    reason = "asked for by name" if named else "always reviews"
    roles = [Role(personas[name], tuple(files), reason) for name in dict.fromkeys(named or preset.reviewers)]
    if not named:
        triggered = filter(None, (_triggered(personas[name], files) for name in preset.specialists))
        roles += sorted(triggered, key=lambda role: -len(role.files))[: preset.max_specialists]
    return [_within_settings(role, settings) for role in roles]


def _triggered(persona: Persona, files: Sequence[FileChange]) -> Role | None:
    reasons = {file.path: reason for file in files if (reason := _trigger(persona, file))}
    if not reasons:
        return None
    more = f", and {len(reasons) - 1} more" if len(reasons) > 1 else ""
    return Role(persona, tuple(file for file in files if file.path in reasons), next(iter(reasons.values())) + more)


def _trigger(persona: Persona, file: FileChange) -> str | None:
    if persona.ignores_tests and (is_test(file.path) or is_documentation(file.path)):
        return None
    if matcher(persona.paths)(file.path):
        return file.path
    changed = "\n".join(line[:400] for line in (*file.added.values(), *file.removed.values()))
    found = next(filter(None, (re.search(pattern, changed, re.MULTILINE) for pattern in persona.content)), None)
    return f"`{found[0].strip()[:40]}` in {file.path}" if found else None


def _within_settings(role: Role, settings: Settings) -> Role:
    name = role.persona.name
    if not settings.passes.get(name, True):
        return Role(role.persona, (), "switched off in the settings")
    skipping = [rule for rule in settings.path_rules if name in rule.skip_passes]
    files = tuple(file for file in role.files if not any(rule.covers(file.path) for rule in skipping))
    return role._replace(files=files, reason=role.reason if files else "path rules leave it no files")
