import subprocess
import sys

import pytest
from sqlalchemy import text

from assay.errors import AssayError
from assay.settings.folders import data_folder
from assay.store.database import Database
from assay.store.reviews import list_reviews


def test_first_runs_at_once_do_not_collide(repo):
    commits = [repo.commit({"a.txt": f"{number}\n"}) for number in range(3)]
    command = [sys.executable, "-m", "assay", "review", "-C", repo.path]
    runs = [subprocess.Popen([*command, commit], stdout=subprocess.DEVNULL) for commit in [*commits, commits[0]]]
    assert [run.wait() for run in runs] == [0] * 4
    with Database() as database:
        assert sorted(review.target.head for review in list_reviews(database)) == sorted(commits)


def test_a_database_from_a_newer_assay_is_left_alone():
    with Database() as database, database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(AssayError, match="newer Assay"):
        Database()


def test_a_damaged_database_is_named_and_kept():
    path = data_folder() / "assay.db"
    path.write_text("not a database, " * 20)
    with pytest.raises(AssayError, match=r"assay\.db"):
        Database()
    assert path.read_text() == "not a database, " * 20
