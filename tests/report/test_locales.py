import tomllib
from pathlib import Path
from string import Formatter

import pytest

from assay.report import locales
from assay.report.locales import flattened, phrases, translate


def forms(phrase):
    return [phrase] if isinstance(phrase, str) else phrase


def fields(phrase):
    return {name for form in forms(phrase) for _, name, _, _ in Formatter().parse(form) if name}


def test_both_languages_have_the_same_keys_and_fields():
    english, korean = ({key: fields(phrase) for key, phrase in phrases(each).items()} for each in ("en", "ko"))
    assert english == korean


@pytest.mark.parametrize("language", ["en", "ko"])
def test_no_key_is_defined_twice(language):
    files = Path(locales.__file__).with_name(language).glob("*.toml")
    keys = [key for file in files for key, _ in flattened(tomllib.loads(file.read_text(encoding="utf-8")))]
    assert sorted(keys) == sorted(phrases(language))


def test_count_chooses_the_form():
    assert [translate("en", "report.files", count=count) for count in (0, 1, 2)] == ["0 files", "1 file", "2 files"]
    assert translate("ko", "report.files", count=1) == "파일 1개"
