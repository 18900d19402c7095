"""The manual's examples run, and its links lead somewhere.

On each page the `bash` and `python` fences run in order, in an empty folder. A fence that starts with
`# file: NAME` is written to that file. A command that is meant to fail ends with `# exit N`.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from docs.reference import render_reference
from silcorr import plugins

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", *(ROOT / "docs").rglob("*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [(kind, text) for kind, text in fences if kind in ("bash", "python") or text.startswith("# file: ")]


def run_line(line, cli):
    expected = re.search(r"# exit (\d+)$", line)
    status = int(expected[1]) if expected else 0
    unquoted = re.sub(r"'[^']*'|\"[^\"$]*\"", "", line).partition(" #")[0]
    if line.startswith("silcorr ") and not re.search(r"[|<>&;$]", unquoted):
        cli("", *shlex.split(line, comments=True)[1:], status=status)
    else:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(["bash", "-c", line], env={**os.environ, "PATH": path}, capture_output=True, text=True)
        assert done.returncode == status, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_examples_run(page, cli, write, request, tmp_path, monkeypatch):
    if any("../shared" in text for _, text in examples(page)):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.syspath_prepend(tmp_path / "work")
    for registry in (plugins.FEATURES, plugins.FORMATS, plugins.METHODS, plugins.MODELS):  # examples register theirs
        monkeypatch.setattr(registry, "_plugins", dict(registry._plugins))
    names = {"__name__": "example"}
    for kind, text in examples(page):
        if text.startswith("# file: "):
            heading, _, content = text.partition("\n")
            write(f"work/{heading.removeprefix('# file: ').strip()}", content)
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)
        else:
            for line in filter(None, map(str.strip, text.replace("\\\n", " ").splitlines())):
                run_line(line, cli)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", FENCE.sub("", page.read_text(encoding="utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    current = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert current == render_reference(), "write it again with: ./run python docs/reference.py"


def test_every_command_is_explained_outside_the_reference():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "commands.md")
    commands = re.findall(r"^## (\S+)", render_reference(), re.MULTILINE)
    assert [name for name in commands if not re.search(rf"(silcorr (--db \S+ )?|`){name}\b", manual)] == []
