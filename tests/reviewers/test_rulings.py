import pytest

from assay.findings.finding import Finding
from assay.reviewers.rulings import JudgeAnswer, apply_rulings


@pytest.mark.parametrize(
    ("category", "asked", "severity"),
    [
        ("correctness", "minor", "minor"),
        ("correctness", None, "major"),
        ("correctness", "blocker", "critical"),
        ("description", "minor", "critical"),
    ],
)
def test_a_downgrade_only_lowers_and_spares_an_unmet_claim(category, asked, severity):
    finding = Finding(id="a", title="t", severity="critical", category=category)
    answer = JudgeAnswer(decisions=[{"id": "f1", "reason": "r", "decision": "downgrade", "severity": asked}])
    assert apply_rulings({"f1": finding}, answer, change=None)[0].severity == severity
