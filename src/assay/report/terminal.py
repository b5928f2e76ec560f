"""The report on a terminal. Every piece is a `Text`, so nothing in a review is read as markup."""

from collections.abc import Iterator, Sequence

from rich.console import Console, Group, RenderableType
from rich.text import Text

from assay.findings.finding import Finding
from assay.findings.review import Review
from assay.report.plain import clip, one_line
from assay.report.template_names import STANDARD, local_template
from assay.report.terminal_findings import finding_card, one_liner, point_line
from assay.report.terminal_layout import HangingIndent, TrimmedLines, prose
from assay.report.wording import Wording

WIDTH = 110
LIST_LIMIT = 8
"""Lines of a secondary list, unless everything is asked for."""

_OUTCOME_STYLES = {"approve": "green", "comment": "cyan", "request_changes": "red", "failed": "red", "empty": "dim"}


def print_review(review: Review, console: Console, everything: bool = False) -> None:
    """`everything` adds the details of smaller points, dropped and merged findings, reviewers and the rulings."""
    say = Wording(review)
    template = local_template(review)
    if template != STANDARD:
        _print_template(review, template, console, everything)
    parts = _report(say, everything) if template == STANDARD else _record(say) if everything else ()
    for part in parts:
        console.print(TrimmedLines(part, WIDTH), crop=False)


def print_findings(review: Review, console: Console) -> None:
    """Only its findings, each in full."""
    say = Wording(review)
    for finding in review.findings:
        fate = () if finding.is_live else (Text(), prose(say.fate(finding), "dim"))
        console.print(TrimmedLines(Group(finding_card(finding, say, True), *fate, Text()), WIDTH), crop=False)


def _print_template(review: Review, template: str, console: Console, everything: bool) -> None:
    from rich.markdown import Markdown

    from assay.report.markdown import render_template
    from assay.report.safe import JOINER

    lines_only = {} if everything else {"detailed": ()}
    markdown = render_template(template, review, on_terminal=True, everything=False, **lines_only)
    if console.is_terminal:
        console.print(Markdown(markdown.replace(JOINER, ""), code_theme="ansi_dark", hyperlinks=False))
    else:
        console.out(markdown, end="", highlight=False)


def _report(say: Wording, everything: bool) -> Iterator[RenderableType]:
    review, limit = say.review, None if everything else LIST_LIMIT
    yield from _opening(say)
    yield from _cards(say, say.in_full, everything)
    smaller, unsure = say.smaller, review.unsure
    if everything:
        for key, findings in (("report.smaller", smaller), ("report.unsure", unsure)):
            if findings:
                yield Text(f"\n{say.t(key, count=len(findings))}", "bold")
            yield from _cards(say, findings, everything)
    else:
        if smaller:
            yield Text(f"\n{say.t('report.smaller', count=len(smaller))}", "bold")
            yield from (point_line(finding, say) for finding in smaller)
            yield prose(say.t("report.point_hint", id=review.id, finding=smaller[0].id), "dim")
        lines = [one_liner(finding, say).append(f" {finding.confidence:.0%}", "dim") for finding in unsure]
        yield from _section(say, say.t("report.unsure", count=len(unsure)), lines, limit)
    yield from _earlier(say, everything)
    if say.earlier_points:
        yield Text(f"\n{say.earlier_points}", "dim")
    yield from _section(say, say.t("report.praise"), [one_liner(each, say, label=False) for each in say.praise], limit)
    skipped = [
        Text.assemble(one_line(file.path), (f": {one_line(file.skipped)}", "dim"))
        for file in review.files
        if file.skipped
    ]
    yield from _section(say, say.t("report.skipped", count=len(skipped)), skipped, limit)
    yield from _section(say, say.t("report.notes"), [prose(note) for note in review.notes])
    if everything:
        yield from _record(say)
    yield from _closing(say, everything)


def _earlier(say: Wording, everything: bool) -> Iterator[RenderableType]:
    is_local, lines = bool(say.review.target.tree), []
    listed = say.listed_earlier(everything)
    for finding in listed:
        status = (f"{say.status(finding)}: ", "yellow" if finding.is_outstanding else "green")
        lines.append(line := Text.assemble(status, one_liner(finding, say, label=is_local)))
        if is_local:
            line.append(f" {one_line(finding.id)}", "dim")
        if is_local and finding.status == "wont_fix":
            line.append(f"\n{one_line(finding.reason or '')}", "dim")
    yield from _section(say, say.t("earlier_findings.title"), lines, None if everything or is_local else LIST_LIMIT)
    still_open = [finding for finding in listed if is_local and finding.is_open]
    if everything:
        yield from _cards(say, still_open, everything)
    elif still_open:
        yield prose(say.t("earlier_findings.hint", id=say.review.id, finding=still_open[0].id), "dim")


def _cards(say: Wording, findings: Sequence[Finding], everything: bool) -> Iterator[RenderableType]:
    for finding in findings:
        yield Text()
        yield finding_card(finding, say, everything)


def _opening(say: Wording) -> Iterator[RenderableType]:
    review, style = say.review, _style(say)
    label, title = one_line(review.target.label), clip(one_line(review.target.title), 200)
    yield Text.assemble(("Assay ", "bold"), title or label)
    yield Text(f"{label} · {say.size}" if title and title != label else say.size, "dim")
    yield Text()
    for line in (Text(say.headline, f"bold {style}"), Text(f"{say.recommendation} {say.coverage}")):
        yield HangingIndent(Text("▌ ", style), line, repeat=True)
    for gap in (*review.coverage.gaps, *say.objections):
        yield HangingIndent(Text("▌ ", style), HangingIndent(Text("- "), prose(gap)), repeat=True)
    if say.outcome == "static_only":
        yield HangingIndent(Text("▌ ", style), prose(say.t("coverage.add_model")), repeat=True)
    if review.summary:
        yield Text()
        yield prose(review.summary)


def _record(say: Wording) -> Iterator[RenderableType]:
    """How the review came about."""
    set_aside = [
        one_liner(finding, say).append(f" {one_line(finding.id)}\n", "dim").append(prose(say.fate(finding)))
        for finding in say.set_aside
    ]
    yield from _section(say, say.t("report.set_aside", count=len(set_aside)), set_aside)
    reviewers = [
        Text.assemble(
            f"{one_line(run.name)}: {say.t(f'reviewer_status.{run.status}')}",
            (f" ({one_line(run.reason)})" if run.reason else "", "dim"),
        )
        for run in say.review.reviewers
    ]
    yield from _section(say, say.t("report.reviewers"), reviewers)


def _closing(say: Wording, everything: bool) -> Iterator[RenderableType]:
    review = say.review
    yield Text()
    if say.raised:  # By now the opening has scrolled away.
        yield Text(say.headline, f"bold {_style(say)}")
    yield Text(one_line(say.usage), "dim")
    last = say.t("report.id", id=review.id)
    if not everything and say.set_aside:
        last += f" · {say.t('report.set_aside_hint', count=len(say.set_aside))}"
    if not everything and review.findings:
        last += f" · {say.t('report.show_hint', id=review.id)}"
    yield prose(last, "dim")


def _section(say: Wording, title: str, lines: Sequence[Text], limit: int | None = None) -> Iterator[RenderableType]:
    if lines:
        yield Text(f"\n{title}", "bold")
    for line in lines[:limit]:
        yield HangingIndent(Text("  - ", "dim"), line)
    if limit and len(lines) > limit:
        yield Text(f"    {say.t('report.more', count=len(lines) - limit)}", "dim")


def _style(say: Wording) -> str:
    return _OUTCOME_STYLES.get(say.outcome, "yellow")
