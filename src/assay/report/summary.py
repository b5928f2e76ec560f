"""The text of the summary comment: an overview of the whole pull request, and what became of every finding."""

import posixpath
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from markupsafe import Markup

from assay.change.secrets import mask
from assay.findings.earlier import EarlierFinding
from assay.findings.language import Language
from assay.findings.overview import Overview, Passage
from assay.findings.review import CoverageStatus, Review, ReviewedFile
from assay.findings.severity import is_smaller, rank
from assay.report.locales import Translator, translator
from assay.report.markdown import render_text
from assay.report.markers import SummaryMarker, summary_marker
from assay.report.plain import clip
from assay.report.posted import BODY_LIMIT
from assay.report.wording import Wording

_MAX_PURPOSE, _MAX_TEXT, _MAX_PATH = 1_200, 400, 200
_MAX_PATHS, _MAX_ROWS, _MAX_GAPS = 6, 12, 3
_GROUPS = ("open", "dismissed", "smaller", "fixed")
"""Of findings, in the order in which they get room."""


def marker_for(review: Review, overview: Overview | None) -> SummaryMarker:
    """What the summary keeps of a review. Without a model's overview, it lists the files."""
    t, is_computed = translator(review.language), not overview or overview.is_empty
    if not overview or is_computed:
        # After a later push, the reviewer's own summary is only of what was new.
        purpose = "" if review.builds_on else review.summary
        overview = Overview(purpose=purpose, look_at=tuple(_largest(review.files, t)))
    walkthrough = tuple(map(_clipped, overview.walkthrough))
    named = {path for step in walkthrough for path in step.paths}
    return SummaryMarker(
        id=review.id,
        base=review.target.base,
        head=review.target.head,
        base_branch=review.target.pull.base_branch if review.target.pull else "",
        language=review.language,
        size=Wording(review).size,
        gaps=tuple(clip(gap, _MAX_TEXT) for gap in review.coverage.gaps[:_MAX_GAPS]),
        overview=overview.but(
            purpose=clip(overview.purpose, _MAX_PURPOSE),
            walkthrough=walkthrough,
            look_at=tuple(map(_clipped, overview.look_at)),
        ),
        other_files=tuple(map(_clipped, _listed([file for file in review.files if file.path not in named], t))),
        is_computed=is_computed,
    )


def summary_text(
    marker: SummaryMarker, findings: Sequence[EarlierFinding], coverage: CoverageStatus, *, is_stale: bool
) -> str:
    """Past the size limit, the least pressing findings are only counted."""
    tracked = sorted((each for each in findings if each.is_tracked), key=lambda each: -rank(each.severity))
    groups = {name: [each for each in tracked if _group(each) == name] for name in _GROUPS}
    ordered = [each for group in groups.values() for each in group]

    def keeping(count: int) -> str:
        kept = {each.id for each in ordered[:count]}
        text = render_text(
            "summary.md.j2",
            **dict(marker),
            coverage=coverage,
            is_stale=is_stale,
            totals={name: len(group) for name, group in groups.items()},
            listed={name: [each for each in group if each.id in kept] for name, group in groups.items()},
            address=_address,
            fate=lambda finding: _fate(finding, marker.language),
        )
        return f"{summary_marker(marker)}\n\n{text}".rstrip()

    # Escaping can make a text many times longer.
    while len(keeping(0)) > BODY_LIMIT // 2 and (shorter := _halved(marker)) != marker:
        marker = shorter
    most = min(len(ordered), BODY_LIMIT // 40)
    if len(text := keeping(most)) <= BODY_LIMIT:
        return text
    return keeping(max(bisect_left(range(most), True, key=lambda count: len(keeping(count)) > BODY_LIMIT) - 1, 0))


def _group(finding: EarlierFinding) -> str:
    if finding.is_outstanding:
        return "smaller" if is_smaller(finding.severity) else "open"
    return "fixed" if finding.status == "fixed" else "dismissed"


def _fate(finding: EarlierFinding, language: Language) -> list[str]:
    """What a reader must know beyond the list that it is in. Each part is escaped on its own."""
    t, dismissal = translator(language), finding.dismissal
    if finding.status != "wont_fix" or not dismissal:
        return [t("summary.unaccounted")] if finding.unaccounted and finding.is_open else []
    how = "withdrawn" if dismissal.withdrawn else dismissal.how
    parts = [t(f"summary.dismissal.{how}", by=dismissal.by or t("summary.somebody"))]
    parts += [] if finding.confirmed else [t("summary.unconfirmed")]
    reason = clip(mask(dismissal.reason).strip(), _MAX_TEXT)
    return [*parts, t("summary.reason", reason=reason)] if reason else parts


def _address(url: str) -> Markup:
    return Markup(quote(url, safe=":/?#=%"))


def _clipped(passage: Passage) -> Passage:
    paths = tuple(clip(path, _MAX_PATH) for path in passage.paths[:_MAX_PATHS])
    return Passage(paths=paths, text=clip(passage.text, _MAX_TEXT))


def _halved(marker: SummaryMarker) -> SummaryMarker:
    overview = marker.overview
    steps, places, rows, gaps = (
        each[: len(each) // 2] for each in (overview.walkthrough, overview.look_at, marker.other_files, marker.gaps)
    )
    return marker.but(overview=overview.but(walkthrough=steps, look_at=places), other_files=rows, gaps=gaps)


def _largest(files: Sequence[ReviewedFile], t: Translator) -> Iterator[Passage]:
    if len(read := [file for file in files if not file.skipped]) > 1:
        yield Passage(paths=(max(read, key=_lines).path,), text=t("summary.largest"))


def _listed(files: Sequence[ReviewedFile], t: Translator) -> Iterator[Passage]:
    """The largest first. Where they are too many, folders stand for their files."""
    rows: dict[str, list[ReviewedFile]] = {file.path: [file] for file in files}
    depth = max((file.path.count("/") for file in files), default=0)
    while len(rows) > _MAX_ROWS:
        rows = {}
        for file in files:
            folder = "/".join(posixpath.dirname(file.path).split("/")[:depth]) or "."
            rows.setdefault(f"{folder}/", []).append(file)
        if depth == 1 and len(rows) > _MAX_ROWS:
            break
        depth -= 1
    ranked = sorted(rows.items(), key=lambda row: -sum(map(_lines, row[1])))
    for name, group in ranked[:_MAX_ROWS]:
        yield Passage(paths=(group[0].path if len(group) == 1 else name,), text=_size(group, t))
    if rest := [file for _, group in ranked[_MAX_ROWS:] for file in group]:
        yield Passage(paths=(), text=t("summary.elsewhere", size=_size(rest, t)))


def _size(files: Sequence[ReviewedFile], t: Translator) -> str:
    what = t(f"summary.file.{files[0].status}") if len(files) == 1 else t("report.files", count=len(files))
    return f"{what}, +{sum(file.additions for file in files)} -{sum(file.deletions for file in files)}"


def _lines(file: ReviewedFile) -> int:
    return file.additions + file.deletions
