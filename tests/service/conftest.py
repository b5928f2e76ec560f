import pytest

from assay.store.database import Database


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """No pause between tries, and no deadline that a busy machine could miss."""
    monkeypatch.setattr("assay.forge.http.pause", lambda seconds: None)
    monkeypatch.setattr("assay.service.diagnosis._SECONDS_TO_ANSWER", 120)
    monkeypatch.setattr("assay.service.diagnosis._SECONDS_TO_MEASURE", 120)


@pytest.fixture
def database():
    with Database() as opened:
        yield opened
