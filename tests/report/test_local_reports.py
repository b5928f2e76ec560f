import io
import shutil

import pytest
from rich.console import Console

from assay.findings.proof import Proof
from assay.findings.review import Review, ReviewedFile
from assay.report import markdown as templating
from assay.report import template_names
from assay.report.render import render
from assay.report.terminal import print_review
from assay.settings.presets import Preset
from assay.settings.schema import Settings
from tests.support.reviews_for_reports import a_finding, a_review, review_payload


def printed(review, everything=False, **options):
    output = io.StringIO()
    print_review(review, Console(file=output, **{"force_terminal": False} | options), everything)
    return output.getvalue()


def markdown(review, everything=False):
    return render(review, "markdown", everything=everything)


def posted(review):
    return review_payload(review, Settings())["body"]


@pytest.mark.parametrize("report", [printed, markdown, posted])
@pytest.mark.parametrize(
    ("status", "words"),
    [("partial", "Partial review"), ("failed", "Review failed"), ("static_only", "--model agent")],
)
def test_an_incomplete_review_never_reads_as_a_pass(report, status, words):
    text = report(a_review(status=status, gaps=("The security reviewer timed out.",)))
    assert words in text
    assert "security reviewer timed out" in text
    assert "No blocking problems" not in text
    assert "No blocking problems" in report(a_review(verdict="approve"))


@pytest.mark.parametrize("report", [printed, markdown])
def test_a_report_leads_with_what_matters_and_omits_nothing(report):
    proof = Proof(filename="t.py", code="boom()", status="proven", comparison="suggestion", output="Traceback")
    text = report(
        a_review(
            a_finding(title="Perhaps", disposition="unsure"),
            a_finding(title="Grave", severity="critical", suggestion="    return 0"),
            a_finding(title="Shown to fail", evidence="proven", proof=proof),
            notes=("CI is running.",),
        )
    )
    order = ["Coverage: complete", "Shown to fail", "Traceback", "Grave", "    return 0", "Perhaps", "5d1c0ffee123"]
    assert sorted(order, key=text.index) == order
    assert all(each in text for each in ("90% confidence", "lock file", "CI is running.", "3 model calls", "$0.07"))


@pytest.mark.parametrize("report", [printed, markdown])
def test_everything_adds_dropped_and_merged_findings_with_reasons(report):
    review = a_review(
        a_finding(title="Mistaken").dropped("judge", "The caller guards it."),
        a_finding(title="Twin", disposition="merged", merged_into="abc", reason="One cause."),
    )
    assert "Mistaken" not in report(review)
    text = report(review, everything=True)
    assert "dropped (judge): The caller guards it." in text
    assert "merged into abc: One cause." in text


def test_untrusted_text_is_neither_markup_nor_escapes():
    bad = "[/bold] [link=x]:smile: \x1b]0;title\x07 \x9b2J \u202e"
    review = a_review(
        a_finding(title=bad, body=bad, path=bad, suggestion=bad, category=bad, lesson=bad),
        a_finding(title=bad).dropped("judge", bad),
        files=(ReviewedFile(path=bad, status="added", skipped=bad),),
        **{"summary": bad, "notes": (bad,), "gaps": (bad,), "model": bad},
    )
    text = printed(review, everything=True)
    assert "[/bold] [link=x]:smile: \\x1b]0;title" in text
    assert not set(text) & set("\x1b\x07\x9b\u202e")
    assert not any(line.endswith(" ") for line in text.split("\n"))


def test_a_narrow_terminal_wraps():
    text = printed(a_review(a_finding()), force_terminal=True, color_system=None, width=40, height=20)
    assert max(map(len, text.split("\n"))) <= 40
    assert "ZeroDivisionError" in text


@pytest.mark.parametrize("report", [printed, markdown, posted])
def test_korean(report):
    text = report(a_review(a_finding(), language="ko"))
    assert "중요 1건" in text
    assert "Coverage" not in text


def test_json_is_the_review():
    review = a_review(a_finding(), a_finding().dropped("judge", "No."))
    assert Review.model_validate_json(render(review, "json")) == review


@pytest.fixture
def custom_preset(tmp_path, monkeypatch):
    folder = shutil.copytree(template_names.FOLDER, tmp_path / "templates")
    (folder / "custom.md.j2").write_text("# Custom\n\n{{ review.summary }}\n")
    monkeypatch.setattr(template_names, "FOLDER", folder)
    monkeypatch.setattr(templating, "FOLDER", folder)
    monkeypatch.setattr(
        template_names, "load_preset", lambda name: Preset(name=name, description="", stages=(), report="custom")
    )
    templating._environment.cache_clear()
    yield
    templating._environment.cache_clear()


def test_a_preset_brings_its_own_template(custom_preset):
    review = a_review(summary="Uses <b>")
    assert markdown(review) == printed(review) == "# Custom\n\nUses &lt;b>\n"
    assert "Uses <b>" in printed(review, force_terminal=True)
    assert "Coverage: complete" in posted(review)
