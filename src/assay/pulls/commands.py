"""Reading a comment: whether it addresses Assay, and which command it gives."""

import re
from collections.abc import Collection
from typing import NamedTuple

NAMES = ("review", "ask", "describe", "dismiss", "pause", "resume", "help")
MOST_TURNS = 50
_LONGEST_FOCUS = 500

_FENCE = re.compile(r"[ \t]*(`{3,}(?!.*`)|~{3,})")
_COMMAND = re.compile(
    rf" {{0,3}}(?:@(?P<to>[\w.-]+?)(?:\[bot\])?[,:]?[ \t]+)?(?P<slash>/)?(?P<name>{'|'.join(NAMES)})(?::?\s+|$)",
    re.IGNORECASE,
)
_MENTION = re.compile(r"(?<![\w/@])@(\w[\w-]*(?:\.\w[\w-]*)*)(?![\w/-])")
_OPTION = re.compile(r"""(?<!\S)(?:--|—)(?P<name>[a-z][\w-]*)=?(?P<value>\s*["“][^"”]*["”]|.*?(?=\s--[a-z]|$))""")
"""Phones turn two hyphens into a dash, and straight quotes into curly ones."""


class Command(NamedTuple):
    name: str
    argument: str
    """The rest of its line, and the lines below."""
    addressee: str | None
    """Who was mentioned just before it, in lower case."""


class ReviewOptions(NamedTuple):
    focus: str = ""
    max_turns: int | None = None


def own_words(body: str) -> str:
    """The comment with what it quotes, shows as code or hides left blank. Lines keep their numbers."""
    lines, closing = [], ""
    for line in body.removeprefix("\ufeff").splitlines():
        if closing:
            is_closed = closing in line if closing == "-->" else line.strip().startswith(closing)
            closing, line = "" if is_closed else closing, ""
        elif fence := _FENCE.match(line):
            closing, line = fence[1], ""
        elif line.lstrip().startswith("<!--"):
            closing, line = "" if "-->" in line else "-->", ""
        lines.append("" if line.lstrip().startswith(">") else line)
    return "\n".join(lines)


def find_command(body: str) -> Command | None:
    """The first command that starts a line. After a mention, a bare name that fills the line is one too."""
    for number, line in enumerate(own_words(body).split("\n")):
        found = _COMMAND.match(line)
        if found and (found["slash"] or (found["to"] and not line[found.end() :].strip())):
            argument = "\n".join([line[found.end() :], *body.splitlines()[number + 1 :]]).rstrip()
            return Command(found["name"].lower(), argument, found["to"] and found["to"].lower())
    return None


def mentions(body: str) -> list[str]:
    """Who is mentioned, in order and in lower case."""
    return [name.lower() for name in _MENTION.findall(re.sub(r"`[^`\n]*`", "", own_words(body)))]


def turns_to_another(body: str, our_names: Collection[str]) -> bool:
    """Whether it opens by addressing someone else, as in "@dana, what do you think?"."""
    named = mentions(body)
    return own_words(body).lstrip().startswith("@") and bool(named) and not any(name in our_names for name in named)


def split_id(argument: str) -> tuple[str, str]:
    """The first word of a `/dismiss`, spelled as a finding's id would be, and the rest."""
    first, *rest = argument.split(maxsplit=1) or [""]
    return first.strip("`:,").lower(), "".join(rest)


def review_options(argument: str) -> ReviewOptions:
    """Words that belong to no option are ignored. Raises `ValueError` with the option that cannot be used."""
    options = ReviewOptions()
    for found in _OPTION.finditer(argument.partition("\n")[0]):
        name, value = found["name"], found["value"].strip().strip("\"“”'")
        if name == "focus" and 0 < len(value) <= _LONGEST_FOCUS:
            options = options._replace(focus=value)
        elif (
            name == "max-turns" and (turns := re.match(r"[0-9]{1,3}(?!\S)", value)) and 0 < int(turns[0]) <= MOST_TURNS
        ):
            options = options._replace(max_turns=int(turns[0]))
        else:
            raise ValueError(f"--{name}")
    return options
