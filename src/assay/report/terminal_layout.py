"""Indented text without the trailing spaces that rich's own padding leaves in piped output."""

import re
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.text import Text

from assay.report.plain import printable

_CODE_SPAN = re.compile(r"(?<!`)`[^`\n]+`(?!`)")


def prose(text: str, style: str = "") -> Text:
    """Untrusted text as it was written, with its code spans coloured."""
    result = Text(printable(text).strip(), style, tab_size=4)
    result.highlight_regex(_CODE_SPAN, "cyan")
    return result


@dataclass(frozen=True)
class HangingIndent:
    """`content` to the right of `lead`, which is on the first line or, with `repeat`, on each."""

    lead: Text
    content: RenderableType
    repeat: bool = False

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        indent = self.lead.cell_len
        narrower = options.update_width(max(options.max_width - indent, 10))
        lead = Segment(self.lead.plain, console.get_style(self.lead.style or "none"))
        for index, line in enumerate(console.render_lines(self.content, narrower, pad=False)):
            yield lead if self.repeat or not index else Segment(" " * indent)
            yield from line
            yield Segment.line()


@dataclass(frozen=True)
class TrimmedLines:
    """`content` at most `width` wide, with no line ending in spaces."""

    content: RenderableType
    width: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # A pipe has no width of its own, and rich's guess of 80 folds most code.
        width = min(options.max_width, self.width) if console.is_terminal else self.width
        for line in console.render_lines(self.content, options.update_width(width), pad=False):
            while line and not line[-1].text.strip():
                line.pop()
            yield from line[:-1]
            if line:
                yield Segment(line[-1].text.rstrip(), line[-1].style)
            yield Segment.line()
