"""Each format of trace, from real files and from hand-made ones with their corner cases."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from silcorr.correlate.data.errors import InputError
from silcorr.ingest.traces import table
from silcorr.ingest.traces.reading import read_traces
from silcorr.ingest.traces.symbols import read_symbols

TABLE = 'cycle,pc,instruction\n10,0x100,"addi a0, a0, 1"\n12,0x104,"lw a1, 0(a0)"\n15,0x10c,ret\n'
RETIRED = [(0x100, "addi a0, a0, 1", 0), (0x104, "lw a1, 0(a0)", 2), (0x10C, "ret", 3)]


def retired(name, clock=None):
    """Each workload's instructions with their costs."""
    found = {}
    for trace in read_traces(name, Path(), clock)[0]:
        sites = trace.sites.take(trace.order.read(0, trace.instructions))
        found[trace.workload] = list(
            zip(sites.pc, sites.instruction, trace.costs.read(0, trace.instructions), strict=True)
        )
    return found


def test_real_traces_give_what_their_manifest_states(shared):
    samples = [
        each for each in json.loads((shared / "samples/manifest.json").read_text()) if "retired" in each["expected"]
    ]
    assert len(samples) == 8
    for sample in samples:
        path, stated = shared / "samples" / sample["file"], sample["expected"]
        if sample["format"] == "cva6_rvfi":
            with pytest.raises(InputError, match=r"no cycle stamps.*trace_hart_00\.dasm"):
                read_traces(path, Path(), None)
            continue
        unit, period = {"gem5_o3pipeview": ("tick", 500), "gem5_exec": ("tick", 10_000)}.get(
            sample["format"], ("cycle", 1)
        )
        (trace,), warnings = read_traces(path, Path(), 1e12 / period)
        cycles = (stated[f"last_retire_{unit}"] - stated[f"first_retire_{unit}"]) / period
        assert (trace.instructions, trace.cycles, hex(trace.sites.pc[0])) == (
            stated["retired"],
            cycles,
            stated["first_pc"],
        )
        assert warnings == []


def test_rockets_log_leaves_out_what_did_not_retire_and_parts_the_cores(write):
    line = "C{}: {:10} [{}] pc=[{:016x}] W[r10=0000000000010040][1] R[r 0=0000000000000000] inst=[00000517] {}\n".format
    log = (
        line(0, 19, 1, 0x40, "auipc   a0, 0x0") + line(1, 19, 1, 0x80, "auipc   a0, 0x0") + line(0, 20, 0, 0x44, "nop")
    )
    write("run.out", "booting\n" + log + line(0, 23, 1, 0x44, "ret") + "C1:   24 [1] pc=[000\n")
    assert retired("run.out") == {
        f"{Path.cwd().name}/C0": [(0x40, "auipc a0, 0x0", 0), (0x44, "ret", 4)],
        f"{Path.cwd().name}/C1": [(0x80, "auipc a0, 0x0", 0)],
    }
    assert "line 6 cannot be read" in read_traces("run.out", Path(), None)[1][0]


def pipeline(*records):
    text = "O3PipeView:fetch:1000:0x{:08x}:{}:{}:{}\nO3PipeView:decode:1000\nO3PipeView:retire:{}:store:0\n"
    return "".join(text.format(*record) for record in records)


JOINED = [(0x100, "first", 0), (0x104, "second", 3), (0x104, "second", 1)]
MICRO_OPS = {
    "O3PipeView": pipeline(
        (0x104, 1, 4, "part", 3500),
        (0x100, 0, 1, "first", 2000),
        (0x200, 0, 2, "squashed", 0),
        (0x104, 0, 3, "second", 2500),
        (0x104, 0, 5, "second", 4000),
    ),
    "Exec": """   2000: system.cpu: T0 : 0x100 @main    : first : IntAlu :  D=0x0
   2500: system.cpu.icache: miss
   2500: system.cpu: T0 : 0x104 @main+4    : second
   2500: system.cpu: T0 : 0x104 @main+4. 0 :   PART : ld t1 : MemRead :  D=0x0
   3500: system.cpu: T0 : 0x104 @main+4. 1 :   PART : add t1 : IntAlu :  D=0x0
   4000: system.cpu: T0 : 0x104 @main+4    : second
   4000: system.cpu: T0 : 0x104 @main+4. 0 :   PART : ld t1 : MemRead :  D=0x0
""",
    "Kanata": (
        "Kanata 0004|C= -1|I 0 0 0|L 0 0 00000100:_first|I 1 1 0|L 1 0 00000200:_flushed|R 1 0 1|R 0 0 0|"
        "C 1|I 2 2 0|I 3 3 0|L 2 0 00000104:_second|L 3 0 00000104:_part|R 2 1 0|C 2|R 3 2 0|"
        "C 1|I 4 4 0|R 4 3 0|L 4 0 00000104:_second|I 5 5 0|"
    ).translate(str.maketrans(" |_", "\t\n ")),
}


@pytest.mark.parametrize("format", MICRO_OPS)
def test_micro_ops_are_joined_and_squashed_instructions_left_out(write, format):
    assert retired(write("gcc.log", MICRO_OPS[format]), "2GHz") == {"gcc": JOINED}


def test_ticks_become_cycles_only_by_a_known_clock(write):
    write("gcc.log", MICRO_OPS["Exec"])
    with pytest.raises(InputError, match=r"no clock is known.*--clock 2GHz"):
        retired("gcc.log")
    with pytest.raises(InputError, match="no whole cycles of 1,000 ticks"):
        retired("gcc.log", "1GHz")
    write("config.ini", "[system.cpu]\nnumThreads=1\nclk_domain=fast\n[fast]\nclock=500\n[slow]\nclock=1000\n")
    assert retired("gcc.log") == {"gcc": JOINED}


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        "Trace of gcc\n\n" + TABLE.replace("cycle,pc", "Cycle, PC").replace("\n12", "\n\n,,\n12").replace("\n", "\r\n"),
        TABLE.encode("utf-16"),
        TABLE.encode("utf-8-sig"),
        gzip.compress(TABLE.encode()),
        TABLE.replace(",0x", ";").replace(',"', ';"').replace(",r", ";r").replace("cycle,pc,", "cycle;pc;"),
        TABLE.replace("0x100", "256").replace("0x104", "260").replace("0x10c", "268").replace("\n12,", "\n12.0,"),
        'pc,instruction,cycle\r\n0x100,"addi a0, a0, 1",10\r\n0x104,"lw a1, 0(a0)",12\r\n0x10c,ret,15\r\n',
        'pc,cycle,instruction\n0x100,10,"addi a0, a0, 1"\n0x104,12,"lw a1, 0(a0)"\n0x10c,15,ret',
    ],
    ids=["plain", "typed", "utf-16", "marked", "gzip", "semicolons", "decimal", "cycle last", "cycle between"],
)
def test_a_table_reads_the_same_however_it_was_saved(write, content):
    assert retired(write("gcc.csv", content)) == {"gcc": RETIRED}


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_a_table_may_hold_several_workloads_and_typed_columns(suffix):
    frame = pd.DataFrame(RETIRED, columns=["pc", "instruction", "cycle"]).assign(cycle=[10, 12, 15])
    both = pd.concat([frame.assign(workload="a"), frame.assign(workload="b")]).sort_index(kind="stable")
    (both.to_parquet if suffix == "parquet" else both.to_excel)(f"all.{suffix}", index=False)
    assert retired(f"all.{suffix}") == {"a": RETIRED, "b": RETIRED}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "3,0x110,nop\n", "line 5: the cycle goes from 15 to 3"),
        (TABLE + "\nsoon,0x110,nop\n", "line 6: the cycle is 'soon'"),
        (TABLE + "16,main,nop\n", "line 5: the pc is 'main'"),
        (TABLE + "16,0x110,add a0, a1\n", "line 5: '16,0x110,add a0, a1' has 4 cells"),
        ("pc,instruction\n0x100,nop\n", "a trace has one column each of cycle, pc"),
        ("cycle,pc,instruction\n", "no instruction retires"),
    ],
)
@pytest.mark.parametrize("block", [30, 2**20])
def test_a_bad_table_is_refused_at_its_line(write, monkeypatch, content, message, block):
    monkeypatch.setattr("silcorr.ingest.text.BLOCK", block)
    monkeypatch.setattr(table, "_BLOCKS_AT_ONCE", 1)
    with pytest.raises(InputError, match=message):
        retired(write("gcc.csv", content))


def test_a_column_that_only_counts_is_no_fact():
    rows = pd.DataFrame(
        {"cycle": range(100), "pc": "0x100", "instruction": "nop", "serial": range(100), "miss": [0, 1] * 50}
    )
    rows.to_csv("gcc.csv", index=False)
    (trace,), (warning,) = read_traces("gcc.csv", Path(), None)
    assert trace.facts == ["miss"]
    assert "serial" in warning


def test_symbols_come_from_nm_with_or_without_sizes(write):
    write(
        "names/gcc.nm",
        "00000100 00000008 T main\n00000104 t inner\n00000110 t helper(int)\n00000120 D table\n U puts\n",
    )
    symbols, (warning,) = read_symbols("names", ["gcc", "mcf"])
    addresses = np.array([0xFC, 0x104, 0x108, 0x11C, 0x120], dtype=np.uint64)
    assert symbols["gcc"].at(addresses) == [None, "main", None, "helper(int)", None]
    assert "mcf" in warning
