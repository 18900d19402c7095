"""The pages for design reviews: bring-up, and decision accuracy between two revisions."""

from fastapi import APIRouter, Request, Response

from silcorr.reports.views import bringup, speedup
from silcorr.server.pages import choosing, layout
from silcorr.server.pages.choosing import MEASURED, PREDICTED, run_field, split
from silcorr.server.pages.layout import Field, Form, Part
from silcorr.server.site import ThisSite

router = APIRouter()


@router.get("/bringup")
def _bringup(
    request: Request,
    site: ThisSite,
    model: str = "",
    rtl: str = "",
    silicon: str = "",
    clock: str = "",
    target: str = "",
) -> Response:
    def build() -> list[Part]:
        if not (model and rtl and silicon):
            return choosing.prompt(request, site, "three runs to see whether chip, RTL or model explains each miss")
        review = site.bringup(model, rtl, silicon, clock=clock or None, target=split(target))
        return layout.embedded(bringup.document(review))

    fields = [
        run_field(site, "model", "Model", model, PREDICTED),
        run_field(site, "rtl", "RTL", rtl, "source IN ('rtl', 'emulation')"),
        run_field(site, "silicon", "Silicon", silicon, "source = 'silicon'"),
        Field("clock", "Planned clock", clock, "as stated"),
        Field("target", "Targets", target, "time <= 2ms, energy <= 5mJ", kind="wide"),
    ]
    return layout.show(request, "Bring-up", build, Form(fields))


@router.get("/speedup")
def _speedup(
    request: Request,
    site: ThisSite,
    old_predicted: str = "",
    old_measured: str = "",
    new_predicted: str = "",
    new_measured: str = "",
    metric: str = "",
    allow_mismatch: bool = False,
) -> Response:
    runs = [
        run_field(site, "old_predicted", "Old revision, predicted", old_predicted, PREDICTED),
        run_field(site, "old_measured", "Old revision, measured", old_measured, MEASURED),
        run_field(site, "new_predicted", "New revision, predicted", new_predicted, PREDICTED),
        run_field(site, "new_measured", "New revision, measured", new_measured, MEASURED),
    ]

    def build() -> list[Part]:
        names = (old_predicted, old_measured, new_predicted, new_measured)
        if not all(names):
            return choosing.prompt(request, site, "four runs to see whether the model would pick the better revision")
        result = site.speedup(*names, metric=metric or None, allow_mismatch=allow_mismatch)
        return layout.embedded(speedup.document(result))

    fields = [*runs, Field("metric", "Metric", metric), choosing.mismatch_field(allow_mismatch)]
    return layout.show(request, "Decision accuracy", build, Form(fields))
