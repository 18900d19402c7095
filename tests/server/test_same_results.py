"""Every command gives through a server what it gives on a file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from silcorr.server import api
from silcorr.server.site import GuardedBackend
from tests import traces

SHAPE = "--key m --key n --key k --feature dtype --metric time:us"
STEPS = "--key w --key interval --metric instructions --design core --metric cycles"
GEMMS = "silicon --device b200"
COMMANDS = f"""
ingest gemms.csv --run model --source model {SHAPE}=model --design d --clock 1GHz --at 2026-01-01 --tag 'note=<é>'
ingest gemms.csv --run rtl --source rtl {SHAPE}=rtl --design d --clock 1GHz --where 'm <= 1024' --at 2026-01-02
ingest gemms.csv --run silicon --source silicon {SHAPE}=silicon --design d --clock 0.9GHz --condition board --status ok
ingest gemms.csv --run shard --source rtl {SHAPE}=rtl --design d --clock 1GHz --where 'm > 1024' --at 2026-01-02
merge rtl shard --run whole
withdraw shard --reason merged
runs
reinstate shard
export silicon
check rtl
compare model silicon --by k
compare predictions.csv silicon
report model whole --output report.md
gaps model whole --output gaps.html
gaps model silicon --since whole
suggest model rtl --budget 3
fit model silicon --name fix --method log-linear --workers 1
apply fix model --run corrected
compare corrected whole
export corrected
corrections list
corrections show fix
corrections export fix --output fix.json
baseline pin main model whole
gate main model whole
gate main model whole --no-record
baseline retire main --reason 'taped out' --author 'Zoë Ł'
baseline list
baseline reinstate main
baseline show main
baseline log main
worklist update model whole --feature m
worklist assign G1 ann
worklist note G1 seen
worklist accept G1 --reason later
worklist show G1
worklist list
status --since 2026-01-01
ingest steps.csv --run slow --source model {STEPS}=slow --at 2026-01-02
ingest steps.csv --run even --source emulation {STEPS}=even --at 2026-01-02
timeline slow even
trace model.trace rtl.trace --run traced --worklist
trace traced
trend
trend source=model,design=d source=silicon
bringup model rtl silicon --target 'time <= 1ms'
signoff model silicon --by k --target 'mape <= 90' --waive 512=early --waive 1024=early
check-speedup model whole corrected silicon
predict roofline {GEMMS} --run roofline --at 2026-01-03
predict roofline predictions.csv --device h200 --dtype bfloat16 --run from-file --at 2026-01-03
predict copy model --run copied --at 2026-01-03
roofline {GEMMS}
calibrate roofline {GEMMS} --output device.toml
sweep-parameters roofline {GEMMS} --vary dram_bandwidth=1x,2x
compare-designs roofline {GEMMS} --baseline h200
sensitivity roofline {GEMMS}
targets roofline {GEMMS} --target 'total time <= 1s'
landscape whole --axis m n k --predicted model
route whole --axis m n k --output routes.json
sql "SELECT run, count(*), max(value), 9007199254740993, 'inf'::DOUBLE FROM results GROUP BY run ORDER BY run"
targets corrected --target 'total time <= 1s'
suggest model whole --subset nightly --budget 10
compare model whole --subset nightly
ingest clocks.csv --run clocks --source silicon --key w --key core_mhz --at 2026-01-03
scaling clocks --over core_mhz
scaling clocks --over core_mhz --at core_mhz=900 --run planned
backup --output backup
"""
PAGES = ("", "run?name=model", "workload?key.m=256", "compare?predicted=model&measured=whole", "correction?name=fix")
PAGES += (
    "gate?night=2",
    "status",
    "pairs?predicted=model&measured=whole&suite=correction:fix@1",
    "tuning?id=1",
    "trace?run=traced",
    "gate-workloads?night=2&metric=time",
    "compare?predicted=model&predicted=corrected&measured=whole",
)
SIMULATOR = """[simulators.copy]
command = ["cat", "{workloads}"]
ingest = { key = ["m", "n", "k"], metric = "time=k / 1e6" }
"""
WRITTEN = ("report.md", "gaps.html", "fix.json", "device.toml", "routes.json", "corrected.csv")


def write_inputs():
    sizes = pd.MultiIndex.from_product([256 * np.arange(1, 7), 256 * np.arange(1, 6), [512, 1024], ["a", "b"]])
    frame = sizes.to_frame(index=False, name=["m", "n", "k", "board"]).assign(dtype="bfloat16")
    frame["model"] = 2 + frame.m * frame.n * frame.k / 1e8
    frame["rtl"] = frame.model * np.where(frame.m == 768, 1.5, 1.05)
    frame["silicon"] = frame.rtl * np.random.default_rng(0).lognormal(0.1, 0.01, len(frame))
    frame.assign(ok=frame.index > 2).to_csv("gemms.csv", index=False)
    steps = pd.DataFrame({"w": "mcf", "interval": range(40), "instructions": 1000, "even": 1000})
    steps.assign(slow=np.where(steps.interval.between(10, 19), 1500, 1000)).to_csv("steps.csv", index=False)
    clocks = pd.DataFrame({"w": "copy", "core_mhz": range(600, 1300, 100)})
    clocks.assign(time_us=50 + 1e5 / clocks.core_mhz).to_csv("clocks.csv", index=False)
    Path("silcorr.toml").write_text(SIMULATOR)
    code = traces.program(0, 500)
    traces.save("model.trace", code, 1)
    traces.save("rtl.trace", code, 1 + (code.kind == "load"))
    frame[["m", "n", "k"]].assign(time_us=frame.model).drop_duplicates().to_csv("predictions.csv", index=False)


def timeless(text):
    """The text without the times that a clock gave, which have fractions of a second."""
    return re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z?", "(now)", text)


def transcript(cli, monkeypatch, folder, database):
    folder.mkdir()
    monkeypatch.chdir(folder)
    write_inputs()
    said = {line: cli(f"--db {database} {line} --json") for line in COMMANDS.strip().splitlines()}
    cli(f"--db {database} export corrected --output corrected.csv")
    written = {name: Path(name).read_text() for name in WRITTEN}
    return {line: timeless(outcome.out + outcome.err) for line, outcome in said.items()} | written


def test_every_command_gives_the_same_json_and_files(cli, server, monkeypatch, tmp_path):
    served, send = set(), GuardedBackend.send
    monkeypatch.setattr(GuardedBackend, "send", lambda self, asked: served.add(asked.operation) or send(self, asked))
    local = transcript(cli, monkeypatch, tmp_path / "local", "own.duckdb")
    remote = transcript(cli, monkeypatch, tmp_path / "remote", server.url)
    assert {line: (local[line], remote[line]) for line in local if local[line] != remote[line]} == {}
    assert server.workspace.verdict(2).verdict == "pass"
    for page in PAGES:
        assert server.http.get(f"/{page}").status_code == 200
    assert " ".join(sorted(set(api.operations()) - served)) == "recover", (
        "add a command that sends each operation to COMMANDS"
    )


def test_a_backup_can_be_recovered_through_a_server(cli, server, write):
    table = write("a.csv", "name,cycles\na,1\nb,2\n")
    cli(f"ingest {table} --run rtl --source rtl")
    assert cli("backup --output backup --json").json == cli(f"--db {server.url} load-backup backup --json").json
    assert cli(f"--db {server.url} export rtl").out == cli("export rtl").out
