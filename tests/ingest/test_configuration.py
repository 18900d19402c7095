from pathlib import Path

import pytest

from silcorr import InputError
from silcorr.ingest.configuration import read_configuration


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"l2": {"size": "1MB", "ways": 8}}'),
        ("a.toml", '[l2]\nsize = "1MB"\nways = 8'),
        ("a.yaml", "l2:\n  size: 1MB\n  ways: 8"),
        ("config.ini", "; cache\n[l2]\nsize=1MB\nways : 8"),
        ("sim.config", "# cache\nl2.size 1MB\nl2.ways 8"),
    ],
)
def test_every_syntax_gives_the_same_settings(write, name, content):
    assert read_configuration(Path(write(name, content))) == {"l2.size": "1MB", "l2.ways": "8"}


def test_aliases_that_multiply_are_refused(write):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}' if n else 'x'] * 10)}]" for n in range(9)]
    with pytest.raises(InputError, match="more than 200,000 settings"):
        read_configuration(Path(write("a.yaml", "\n".join(levels))))
