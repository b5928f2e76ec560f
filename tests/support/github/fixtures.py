import pytest

from tests.support.github import GitHub, schemas
from tests.support.programs import program


@pytest.fixture
def github(isolated, tmp_path_factory, monkeypatch):
    """A GitHub of this test's own, which the environment points to. A broken contract fails the test at teardown."""
    if not schemas.installed():
        schemas.install(program("npm"))
    with GitHub(tmp_path_factory.mktemp("github")) as double:
        for name, value in double.env.items():
            monkeypatch.setenv(name, value)
        yield double
