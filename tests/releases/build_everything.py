"""Stores one of everything in the working folder, and records what commands then answer in answers.json.

The test beside this runs each release's own copy of it. Whatever gains a stored form must be added here.
"""

import contextlib
import io
import json
import shlex
from itertools import accumulate
from pathlib import Path

from silcorr.cli import main

SETTINGS = """
[recipes.bench]
key = ["m", "n", "k"]
feature = "dtype"
metric = "time=time_us"
condition = "board"

[checks]
repeat_spread = 20
rules = [{ metric = "time", expect = "expect_column_values_to_be_between", args = { max_value = 1 } }]

[compare]
tolerance = "4%"

[aliases.m]
7 = "128"

[key_defaults]
batch = "1"

[features]
area = "m * n"
"""

WRITES = [
    "ingest gpu.csv --run gpu --source silicon --recipe bench --at 2026-03-05 --tag commit=1f3a --config sim.ini",
    "merge gpu --run spare",
    "withdraw spare --reason 'a copy'",
    "predict roofline gpu --device h100 --run model",
    "calibrate roofline gpu --device h100 --output device.toml",
    "fit model gpu --name line --method affine",
    "fit model gpu --name trees --method xgboost --workers 1",
    "apply line model --run corrected",
    "baseline pin main model gpu --correction line --author ci --reason first",
    "baseline retire main --reason paused",
    "baseline reinstate main",
    "gate main model gpu",
    "worklist update model gpu",
    "worklist assign G1 ann --ticket https://tracker.example/1",
    "worklist note G1 'the launch is missing'",
    "worklist accept G1 --reason 'until the next release'",
    "suggest model gpu --subset nightly --budget 20",
    "trace model.trace.csv rtl.trace.csv --run traced",
    "fit model gpu --name totals --rollup m",
    "route gpu --axis m n k --output routes.json",
    "backup --output backup",
]

READS = [
    "runs",
    *(f"export {run}" for run in ("gpu", "spare", "model", "corrected")),
    "sql 'FROM withdrawals'",
    "compare corrected gpu",
    "corrections list",
    "corrections show trees",
    "baseline show main",
    "gate main model gpu --no-record",
    "trend",
    "worklist list",
    "sql 'FROM worklist'",
    "sql 'FROM worklist_history'",
    "trace traced",
    "compare model gpu --subset nightly",
    "corrections show totals",
    "sql 'FROM tunings'",
    "sql 'FROM retirements'",
    "devices device.toml",
    "apply trees model --run again",
    "export again",
]


def answer(command):
    """The JSON that a command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as out:
        try:
            main([*shlex.split(command), "--json"])
        except SystemExit as stopped:
            if stopped.code:
                raise RuntimeError(f"{command} exited with {stopped.code}") from None
    return json.loads(out.getvalue())


def build():
    sizes = range(128, 769, 128)
    rows = [
        f"{m},{n},{k},bfloat16,{board},{3 + 0.01 * board + m * n * k / 2e8 + (m == 384) * 2}"
        for m in sizes
        for n in sizes
        for k in sizes
        for board in (1, 2)
    ]
    Path("gpu.csv").write_text("\n".join(["m,n,k,dtype,board,time_us", *rows]))
    loop = ["lw a0, 0(a1)", "add a2, a2, a0", "addi a1, a1, 4", "xor a3, a3, a2", "bne a1, a4, -16"] * 200
    for name, load in (("model", 1), ("rtl", 2)):
        cycles = accumulate(load if text.startswith("lw") else 1 for text in loop)
        lines = [f'{cycle},{hex(4096 + 4 * (n % 5))},"{loop[n]}"' for n, cycle in enumerate(cycles)]
        Path(f"{name}.trace.csv").write_text("\n".join(["cycle,pc,instruction", *lines]))
    Path("sim.ini").write_text("ways = 8")
    Path("silcorr.toml").write_text(SETTINGS)
    for command in WRITES:
        answer(command)
    stored = Path("silcorr.duckdb").read_bytes()
    Path("answers.json").write_text(json.dumps({command: answer(command) for command in READS}))
    Path("silcorr.duckdb").write_bytes(stored)


if __name__ == "__main__":
    build()
