"""Law 3: a changed input changes the answer."""

import shutil

import pytest

from tests.laws.trials import ask, tried, words

EXEMPT = {
    **dict.fromkeys(["corrections show", "corrections export"], "a correction never changes"),
    "check": "it counts faults, and both nights have none",
}


@pytest.mark.parametrize("command", tried(EXEMPT))
@pytest.mark.closes_database
def test_the_same_words_answer_anew(tables, second_night, tmp_path, command):
    before = ask(words(command))
    shutil.copytree(second_night, tmp_path, dirs_exist_ok=True)
    after = ask(words(command))
    assert 2 not in (before.status, after.status), before.said + after.said
    assert (after.figures, after.values("key")) != (before.figures, before.values("key"))
