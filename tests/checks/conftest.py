import pytest

from assay.checks import run
from assay.settings.schema import Settings


@pytest.fixture
def check(make_change, monkeypatch):
    """`check(names, before, after)` runs the named checks and returns their findings. A gap fails the test."""

    def findings(names, before, after, **settings):
        monkeypatch.setattr(run, "BUILT_IN", [check for check in run.BUILT_IN if check.name in names.split()])
        results = run.run_checks(make_change(before, after), Settings(**settings))
        assert results.gaps == ()
        return results.findings

    return findings
