import pytest

from assay.store.database import Database


@pytest.fixture
def database():
    with Database() as opened:
        yield opened
