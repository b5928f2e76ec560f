import pytest

from assay.store.database import Database
from tests.support.model_server import ModelServer
from tests.support.running import Running, finding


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


@pytest.fixture
def model():
    with ModelServer(finding()) as server:
        yield server


@pytest.fixture
def serve(database, model, github):
    return lambda **settings: Running(database, model, **settings)
