"""What a refusal advises runs as printed, and a sound file of an unknown layout is not blamed."""

import re
import sqlite3
from contextlib import closing

import pytest

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import Advice
from tests.ingest.formats.test_running_totals import dump
from tests.ingest.tool_files import read, text_of

REFUSED = {
    "two sides": ("a.csv", "kernel,sim ms,real ms\na,1,2\n", {"source": "rtl"}, "time", [0.001]),
    "a word for a failure": ("a.csv", "test,cycles,status\na,1,ok\nb,2,it's bad\n", {}, "cycles", [1]),
    "own words": ("a.csv", "test,cycles,status\na,1,GOOD\nb,2,BAD\nc,3,GOOD\n", {}, "cycles", [1, 3]),
    "codes": ("a.csv", "test,cycles,status\na,1,0\nb,2,7\nc,3,0\n", {}, "cycles", [1, 3]),
    "an exit": ("stats.txt", dump(500_000, cpu=1000) + dump(500, 500_500, cpu=1), {}, "cycles", [1000]),
    "a switch": ("stats.txt", dump(500_000, cpu=600, switch_cpus=400), {}, "cycles", [400]),
    "tables of a tool": ("a.txt", text_of("likwid.txt"), {"metric": "time=Runtime unhalted [s]"}, "time", [2, 1]),
}


@pytest.mark.parametrize("case", REFUSED)
def test_the_option_that_a_refusal_advises_gives_the_right_answer(case, write):
    name, text, options, metric, values = REFUSED[case]
    with pytest.raises(InputError) as refusal:
        read(write(name, text), **options)
    advised = [part.words for part in refusal.value.args[0].parts if isinstance(part, Advice)]
    option, value = next(words for words in advised if len(words) == 2)
    frame = read(name, **options, **{option.removeprefix("--"): value}).frame
    assert frame["value"][frame["metric"].eq(metric) & frame["status"].ne("failed")].tolist() == values


@pytest.mark.parametrize(
    "content",
    [
        b'Welcome to "AcmeSim" 2\n"quoted" start\nall is well\n',
        b"name cycles\na 1\nb 2\nThe simulation ended normally today\n",
        b"Time report\nslow\n12\n",
        b"\x00\x01\x02\x03\x80\x81\x8d" * 9,
        b"[1, 2, 3]",
    ],
)
def test_an_unknown_layout_is_not_called_damaged(content, write):
    with pytest.raises(InputError) as refusal:
        read(write("a.log", content))
    assert not re.search("(?i)mend|damaged|cut off|remove the line", str(refusal.value))
    assert "a layout that silcorr does not know" in str(refusal.value)


def test_a_profiler_s_database_gets_the_command_that_exports_it():
    with closing(sqlite3.connect("7_results.db")) as database:
        database.execute("create table rocpd_metadata (id integer)")
    with pytest.raises(InputError, match=r"rocpd convert -i 7_results\.db"):
        read("7_results.db")


@pytest.mark.parametrize(
    "text",
    [
        ",cycles\nzip,10\nmaze,20\n",
        "      cycles\nzip       10\nmaze      20\n\n[2 rows x 1 columns]\n",
        "          cycles\nworkload\nzip           10\nmaze          20\nTotal score: 7\n",
    ],
)
def test_the_row_labels_of_a_pandas_table_name_its_workloads(text, write):
    reading = read(write("a.txt", text))
    assert (reading.run.info.key, reading.labels, reading.values("cycles")) == (["workload"], ["zip", "maze"], [10, 20])


@pytest.mark.parametrize(
    ("source", "header", "value"),
    [
        ("model", "predicted_ms,measured_ms", 1),
        ("silicon", "predicted_ms,measured_ms", 2),
        ("silicon", "sim_ms,time_ms", 2),
        ("rtl", "model_ms,rtl_ms", 2),
        ("rtl", "sim_ms,setup_ms", 1),
        ("silicon", "sim_ms,v100_ms", None),
    ],
)
def test_a_table_of_both_sides_gives_the_source_s_own_column(source, header, value, write):
    path = write("a.csv", f"kernel,{header}\na,1000,2000\n")
    if value is None:
        with pytest.raises(InputError, match="time could be any of sim_ms, v100_ms"):
            read(path, source=source)
    else:
        assert read(path, source=source).values("time") == [value]


@pytest.mark.parametrize(
    ("name", "metric", "values"), [("likwid.txt", "time", [2.1, 2.1]), ("mlperf.txt", "throughput", [140.5])]
)
def test_the_decimal_mark_that_a_warning_asks_for_is_used(name, metric, values, write):
    text = text_of(name).replace("QPS w/o loadgen overhead        : 140.00", "Samples per second : 140.50")
    path = write(name, re.sub(r"(?<=[0-9])\.(?=[0-9])", ",", text))
    assert "check --decimal" in read(path).warnings
    found = read(path, decimal="comma")
    assert (found.values(metric), found.warnings) == (values, "")


def test_an_empty_key_is_advised_on_in_the_words_of_python(workspace, write):
    with pytest.raises(InputError, match="skip such rows with `where=`, or choose other keys with `key=`"):
        workspace.ingest(write("a.csv", "test,cycles\na,1\n,2\n"), run="a", source="rtl", key="test")
