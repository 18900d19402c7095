"""The pages of a recorded gate, and of a baseline's trend."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from silcorr.reports.views import gate, trend
from silcorr.server.pages import layout
from silcorr.server.pages.layout import Field, Form, Part
from silcorr.server.site import ThisSite

router = APIRouter()

RECENT_NIGHTS = 30


@router.get("/gate")
def _gate(request: Request, site: ThisSite, night: int) -> Response:
    shown = gate.document(site.verdict(night))
    return layout.render(request, shown.title, shown.blocks)


@router.get("/trend")
def _trend(
    request: Request,
    site: ThisSite,
    baseline: str,
    metric: str = "",
    last: Annotated[int, Query(le=2_000)] = RECENT_NIGHTS,
) -> Response:
    def build() -> list[Part]:
        return [*trend.document(site.trend(baseline=baseline, metric=metric or None, last=last)).blocks]

    fields = [
        Field("baseline", "Baseline", baseline),
        Field("metric", "Metric", metric),
        Field("last", "Nights", str(last)),
    ]
    return layout.show(request, "Accuracy over time", build, Form(fields))
