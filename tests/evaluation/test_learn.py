import pytest

from assay.findings.earlier import EarlierFinding
from assay.findings.review import Pull
from assay.settings.load import load_settings
from assay.store.database import Database
from assay.store.reviews import save_review
from tests.support.reviews_for_reports import a_review


def store(id, repository, *earlier):
    review = a_review()
    pull = Pull(host="forge.invalid", repository=repository, number=1)
    with Database() as database:
        target = review.target.but(pull=pull, label=f"{repository}#1")
        save_review(database, review.but(id=id, target=target, earlier=earlier))


def earlier(id, title, status="wont_fix", **fields):
    return EarlierFinding(id=id, path="src/a.py", title=title, severity="major", status=status, **fields)


@pytest.mark.parametrize(
    "existing", [None, "\ufeff# Ours.\r\nConventions = ['Use cents.']\r\n\r\n[passes]\r\nty = false"]
)
def test_dismissals_become_a_patch_that_applies_once(repo, assay, tmp_path, existing):
    repo.git("remote", "add", "origin", "https://forge.invalid/acme/app.git")
    repo.write({".assay.toml": existing} if existing else {})
    store(
        "a",
        "acme/app",
        earlier("1", 'No "timeout" on the call'),
        earlier("2", "Undefined name", evidence="checked", rule="F821"),
        earlier("3", "Still broken", status="open"),
        earlier("4", "Injection", category="security"),
    )
    store("b", "acme/other", earlier("5", "Another project's matter"))
    patch = assay("learn", "-C", repo.path).out
    assert (repo.path / ".assay.toml").exists() == bool(existing)
    (tmp_path / "patch").write_bytes(patch.encode())
    repo.git("apply", tmp_path / "patch")
    settings, warnings = load_settings(checkout=repo.path)
    assert settings.conventions[bool(existing) :] == (
        'Accepted in src/a.py, so do not report it: No "timeout" on the call',
    )
    assert [(each.id, each.paths) for each in settings.suppressions] == [("F821", ("/src/a.py",))]
    assert (warnings, assay("learn", "-C", repo.path).out) == ((), "")
