"""Views of where runs came from."""

from collections.abc import Mapping, Sequence

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.identity import Difference
from silcorr.correlate.data.run import RunInfo
from silcorr.correlate.data.units import format_clock
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Heading, Table
from silcorr.reports.formatting import moment
from silcorr.reports.shortening import first_rows

PROVENANCE = Heading("Provenance")
_MAX_ROWS = 30


def provenance(runs: Mapping[str, RunInfo]) -> list[Block]:
    """What each run states and the files that it was read from. `runs` maps a role, such as Predicted, to a run."""
    facts = [_facts(run) for run in runs.values()]
    rows = [(name, *(f[name] or "" for f in facts)) for name in facts[0] if any(f[name] for f in facts)]
    files = [(links.to("run", run.name), file.name, file.sha256) for run in runs.values() for file in run.files]
    return [
        PROVENANCE,
        Table(("", *runs), rows, "l" * (len(runs) + 1)),
        *first_rows(Table(("Run", "File", "SHA-256"), files, "lll"), _MAX_ROWS * len(runs), "file"),
    ]


def differences(found: Sequence[Difference], left: str, right: str, title: str = "Stated differences") -> list[Block]:
    """The settings that two runs state differently."""
    rows = [(d.name if d.kind == "run" else f"{d.kind} {d.name}", d.left or "", d.right or "") for d in found]
    return first_rows(Table(("Setting", left, right), rows, "lll", title), _MAX_ROWS)


def _facts(run: RunInfo) -> dict[str, Cell | str | None]:
    name, version = (run.correction.name, run.correction.version) if run.correction else ("", 0)
    return {
        "Run": links.to("run", run.name),
        "Source": run.source,
        "Design": run.design,
        "Revision": run.revision,
        "Model": run.model,
        "Version": run.version,
        "Correction": name and links.to("correction", f"{name}, version {version}", name=f"{name}@{version}"),
        "Made from": listed(run.parents),
        "Time (UTC)": moment(run.at),
        "Clock": Cell(format_clock(run.clock_hz), run.clock_hz, "Hz") if run.clock_hz else None,
        "Key": ", ".join(run.key),
        "Tags": ", ".join(f"{name}={value}" for name, value in run.tags.items()),
        "Format": run.format,
    }
