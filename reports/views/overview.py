"""The view of where each design stands."""

from silcorr.baselines.status.overview import DesignStanding, Overview
from silcorr.reports import links
from silcorr.reports.document import Block, Bullets, Cell, Row, Table
from silcorr.reports.formatting import formatted, percent, whole

FIGURES = ("MAPE", "Score's error", "Change", "Pairs", "Open gaps")
NO_DESIGN = "(no design)"


def standings(overview: Overview) -> list[Block]:
    """A row for each design, and what to know before trusting one."""
    notes = [f"{name(row)}: {note}" for row in overview.designs for note in cautions(row)]
    table = Table.of(columns(overview), FIGURES)
    return [table, Bullets(notes, warning=True)]


def cautions(row: DesignStanding) -> list[str]:
    """What to know before trusting a row."""
    said = {
        "The baseline has been pinned again since its gate.": row.repinned,
        "One of its gate's runs has been withdrawn.": row.gate and row.gate.withdrawn,
        "Its gate checked only some of the metrics or workloads.": row.partial,
        f"Its figures are estimates, from the subset {row.subset}.": row.subset,
    }
    return [*(row.baseline.doubts() if row.baseline else ()), *(text for text in said if said[text]), *row.notes]


def name(row: DesignStanding) -> str:
    """The design, with its baseline."""
    return (row.design or NO_DESIGN) + (f", baseline {row.baseline.name}" if row.baseline else "")


def columns(overview: Overview) -> dict[str, Row]:
    """The table's cells, by column."""
    rows = overview.designs
    return {
        "Design": [row.design or NO_DESIGN for row in rows],
        "Baseline": [links.to("baseline", row.baseline.name) if row.baseline else "" for row in rows],
        "Metric": [row.metric or "" for row in rows],
        "MAPE": [percent(row.score) for row in rows],
        "Score's error": ["" if r.geomean_error is None else percent(r.geomean_error, signed=True) for r in rows],
        "Change": ["" if row.change is None else formatted(row.change, "+z,.2f") for row in rows],
        "Gate": [_gate(row) for row in rows],
        "Open gaps": ["" if row.open_gaps is None else whole(row.open_gaps) for row in rows],
        "Pairs": [whole(row.pairs) for row in rows],
    }


def _gate(row: DesignStanding) -> Cell | str:
    if not row.gate:
        return "not run yet" if row.baseline else "none"
    text = f"FAIL ({row.gate.cause})" if row.gate.verdict == "fail" else row.gate.verdict or ""
    return links.to(
        "night", f"{text}, see note" if cautions(row) else text, night=row.gate.id, baseline=row.gate.baseline
    )
