"""How the laws try an operation.

An operation's arguments are filled in by their names, so a new one is tried with no change here. If that does not suit
it, it needs a line in `WORDS`. To stay out of a law, it must give its reason in that law's `EXEMPT`.
"""

import contextlib
import io
import json
import shlex
from dataclasses import dataclass
from itertools import count

from silcorr import Workspace
from silcorr.cli import main
from silcorr.seam.declaration import REQUIRED, inputs

METHODS = {each.operation.command: name for name, each in vars(Workspace).items() if hasattr(each, "operation")}
OPERATIONS = {command: getattr(Workspace, method).operation for command, method in METHODS.items()}

# {NAME} stands for the world's table of that name.
ARGUMENTS = {
    "predicted": "{model}",
    "measured": "{rtl}",
    "run": "table=rtl",
    "workloads": "rtl.csv",
    "model": "sim",
    "baseline": "main",
    "name": "main",
    "correction": "fix",
    "id": "G1",
}
OPTIONS = {"run": "--run {new}", "name": "--name {new}", "output": "--output {new}.html"}
WORDS = {
    "ingest": "rtl.csv --run {new} --source rtl --design spare",
    "merge": "table=rtl --run {new}",
    "apply": "fix table=model --run {new}",
    "fit": "{model} {rtl} --name {new} --method scale",
    "baseline pin": "{new} {model} {rtl}",
    "gate": "main {model} {rtl} --no-record",
    "suggest": "{model} {rtl} --candidates unmeasured.csv --budget 3",
    "signoff": "{model} {rtl} --by dtype --target 'mape <= 5'",
    "trend": "--baseline main",
    "timeline": "slow.csv even.csv",
    "trace": "retired.csv retired_late.csv",
    "bringup": "{model} {rtl} {silicon} --clock 1GHz",
    "scaling": "{clocks} --over core_mhz",
    "check-speedup": "{exact} {rtl} {model} later.csv",
    "calibrate": "sim {rtl} --output {new}.toml --budget 8",
    "sweep-parameters": "sim rtl.csv --vary launch=10,200",
    "compare-designs": "roofline gemms.csv --device b200 --baseline h200",
    "targets": "sim rtl.csv --target 'total cycles <= 800000cycles'",
    "roofline": "{gemms} --device b200",
    "landscape": "{gemms} --axis m n k",
    "route": "{gemms} --axis m n k",
    "sql": "'SELECT sum(value) FROM results'",
}
# These read no result, so no law of results concerns them.
KEEPING = dict.fromkeys(
    ["formats", "devices", "withdraw", "reinstate", "baseline retire", "baseline reinstate", "backup", "load-backup"],
    "it keeps the store, or lists what is built in",
) | dict.fromkeys(["worklist assign", "worklist note", "worklist accept"], "it records what a person says")
MEASURING = dict.fromkeys(["simulate", "microbench", "measure-tiles"], "it measures hardware, and reads no result")

_numbers = count()


def tried(exempt):
    """The commands that a law is tried on."""
    assert exempt.keys() <= OPERATIONS.keys()
    return [command for command in OPERATIONS if command not in KEEPING | MEASURING | exempt]


def template(command):
    """What follows a command, with its runs still to be named."""
    if command in WORDS:
        return WORDS[command]
    needed = [each for each in inputs(OPERATIONS[command]) if each.default is REQUIRED]
    return " ".join((ARGUMENTS if each.is_argument else OPTIONS)[each.name] for each in needed)


class _Names(dict):
    def __init__(self, form, **given):
        super().__init__(given, new=f"new{next(_numbers)}")
        self.form = form

    def __missing__(self, table):
        return self.form.format(table)


def words(command, form="{}.csv", extra="", **given):
    """A whole command. `form` makes a run of a table's name: a file, or else a selector."""
    return shlex.split(f"{command} {template(command).format_map(_Names(form, **given))} {extra}")


@dataclass(frozen=True)
class Answer:
    status: int
    json: dict
    said: str

    def values(self, key):
        """Whatever stands under a key, at any depth."""
        return [value for path, value in leaves(self.json, whole=key) if path[-1] == key]

    @property
    def figures(self):
        """The numbers by their place, without those that only tell when or how long."""
        found = [(path, value) for path, value in leaves(self.json) if type(value) in (int, float)]
        return {path: value for path, value in found if path[-1] not in ("id", "night", "update", "seconds")}


def leaves(value, path=("",), whole=None):
    if isinstance(value, dict | list) and path[-1] != whole:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key), whole)
    else:
        yield path, value


def ask(words):
    """Run a command. A run that it stores is part of its answer."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            main([*words, "--json"])
        except SystemExit as stopped:
            status = stopped.code or 0
    assert status in (0, 1, 2), err.getvalue()
    assert "\ufff9" not in out.getvalue() + err.getvalue(), "advice was printed without becoming a Message"
    answer = json.loads(out.getvalue() or "{}")
    if status == 0 and "--run" in words and words[0] != "trace":
        answer["stored"] = Workspace().export(words[words.index("--run") + 1]).value.tolist()
    return Answer(status, answer, err.getvalue())
