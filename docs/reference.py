"""Writes docs/commands.md from the commands' own help: ./run python docs/reference.py

An argument or an option that several commands describe in the same words is described once, at the top of the page.
"""

import inspect
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import typer

from silcorr.cli import build_app
from silcorr.cli.menu import MENU

_INTRODUCTION = """\
# Commands

This page is generated from `--help`, which also gives an example of each command and the bounds of each number.

Every command but `serve` takes `--json`, and then prints one JSON object that has a `warnings` list. Progress and
warnings go to stderr. The exit status is 0 for success, 1 for a failed gate, check or target, 2 for bad input or usage,
and 70 for a bug.

A `*` marks an option that can be repeated. These options stand before the command:
"""
_WIDTH = 118
_LEAST_TO_SHARE = 3
_SETS = {
    "selection": "--where --rollup --weight --times --weights --suite --on --clock --allow-mismatch",
    "model": "--key --device --version --set --dtype --where",
    "simulator": "--parameters --timeout --retry --reuse --workers --scheduler",
}
_OBVIOUS = 3
"""An argument whose meaning has no more words than this is explained by its name."""


class Entry(NamedTuple):
    """An argument or an option, as the help gives it."""

    name: str
    spelling: str
    meaning: str
    required: bool


class Command(NamedTuple):
    """A command that does something itself, rather than a group of them."""

    name: str
    description: str
    entries: list[Entry]


def render_reference() -> str:
    """The page, with a section for each job and in it one for each command."""
    program: Any = typer.main.get_command(build_app())
    context = program.context_class(program, info_name="silcorr")
    jobs = {job: [each for verb in verbs.split() for each in _commands(context, verb)] for job, verbs in MENU.items()}
    shared = _shared(command for commands in jobs.values() for command in commands)
    parts = [_INTRODUCTION, _listing(_entries(context)), "## Shared arguments and options\n", _listing(shared.values())]
    parts += ["".join(f"- The **{name} options** are `{flags}`.\n" for name, flags in _SETS.items())]
    for job, commands in jobs.items():
        parts += [f"## {job}\n", *(_section(command, shared) for command in commands)]
    return "\n".join(parts)


def _commands(parent: Any, name: str) -> Iterator[Command]:
    command = parent.command.get_command(parent, name)
    context = command.context_class(command, info_name=name, parent=parent)
    if children := getattr(command, "commands", None):
        for child in children:
            yield from _commands(context, child)
    else:
        description = " ".join(inspect.cleandoc(command.help).partition("Example:")[0].replace("\b", "").split())
        yield Command(context.command_path.removeprefix("silcorr "), description, _entries(context))


def _entries(context: Any) -> list[Entry]:
    entries = []
    for parameter in context.command.params:
        record = parameter.get_help_record(context)
        if record and parameter.opts != ["--json"]:
            spelling = re.sub(r" <.*>$", "", record[0])
            meaning = re.sub(r"\[required\]|(?<=\[)required; |; required", "", record[1])
            meaning = " ".join(re.sub(r"; \S*x[<>]\S*(?=\])|\[\S*x[<>]\S*\]", "", meaning).split())
            if " Repeatable." in meaning:
                spelling, meaning = f"{spelling}*", meaning.replace(" Repeatable.", "")
            name = parameter.opts[0] if parameter.param_type_name == "option" else spelling
            entries.append(Entry(name, spelling, meaning, parameter.required))
    return entries


def _shared(commands: Iterable[Command]) -> dict[str, Entry]:
    """For each name, its commonest description, if enough commands have that. Arguments come first."""
    counts = Counter(entry._replace(required=False) for command in commands for entry in command.entries)
    commonest = {entry.name: entry for entry, count in reversed(counts.most_common()) if count >= _LEAST_TO_SHARE}
    return dict(sorted(commonest.items(), key=lambda item: (item[0].startswith("--"), item[0])))


def _section(command: Command, shared: dict[str, Entry]) -> str:
    arguments = [entry.spelling for entry in command.entries if not entry.name.startswith("--")]
    required = [entry.spelling for entry in command.entries if entry.name.startswith("--") and entry.required]
    own = [entry for entry in command.entries if shared.get(entry.name) != entry._replace(required=False)]
    common = [entry.name for entry in command.entries if entry not in own and entry.name.startswith("--")]
    common = [name for name in common if not any(spelling.split()[0] == name for spelling in required)]
    sets = [name for name, flags in _SETS.items() if set(flags.split()) <= set(common)]
    loose = [name for name in common if not any(name in _SETS[each].split() for each in sets)]
    also = [f"the {name} options" for name in sets] + ([f"`{' '.join(loose)}`"] if loose else [])
    own = [entry for entry in own if entry.name.startswith("--") or len(entry.meaning.split()) > _OBVIOUS]

    sentences = [f"`{' '.join([command.name, *arguments, *required])}`:", command.description]
    sentences += [f"Takes {', '.join(also)}."] if also else []
    text = textwrap.fill(" ".join(sentences), _WIDTH, break_on_hyphens=False)
    return f"### {command.name}\n\n{text}\n" + (f"\n{_listing(own)}" if own else "")


def _listing(entries: Iterable[Entry]) -> str:
    listed = list(entries)
    indent = max(len(entry.spelling) for entry in listed) + 2
    lines = [
        textwrap.fill(
            f"{entry.spelling:{indent}}{entry.meaning}", _WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False
        )
        for entry in listed
    ]
    return "\n".join(["```text", *lines, "```\n"])


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(render_reference(), encoding="utf-8")
