from pathlib import Path

import pytest

from assay.findings.finding import Finding
from assay.proof.reproduction import Reproduction, ReproductionRunner
from assay.proof.sandbox import open_sandbox
from assay.proof.trials import run_trial
from assay.settings.schema import Settings
from tests.support.proving import put_on_path


@pytest.fixture
def attempt(monkeypatch):
    """Runs a reproduction in the real sandbox: on the head and, if it fails there, on the base."""
    put_on_path(monkeypatch, "bwrap")
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(pytest.__file__).parents[4]))

    def run(change, filename, code, **values):
        settings = Settings(**values)
        runner = ReproductionRunner(change, settings, open_sandbox(settings.sandbox))
        return run_trial(runner, Finding(title="It breaks"), Reproduction(filename, code), None)

    return run
