"""The first page: a row for each design."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from fastapi import APIRouter, Request, Response

from silcorr.baselines.status.overview import DesignStanding, Overview
from silcorr.baselines.worklist.results import OUTSTANDING
from silcorr.operations.overview import OverviewOperation
from silcorr.reports.document import Bullets, Cell, Link, Paragraph, Table, unlinked
from silcorr.reports.formatting import counted, percent
from silcorr.reports.views import overview
from silcorr.server.pages import downloads, layout
from silcorr.server.pages.choosing import first_steps, in_fields
from silcorr.server.pages.layout import PageNumber, Part, Section
from silcorr.server.pages.links import has_runs, of_pin, url
from silcorr.server.site import ThisSite

router = APIRouter()

_COLUMNS = ("Design", "Gate", "MAPE", "Change", "Trend", "Open gaps", "Score's error", "Metric", "Pairs", "Of")
_LEGEND = (
    "Failed gates come first, then the largest MAPE. The change is in points since the night before, on the workloads "
    "that the recent nights share. A design without a baseline shows its newest runs that can be compared."
)


@dataclass(frozen=True)
class Sparkline(Link):
    """A link that is drawn as a small line, from zero up to the largest value."""

    values: Sequence[float]

    def __html__(self) -> str:
        top, steps = max(self.values) or 1, len(self.values) - 1
        points = [(3 + 104 * at / steps, 23 - 20 * value / top) for at, value in enumerate(self.values)]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        return (
            f'<svg width="110" viewBox="0 0 110 26" role="img"><title>{self.text}</title><polyline points="{line}"/>'
            f'<circle cx="{points[-1][0]:.1f}" cy="{points[-1][1]:.1f}" r="2.5"/></svg>'
        )


@dataclass(frozen=True)
class Failure(Link):
    """A link to a failed gate, which stands out."""

    def __html__(self) -> str:
        return f'<strong class="failure">{escape(str(self))}</strong>'


@router.get("/")
def _overview(request: Request, site: ThisSite, page: PageNumber = 1) -> Response:
    found = site.perform(OverviewOperation())
    if not (designs := found.designs):
        return layout.render(request, "Overview", first_steps(request))
    downloads.shows(request, found)
    skip, limit = layout.stretch(request, page)
    shown = designs[skip : skip + limit]
    plain = overview.columns(Overview(designs=shown))
    # A phone hides the last column, which tells a design's baselines apart.
    counts = Counter(row.design for row in designs)
    plain["Design"] = [
        overview.name(row) if counts[row.design] > 1 else cell for row, cell in zip(shown, plain["Design"], strict=True)
    ]
    rows = [
        _linked(request, row, dict(zip(plain, cells, strict=True)))
        for row, *cells in zip(shown, *plain.values(), strict=True)
    ]
    table = Table.of({name: [row[name] for row in rows] for name in _COLUMNS}, overview.FIGURES)
    parts: list[Part] = [
        Section("board", layout.paged(request, [table], page, len(designs) > skip + limit, ("Worse", "Better"))),
        Bullets(
            [f"{overview.name(row)}: {in_fields(note)}" for row in shown for note in overview.cautions(row)],
            warning=True,
        ),
        Paragraph(_LEGEND, note=True),
    ]
    return layout.render(request, "Overview", parts)


def _linked(request: Request, row: DesignStanding, cells: dict[str, Cell | Link | str]) -> dict[str, Cell | Link | str]:
    """Each row has a selection of its own, which its links keep."""
    pin = row.baseline
    chosen = {
        "predicted": row.predicted,
        "measured": row.measured,
        "subset": row.subset,
        **(of_pin(pin) if pin else {}),
    }
    trend = url("trend", baseline=pin and pin.name, metric=row.metric)
    leads = {
        "Design": url("runs", selector=row.design and "," not in row.design and f"design={row.design}"),
        "Change": trend,
    }
    if pin or row.design:
        leads["Open gaps"] = url(
            "worklist", {"baseline": pin.name} if pin else {"design": row.design}, status=OUTSTANDING
        )
    if row.score is not None:
        leads["MAPE"] = trend  # which alone shows a night of files, or one that is corrected
        if has_runs(request, chosen):
            leads |= {"Metric": url("compare", chosen), "Pairs": url("pairs", chosen, metric=row.metric)}
            leads |= {} if pin and pin.correction else {"MAPE": url("compare", chosen, metric=row.metric)}
    both = url("timeline" if row.is_timeline else "compare", chosen)
    leads |= dict.fromkeys(("MAPE", "Metric", "Pairs"), both) if row.is_timeline else {}
    linked = cells | {name: Link(unlinked(cells[name]), to) for name, to in leads.items() if cells[name]}
    runs = row.predicted and Link(f"{row.predicted} against {row.measured}", both)
    linked["Of"] = Link(f"baseline {pin.name}", url("baseline", name=pin.name)) if pin else runs or ""
    if row.gate and row.gate.verdict == "fail":
        linked["Gate"] = Failure(str(cells["Gate"]), url("gate", night=row.gate.id))
    values = [night.mape for night in row.trend]
    words = values and f"MAPE over {counted(len(values), 'night')}, from {percent(values[0])} to {percent(values[-1])}"
    return linked | {"Trend": Sparkline(str(words), trend, values) if values[1:] else ""}
