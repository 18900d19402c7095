"""The manual's examples run and print what it shows, and its links lead somewhere.

On each page the `bash` and `python` fences run in order, in an empty folder. A fence that starts with
`# file: NAME` is written to that file. A command that is meant to fail ends with `# exit N`. An `output` fence
holds lines that the `bash` fence before it printed, in their order. Spacing and line breaks do not count, other lines
may come between them, and `...` stands for any text.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs.reference import render_reference
from silcorr import plugins

ROOT = Path(__file__).parents[1]
PAGES = sorted([ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")])
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def examples(page):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    kinds = ("bash", "python", "output")
    return [(kind, text) for kind, text in fences if kind in kinds or text.startswith("# file: ")]


def run_line(line, cli):
    """What the command printed: its output, and then its warnings."""
    expected = re.search(r"# exit (\d+)$", line)
    status = int(expected[1]) if expected else 0
    if line.startswith("cd "):
        os.chdir(line.removeprefix("cd "))
        return ""
    unquoted = re.sub(r"'[^']*'|\"[^\"$]*\"", "", line).partition(" #")[0]
    if line.startswith("silcorr ") and not re.search(r"[|<>&;$]", unquoted):
        outcome = cli("", *shlex.split(line, comments=True)[1:], status=status)
        return outcome.out + outcome.err
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(["bash", "-c", line], env={**os.environ, "PATH": path}, capture_output=True, text=True)
    assert done.returncode == status, f"{line}\n{done.stderr}"
    return done.stdout + done.stderr


def lines_not_printed(shown, printed):
    printed, place, absent = " ".join(printed.split()), 0, []
    for line in filter(None, map(str.strip, shown.splitlines())):
        pattern = ".*?".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        if found := re.compile(rf"(?<!\S){pattern}(?!\S)").search(printed, place):
            place = found.end()
        else:
            absent.append(line)
    return absent


def test_shown_output_is_held_to_what_was_printed():
    printed = "Stored run a.\nMAPE     19.09%\nBias   +1%\n"
    assert lines_not_printed("Stored\nrun ...\nBias +1%", printed) == []
    assert lines_not_printed("9.09%", printed) == ["9.09%"]
    assert lines_not_printed("Bias +1%\nMAPE 19.09%", printed) == ["MAPE 19.09%"]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_examples_run(page, cli, write, request, tmp_path, monkeypatch):
    if any("../shared" in text for _, text in examples(page)):
        (tmp_path / "shared").symlink_to(request.getfixturevalue("shared"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    if any("cd examples/" in text for _, text in examples(page)):
        shutil.copytree(ROOT / "examples", "examples", ignore=shutil.ignore_patterns("*.duckdb*", ".silcorr-cache"))
    monkeypatch.syspath_prepend(tmp_path / "work")
    for registry in (plugins.FEATURES, plugins.FORMATS, plugins.METHODS, plugins.MODELS):  # examples register theirs
        monkeypatch.setattr(registry, "_plugins", dict(registry._plugins))
    names, printed = {"__name__": "example"}, ""
    for kind, text in examples(page):
        if text.startswith("# file: "):
            heading, _, content = text.partition("\n")
            write(f"work/{heading.removeprefix('# file: ').strip()}", content)
        elif kind == "python":
            exec(compile(text, page.name, "exec"), names)
        elif kind == "output":
            assert lines_not_printed(text, printed) == [], printed
        else:
            lines = filter(None, map(str.strip, text.replace("\\\n", " ").splitlines()))
            printed = "".join(run_line(line, cli) for line in lines)


def targets(page):
    return re.findall(r"\]\((?!https?:)([^)#]+)", FENCE.sub("", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    assert [target for target in targets(page) if not (page.parent / target).exists()] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", FENCE.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in links if link[1] not in anchors(page.parent / (link[0] or page.name))] == []


def linked(pages):
    return {(page.parent / target).resolve() for page in pages for target in targets(page)} & set(PAGES)


def test_every_page_is_listed_and_every_page_of_figures_is_cited():
    listed = linked([ROOT / "README.md", ROOT / "docs/questions.md"])
    cited = {page for page in linked(listed) if page.parent.name == "figures"}
    assert set(PAGES) - listed - cited == {ROOT / "README.md"}


def test_the_command_reference_is_current():
    current = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
    assert current == render_reference(), "write it again with: ./run python docs/reference.py"


def test_every_command_is_explained_outside_the_reference():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES if page.name != "commands.md")
    commands = re.findall(r"^### (\S+)", render_reference(), re.MULTILINE)
    assert commands
    assert [name for name in commands if not re.search(rf"(silcorr (--db \S+ )?|`){name}\b", manual)] == []
