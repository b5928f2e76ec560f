import pytest

from assay.store.database import Database
from tests.support.postgres import database_url, postgres  # noqa: F401


@pytest.fixture
def database():
    with Database() as opened:
        yield opened
