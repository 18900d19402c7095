"""The list of corrections, and the page of one."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from silcorr.correlate.analysis.comparison import Unseen
from silcorr.correlate.analysis.corrections.correction import Described
from silcorr.correlate.store.corrections import CorrectionList
from silcorr.correlate.store.receipts import RunList
from silcorr.operations.browsing.corrections import CorrectionUses, ShowCorrectionUses
from silcorr.reports import links
from silcorr.reports.document import Bullets, Charts, Code, Heading, Link, Paragraph, Row, Sentence, Table
from silcorr.reports.formatting import ABSENT, counted, percent, whole
from silcorr.reports.views.corrections import correction_list, document
from silcorr.reports.views.runs import run_list
from silcorr.server.access import public_url
from silcorr.server.pages import downloads, layout
from silcorr.server.pages.choosing import in_fields
from silcorr.server.pages.layout import PageNumber, Part
from silcorr.server.pages.links import about, context, has_runs, of_selection, url
from silcorr.server.site import ThisSite

router = APIRouter()


@router.get("/corrections")
def _corrections(request: Request, site: ThisSite, page: PageNumber = 1) -> Response:
    listing = site.list_corrections()
    found = listing.corrections[::-1]
    skip, limit = layout.stretch(request, page)
    shown = found[skip : skip + limit]
    parts: list[Part] = [
        Bullets(listing.warnings, warning=True),
        *layout.paged(request, correction_list(CorrectionList(corrections=shown)), page, len(found) > skip + limit),
    ]
    if found:
        downloads.shows(request, listing)
    else:
        parts = [
            Paragraph("No corrections yet. One learns a model's errors, and is validated on workloads it never saw:"),
            Code(f"silcorr --db {public_url(request)} fit PREDICTED MEASURED --name NAME"),
        ]
    return layout.render(request, "Corrections", parts)


@router.get("/correction")
def _correction(request: Request, site: ThisSite, name: str, part: str = "") -> Response:
    info = site.correction(name.strip())
    chosen = of_selection(info.selection, f"correction:{info.label}") if info.selection else {}
    measured = info.wholes or info.measured.name
    about(request, predicted=info.predicted.name, measured=measured, metric=info.metric, **chosen)
    trained = {"metric": info.metric, "trained": None if info.totals else info.label}
    if part == "pairs" and has_runs(request):
        return RedirectResponse(url("pairs", context(request) | trained), 303)
    uses = site.send(ShowCorrectionUses(correction=info.label, matching=site.matching))
    downloads.shows(request, info, uses)
    shown = document(info)
    blocks: list[Part] = list(shown.blocks)
    at = next(place for place, block in enumerate(blocks) if isinstance(block, Charts))
    runs = [links.to("run", name) for name in (info.predicted.name, measured)]
    pairs = links.to("pairs", counted(info.raw.pairs, "total" if info.totals else "pair"), **trained)
    where = f", where {info.selection.where}" if info.selection and info.selection.where else ""
    origin = Paragraph(Sentence("It was fitted on ", pairs, " of ", runs[0], " and ", runs[1], f"{where}."))
    blocks[at:at] = [origin, *_uses(uses, info, chosen), Heading("What it does")]
    return layout.render(request, shown.title, blocks)


def _unseen(unseen: Unseen | None) -> Row:
    if unseen is None:
        return ABSENT, ABSENT, ABSENT
    return whole(unseen.pairs), percent(unseen.raw.mape if unseen.raw else None), percent(unseen.mape)


def _uses(uses: CorrectionUses, info: Described, chosen: dict[str, object]) -> list[Part]:
    rows: list[Row] = [
        (
            *(links.to("run", name) for name in (each.predicted, each.measured)),
            links.to("pairs", whole(each.raw.pairs), predicted=each.predicted, measured=each.measured),
            *(percent(figures.mape) for figures in (each.raw, each.corrected)),
            *_unseen(each.unseen),
            Link(
                "Report",
                url(
                    "report",
                    chosen,
                    predicted=each.predicted,
                    measured=each.measured,
                    metric=info.metric,
                    correction=info.label,
                ),
            ),
        )
        for each in uses.later
    ]
    columns = (
        "Predicted",
        "Measured",
        "Pairs",
        "Raw MAPE",
        "Corrected",
        "Unseen",
        "Raw, unseen",
        "Corrected, unseen",
        "",
    )
    parts: list[Part] = [Heading("On later runs"), Bullets(list(map(in_fields, uses.warnings)), warning=True)]
    if rows:
        note = "Workloads that trained the correction flatter it. The unseen ones are the fair test."
        parts += [Table(columns, rows, "llrrrrrrl"), Paragraph(note, note=True)]
    else:
        parts.append(Paragraph("No later runs of this model and design can be paired yet."))
    return parts + ([Heading("Runs that it made", 3), *run_list(RunList(runs=uses.made))] if uses.made else [])
