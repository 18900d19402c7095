"""Input past a stated limit is refused under a memory cap, though reading it would take many gigabytes."""

import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

CAP = 700 * 2**20


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(data := io.BytesIO())
    return data.getvalue()


def many_cells():
    block = pa.table({f"c{number}": pa.nulls(10**6, pa.int64()) for number in range(21)})
    with pyarrow.parquet.ParquetWriter(data := io.BytesIO(), block.schema) as writer:
        for _ in range(10):
            writer.write_table(block)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "options", "words"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"a,1\n" * 2**22) * 130, ["--key", "a"], "more than 2 GiB"),
        ("a.csv.gz", lambda: gzip.compress(b"1," * 2**23) * 3, ["--key", "a"], "line is longer"),
        ("a.log.gz", lambda: gzip.compress(b"x" * 2**24) * 500, ["--pattern", "(?P<cycles>y)"], "line is longer"),
        ("a.log.gz", lambda: gzip.compress(b"x" * 2**24) * 500, [], "line is longer|more than 2 GiB"),
        ("a.csv", lambda: b"1," * 10**6, [], "more than 5,000 columns"),
        ("a.json", lambda: b"[" * 10**6, [], "nested more than"),
        ("a.xlsx", far_corner, [], "stray cells"),
        ("a.parquet", many_cells, [], "200,000,000 cells"),
    ],
    ids=["decompressed", "table line", "log line", "any line", "columns", "nesting", "sheet", "cells"],
)
def test_refused_under_a_memory_cap(finished, write, tmp_path, name, make, options, words):
    arguments = ["ingest", write(name, make()), "--run", "r", "--source", "rtl", *options]
    status, message = finished((tmp_path, arguments, None, CAP)), (tmp_path / "stderr.txt").read_text()
    assert (status, any(part in message for part in words.split("|"))) == ([2], True), message
