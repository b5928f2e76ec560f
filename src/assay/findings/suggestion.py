"""Turning a model's suggestion into a replacement for whole lines."""

import re

from assay.findings.finding import Finding
from assay.findings.quotes import Occurrence, find_quote

NOT_CHECKED = "It could not be checked:"
"""Starts a rejection that another try may lift."""
_FENCED = re.compile(r"\s*(`{3,})[\w+-]*\r?\n(.*?)\s*\1\s*", re.DOTALL)
_WORD_OR_OPERATOR = r"\w+|[-+*/%<>=!&|?]+"
_TOKEN = rf"{_WORD_OR_OPERATOR}|\S"
_LINE_COMMENT = re.compile(r"\s(?:#|//|--)\s.*\Z")


def whole_line_suggestion(claimed: Finding, lines: str, found: Occurrence) -> str | None:
    """The text to put in place of `lines`, where the model's quote was found.

    A model that quotes part of a line rewrites either that part or the whole line. None if it is unclear which.
    """
    if claimed.suggestion is None or found.elided:  # It would delete the lines that the dots stand for.
        return None
    if found.whole_lines:
        return claimed.suggestion
    new = unfenced(claimed.suggestion, lines).rstrip().lstrip("\r\n")
    # With one character to a "line", the places come back as offsets.
    spans = [(place.start, place.end + 1) for place in find_quote(claimed.quote, dict(enumerate(lines)))]
    splits = [(lines[:start], lines[start:end], lines[end:]) for start, end in spans]
    if any(_rewrites_whole_lines(new, *split) for split in splits):
        return new
    splits = [split for split in splits if not _cuts_a_word(*split)]
    if len(splits) != 1 or not _rewrites_only_the_quote(new, *splits[0]):
        return None
    before, _, after = splits[0]
    return (before + new.lstrip() if before.strip() else new) + after


def unfenced(suggestion: str, replaced: str) -> str:
    """The suggestion without a Markdown fence around it, unless the replaced lines have a fence too."""
    fenced = _FENCED.fullmatch(suggestion)
    return fenced[2] if fenced and "```" not in replaced else suggestion


def _rewrites_whole_lines(new: str, before: str, quoted: str, after: str) -> bool:
    """Whether `new` starts and ends as the lines do, and keeps everything around the quote, in order."""
    head, tail, remaining = re.findall(_TOKEN, before), re.findall(_TOKEN, after), iter(re.findall(_TOKEN, new))
    rows = [re.findall(_TOKEN, row) for row in new.split("\n")]
    return (
        all(token in remaining for token in head + tail)
        and (not head or any(row[:1] == head[:1] for row in rows))
        and (not tail or any(row[-1:] == tail[-1:] for row in rows))
        and _open_brackets(new) == _open_brackets(before + quoted + after)
    )


def _rewrites_only_the_quote(new: str, before: str, quoted: str, after: str) -> bool:
    """Whether `new` fits in the quote's place, and shows no sign of covering more than that."""
    head, tail = re.findall(_WORD_OR_OPERATOR, before), re.findall(_WORD_OR_OPERATOR, after)
    added = set(re.findall(_WORD_OR_OPERATOR, new)) - set(re.findall(_WORD_OR_OPERATOR, quoted))
    repeats_a_neighbour = added & {*head[:1], *head[-1:], *tail[:1], *tail[-1:]}
    repeats_punctuation = new.endswith(tuple({*after.strip()[:1], *after.strip()[-1:]} & {*";:,"} - {quoted[-1]}))
    indent = before.removesuffix(before.lstrip())
    adds_lines = "\n" in new and "\n" not in quoted
    is_laid_out_as_lines = before.strip() and (adds_lines or (indent and new.startswith(indent)))
    comments_out_the_rest = after.strip() and _LINE_COMMENT.search(new)
    if repeats_a_neighbour or repeats_punctuation or is_laid_out_as_lines or comments_out_the_rest:
        return False
    return _open_brackets(new) == _open_brackets(quoted)


def _cuts_a_word(before: str, quoted: str, after: str) -> bool:
    return any(re.fullmatch(r"\w\w", seam) for seam in (before[-1:] + quoted[0], quoted[-1] + after[:1]))


def _open_brackets(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))
