"""One finding on a terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.text import Text

from assay.change.diff import split_lines
from assay.findings.finding import Finding
from assay.findings.proof import Proof
from assay.report.excerpts import marked_lines, short_transcript, suggestion_diff, transcript
from assay.report.plain import clip, one_line, printable
from assay.report.terminal_layout import HangingIndent, prose
from assay.report.wording import Wording

EXCERPT_LINES = 14
OUTPUT_LINES = 6
LINE_LIMIT = 240

_COLOURS = {"blocker": "red", "critical": "red", "major": "yellow", "minor": "blue", "nit": "blue"}
_DIFF_STYLES = {"+": "green", "-": "red", " ": "dim"}


def finding_card(finding: Finding, say: Wording, everything: bool) -> RenderableType:
    badge = Text(f" {say.label(finding).upper()} ", f"bold reverse {_colour(finding)}")
    title = Text(" ").append(prose(one_line(finding.title), "bold"))
    return Group(HangingIndent(badge, title), HangingIndent(Text("  "), Group(*_details(finding, say, everything))))


def one_liner(finding: Finding, say: Wording, label: bool = True) -> Text:
    line = Text.assemble((f"{say.label(finding)}: " if label else "", _colour(finding)), prose(one_line(finding.title)))
    return line.append(f" ({_location(finding, say)})", "dim") if finding.path else line


def point_line(finding: Finding, say: Wording) -> RenderableType:
    """Led by its id, which `assay show` and `assay fix` take."""
    line = one_liner(finding, say, label=finding.severity == "nit")
    return HangingIndent(Text(f"  {one_line(finding.id)}  ", "dim"), line)


def _details(finding: Finding, say: Wording, everything: bool) -> Iterator[RenderableType]:
    if finding.path:
        yield Text(_location(finding, say), "cyan")
    yield Text(one_line(f"{say.basis(finding)} · {finding.id}"), "dim")
    if excerpt := list(_excerpt(finding)):
        yield Group(Text(), *excerpt)
    if finding.body:
        yield Group(Text(), prose(finding.body))
    if finding.suggestion is not None and (diff := suggestion_diff(finding)):
        yield Text(f"\n{one_line(say.suggestion_label(finding))}", "bold")
        for line in diff:
            style = _DIFF_STYLES[line[0]]
            yield HangingIndent(Text(f"{line[0]} ", style), _code(line[1:], style))
    if finding.proof and (everything or finding.proof.status == "proven"):
        yield from _reproduction(finding.proof, say, everything)
    if finding.lesson:
        yield Text.assemble((f"\n{say.t('report.lesson')}: ", "bold"), prose(finding.lesson))
    if everything and finding.judgement:
        yield Group(Text(), prose(say.t("report.judge", reason=finding.judgement.reason), "dim"))


def _reproduction(proof: Proof, say: Wording, everything: bool) -> Iterator[RenderableType]:
    outcome = say.comparison(proof) if proof.status == "proven" else proof.reason
    yield Text.assemble((f"\n{say.t('reproduction.title')}: ", "bold"), prose(outcome))
    output = short_transcript(proof, OUTPUT_LINES)
    if everything:
        output = [proof.filename, *split_lines(proof.code), "", *split_lines(transcript(proof))]
    for line in output:
        yield HangingIndent(Text("│ ", "dim"), _code(line, "dim"), repeat=True)


def _excerpt(finding: Finding) -> Iterator[RenderableType]:
    if not finding.excerpt:
        return
    marked = marked_lines(finding)
    numbered = list(enumerate(finding.excerpt.lines, finding.excerpt.first_line))
    visible = [(number, line) for number, line in numbered if number >= marked.start - 3][:EXCERPT_LINES]
    width = len(str(visible[-1][0])) if visible else 0
    for number, line in visible:
        mark, style = (">", _colour(finding)) if number in marked else (" ", "dim")
        yield HangingIndent(Text(f"{mark} {number:>{width}} │ ", style), _code(line, "" if number in marked else "dim"))
    if visible and visible[-1][0] + 1 in marked:
        yield Text(f"  {'…':>{width}}", "dim")


def _code(line: str, style: str) -> Text:
    return Text(clip(printable(line), LINE_LIMIT).expandtabs(4), style)


def _location(finding: Finding, say: Wording) -> str:
    old = f", {say.t('report.old_side')}" if finding.side == "LEFT" and finding.start_line else ""
    return one_line(finding.location) + old


def _colour(finding: Finding) -> str:
    return _COLOURS.get(finding.severity or "", "cyan")
