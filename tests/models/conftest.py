from contextlib import ExitStack

import pytest

from assay.models.runner import CachedTaskRunner
from assay.settings.schema import Settings
from assay.store.database import Database
from tests.support.model_server import ModelServer, in_turn
from tests.support.providers import OPENAI, address_for, credentials
from tests.support.tasks import TOKEN, task


@pytest.fixture
def change(make_change):
    before = {"app.py": "def total(items):\n    return sum(items)\n", "gone.py": "x = 1\n", "private/a.txt": "hidden\n"}
    after = {
        "app.py": "def total(items):\n    return sum(items[1:])\n",
        "gone.py": None,
        "keys.py": f'TOKEN = "{TOKEN}"\n',
        "private/a.txt": "still hidden\n",
    }
    return make_change(before, after, exclude=["private/"])


@pytest.fixture
def database():
    with Database() as opened:
        yield opened


@pytest.fixture
def open_runner(change, database, monkeypatch):
    """`open_runner(model, **settings)` opens a task runner, as a new run would."""
    monkeypatch.setattr("assay.models.patience.FIRST_PAUSE_SECONDS", 0.001)
    with ExitStack() as stack:
        yield lambda model, salt="", **settings: stack.enter_context(
            CachedTaskRunner(Settings(model=model, **settings), database, change, salt)
        )


@pytest.fixture
def server(monkeypatch, tmp_path):
    for name, value in credentials(tmp_path).items():
        monkeypatch.setenv(name, value)
    with ModelServer() as running:
        yield running


@pytest.fixture
def ask(open_runner, server):
    """Asks one task of a server that gives these replies."""

    def run(*replies, model=OPENAI, asked=None, **settings):
        server.script = in_turn(*replies)
        return open_runner(model, base_url=address_for(model, server), **settings).ask([asked or task()])[0]

    return run


@pytest.fixture
def short_replies(monkeypatch):
    """For real servers. A small model tends to recite its prompt, which is no loop, and takes minutes on one thread."""
    monkeypatch.setattr("assay.models.chat.first_cap", lambda effort: 150)
    monkeypatch.setattr("assay.models.chat.LARGEST_CAP", 150)
