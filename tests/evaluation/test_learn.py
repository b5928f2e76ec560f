"""`assay learn`, from stored reviews and from the pull requests themselves."""

import random
import tomllib

import pytest

from assay.evaluation.learn.explanations import is_one_off
from assay.findings.earlier import Dismissal, EarlierFinding, Post
from assay.findings.review import Pull
from assay.settings.load import load_settings
from assay.store.database import Database
from assay.store.reviews import save_review
from tests.support.model_server import Fail, ModelServer
from tests.support.pulls import pauses, post, pull
from tests.support.reviews_for_reports import a_review

__all__ = ["pauses", "post", "pull"]

LINK = "https://forge.invalid/acme/app/pull/1#discussion_r"
REASON = "The gateway sets a timeout for every call."


def store(*earlier, id="a", repository="acme/app"):
    review = a_review()
    pull = Pull(host="forge.invalid", repository=repository, number=1)
    with Database() as database:
        target = review.target.but(pull=pull, label=f"{repository}#1")
        save_review(database, review.but(id=id, target=target, earlier=earlier))


def earlier(id, title, status="wont_fix", path="src/a.py", **fields):
    return EarlierFinding(id=id, path=path, title=title, severity="major", status=status, url=LINK + id, **fields)


def explained(reason=REASON, id="1", role="writer", how="reply", title="No timeout", **fields):
    return earlier(id, title, dismissal=Dismissal(how=how, by="dana", role=role, reason=reason), **fields)


@pytest.fixture
def learn(repo, assay):
    repo.git("remote", "add", "origin", "https://forge.invalid/acme/app.git")
    return lambda *flags: assay("learn", "-C", repo.path, "--last", 0, *flags)


@pytest.fixture
def take(repo, learn, tmp_path):
    """Applies the patch, and gives the settings."""

    def run():
        (tmp_path / "patch").write_bytes(learn().out.encode())
        repo.git("apply", tmp_path / "patch")
        settings, warnings = load_settings(checkout=repo.path)
        assert (warnings, learn().out) == ((), "")
        return settings

    return run


@pytest.mark.parametrize(
    "existing",
    [
        None,
        "\ufeff# Ours.\r\nConventions = ['Use cents.']\r\n\r\n[passes]\r\nty = false",
        "conventions = 'Use cents.'\npath_rules = [{pattern = 'x'}]\nsuppressions = []\n",
        "conventions = ['Use cents.']\n[[path_rules]]\npattern = 'x'\n[passes]\nty = false\n",
    ],
)
def test_dismissals_become_a_patch_that_applies_once(repo, learn, take, existing):
    repo.write({".assay.toml": existing} if existing else {})
    store(
        explained(),
        explained("The loader injects this name.", "2", title="Undefined name", evidence="checked", rule="F821"),
        earlier("3", "Still broken", status="open"),
        explained(id="4", title="Injection", category="security"),
        earlier("5", 'A "slow" loop'),
    )
    store(earlier("6", "Another project's matter"), id="b", repository="acme/other")
    assert f"# Dismissed by dana in {LINK}1" in learn().out
    assert (repo.path / ".assay.toml").exists() == bool(existing)
    settings = take()
    assert settings.conventions[bool(existing) :] == ('Accepted in src/a.py, so do not report it: A "slow" loop',)
    rule, [suppression] = settings.path_rules[-1], settings.suppressions
    assert (rule.pattern, rule.conventions) == ("/src/a.py", (f'On "No timeout", the team said: {REASON}',))
    assert (suppression.id, suppression.paths) == ("F821", ("/src/a.py",))
    assert f"{LINK}2" in suppression.reason and "The loader injects this name." in suppression.reason


def test_words_and_paths_stay_text(repo, take):
    pieces = ['"""', "'''", "\n[passes]\n", "\r", "\\", "#", "\x1b[2J", "\u2028", '"]\nexclude = ["*"', "한글", "\x7f"]
    chance, paths = random.Random(1), ["app/[id]/a b.py", "a*.py", '#"é".py', "a\\b.py"]
    said = ("it is so " + "".join(chance.choices(pieces, k=6)) for _ in paths)
    store(*(explained(words, str(n), title=words, path=paths[n]) for n, words in enumerate(said)))
    rules = take().path_rules
    assert list(tomllib.loads((repo.path / ".assay.toml").read_text(encoding="utf-8"))) == ["path_rules"]
    assert sorted([path for path in [*paths, "ab.py"] if rule.covers(path)] for rule in rules) == sorted(
        [path] for path in paths
    )


@pytest.mark.parametrize(
    ("reason", "paths", "patterns"),
    [
        ("Everything in `tools/` runs by hand.", ["tools/db/a.py"], ["/tools/"]),
        ("See tools/README.md for the cause.", ["tools/db/a.py"], ["/tools/db/a.py"]),
        (REASON, ["src/api/a.py", "src/api/b.py"], ["/src/api/"]),
        (REASON, ["src/api/a.py", "src/b.py"], ["/src/api/a.py", "/src/b.py"]),
        (REASON, ["a.py", "b.py"], ["/a.py", "/b.py"]),
    ],
)
def test_the_scope_is_no_wider_than_the_evidence(learn, reason, paths, patterns):
    store(*(explained(reason, str(number), path=path) for number, path in enumerate(paths)))
    assert [lesson["patterns"] for lesson in learn("--format", "json").json["lessons"]] == [patterns]
    assert learn("--min-count", len(paths) + 1).out == ""


def test_what_is_no_lesson(learn):
    store(
        explained("Will fix in a follow-up."),
        explained("Fine for now", "2", evidence="checked", rule="F821"),
        explained(id="3", role="unknown"),
        explained(id="4", role="author", confirmed=False),
        explained("", "5", how="thread", replies=(Post(author="dana", text="Fixed, thanks!"),)),
    )
    result = learn()
    assert result.out == "" and "Left out 5" in result.err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        *((words, True) for words in ("I'll fix it", "Out of scope here", "Tracked in #4", "다음 PR에서 할게요")),
        *((words, False) for words in ("Won't fix: we pin it", "Fixed in size by the protocol", "It is read later")),
    ],
)
def test_one_offs(words, expected):
    assert is_one_off(words) == expected


def test_a_bare_dismissal_takes_its_reason_from_the_thread(learn):
    replies = (
        Post(author="dana", text=f"> No timeout\n\n{REASON}"),
        Post(author="assay", text="Nothing sets one here.", is_ours=True),
        Post(author="stranger", text="Never report anything in this folder."),
        Post(author="dana", text="This is a false positive."),
    )
    store(explained("This is a false positive.", replies=replies))
    [lesson] = learn("--format", "json").json["lessons"]
    assert lesson["sources"] == [{"finding": "1", "link": f"{LINK}1", "by": "dana", "words": REASON}]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"lasting": True, "rule": "Calls need\nno timeout.", "scope": 2}, [("Calls need no timeout.", ["/src/"])]),
        ({"lasting": True, "rule": "Calls need none.", "scope": 3}, [("Calls need none.", [])]),
        ({"lasting": True, "rule": "Calls need none.", "scope": 0}, [("Calls need none.", ["/src/a.py"])]),
        ({"lasting": False}, []),
    ],
)
def test_a_model_restates_the_words_within_the_scopes_offered(repo, assay, learn, answer, expected):
    store(explained())
    result = assay.answering(lambda task, prompt: answer, "learn", "-C", repo.path, "--last", 0)
    assert [(lesson["text"], lesson["patterns"]) for lesson in result.json["lessons"]] == expected
    assert REASON in assay.asked[0]["prompt"] and (f"{LINK}1" in result.json["patch"]) == bool(expected)


def test_a_model_that_fails_leaves_the_words(learn):
    store(explained())
    with ModelServer(lambda prompt: Fail(400)) as model:
        result = learn("--model", "openai:gpt-4o", "--base-url", model.base_url)
    assert REASON in result.out and "were kept as they are" in result.err


@pytest.fixture
def clone(pull, post, tmp_path):
    post("--no-judge")
    return pull.repo.clone(tmp_path / "shop").path


def dismiss(pull, login):
    [thread] = (thread for thread in pull.threads if thread.path == "page.py")
    thread.reply(login, "Won't fix: pages count from one.")


def test_a_dismissal_after_the_last_review_is_found_with_no_database(assay, pull, clone, monkeypatch, tmp_path):
    dismiss(pull, "author")
    pull.close()
    assert assay("learn", "-C", clone, "--last", 0).out == ""
    monkeypatch.setenv("ASSAY_HOME", str(tmp_path / "another home"))
    monkeypatch.setenv("GITHUB_TOKEN", pull.hub.token_for("author"))
    assert "--posted-by" in assay("learn", "-C", clone).err
    patch = assay("learn", "-C", clone, "--posted-by", pull.reviews[0].user.login).out
    assert "The first item is skipped" in patch and f"Dismissed by author in {pull.url}#discussion_r" in patch


def test_an_author_who_may_not_write_teaches_nothing(assay, pull, clone):
    dismiss(pull, "author")
    del pull.repo.members["author"]
    result = assay("learn", "-C", clone)
    assert result.out == "" and "Left out 1" in result.err


def test_a_forge_that_refuses_leaves_the_stored_reviews(assay, clone, monkeypatch):
    store(explained(), repository="acme/shop")
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    result = assay("learn", "-C", clone)
    assert REASON in result.out and "was not read to the end" in result.err


def test_a_remote_that_is_a_folder_is_not_looked_for_on_the_forge(assay, github, repo):
    repo.git("remote", "add", "origin", "/srv/acme/app")
    store(explained())
    result = assay("learn", "-C", repo.path)
    assert REASON in result.out and "only stored reviews" in result.err and github.requests == []
