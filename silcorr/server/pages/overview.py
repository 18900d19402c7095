"""The first page: how each design's model stands."""

from fastapi import APIRouter, Request, Response

from silcorr.correlate.store.designs import list_designs
from silcorr.reports.document import Heading
from silcorr.server.pages import layout
from silcorr.server.pages.choosing import first_steps
from silcorr.server.pages.layout import Part
from silcorr.server.site import ThisSite

router = APIRouter()


@router.get("/")
def _overview(request: Request, site: ThisSite) -> Response:
    def build() -> list[Part]:
        with site.database.reading() as connection:
            designs = list_designs(connection, limit=10)
        return [Heading(design.name or "") for design in designs] or first_steps(request)

    return layout.show(request, "Overview", build)
