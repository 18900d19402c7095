"""Google Benchmark's JSON."""

from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _gbench, _json

_WORDS = (
    *("name", "run_name", "run_type", "aggregate_name", "aggregate_unit", "time_unit", "label"),
    *("error_occurred", "error_message", "skipped", "skip_message"),
)


def _read(file: ToolFile) -> Iterator[Observation]:
    """Several programs' documents may follow one another."""
    for document in _json.documents(file, r'\{\s*"(?:context|benchmarks)"'):
        rows = document.get("benchmarks") if isinstance(document, dict) else None
        if not isinstance(rows, list) or len(_json.records(rows)) < len(rows):
            yield Observation().fail(_json.CUT_JSON if document is None else "the JSON has no array of benchmarks")
            return
        measured = [(0, _entry(row)) for row in rows if "big_o" not in row and "rms" not in row]
        yield from _gbench.benchmarks(measured, file)


def _entry(row: _gbench.Entry) -> _gbench.Entry:
    return {name: value if name in _WORDS else _json.counter(value) for name, value in row.items()}


FORMAT = Format(
    name="gbench",
    description="Google Benchmark JSON",
    signature=(
        r'"context"\s*:\s*\{[^{}]{0,5000}"(?:num_cpus|mhz_per_cpu)"',
        r'"benchmarks"\s*:\s*\[\s*\{[^{}]{0,5000}"real_time"',
    ),
    keywords=('"context"', '"benchmarks"'),
    read=_read,
    metrics=_gbench.METRICS,
)
