"""The text of a reply."""

from collections.abc import Sequence

from assay.findings.finding import Finding
from assay.findings.language import Language
from assay.findings.proof import Proof
from assay.report import safe
from assay.report.locales import translate
from assay.report.plain import clip

_LONGEST_ANSWER = 3_000
_LONGEST_CODE = 4_000
_MOST_LISTED = 25


def answer_text(answer: str, proof: Proof | None, language: Language) -> str:
    """A model's words, and the run that backs them."""
    text = safe.block(clip(answer, _LONGEST_ANSWER))
    if not proof or proof.status == "inconclusive":
        return text
    title = f"<details><summary>{translate(language, f'reply.run_{proof.status}')}</summary>"
    run = (safe.fenced(clip(each, _LONGEST_CODE)) for each in (proof.code, proof.output) if each.strip())
    return "\n\n".join([text, title, *run, "</details>"])


def finding_list(findings: Sequence[Finding]) -> str:
    return "\n".join(f"- {safe.code(each.id)} {safe.inline(each.title)}" for each in findings[:_MOST_LISTED])
