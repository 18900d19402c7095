"""The pages about a run of predictions and a run of measurements: their comparison, and its gaps."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from silcorr.correlate.filtering import narrowed
from silcorr.correlate.run import Run
from silcorr.reports.document import Block, Bullets, Heading, Link, Paragraph
from silcorr.reports.views import review
from silcorr.server.pages import layout
from silcorr.server.pages.layout import Field, Form, Part, url
from silcorr.server.pages.runs import first_steps
from silcorr.server.site import Site, ThisSite
from silcorr.workspace.requests import load_runs

router = APIRouter()


class Pairing(BaseModel):
    """Which runs to pair, and how."""

    predicted: str = ""
    measured: str = ""
    where: str = ""
    metric: str = ""
    on: str = ""
    clock: str = ""
    allow_mismatch: bool = False

    def fields(self, site: Site) -> list[Field]:
        """The form's fields."""
        return [
            layout.run_field(site, "predicted", "Predicted", self.predicted, "source = 'model'"),
            layout.run_field(site, "measured", "Measured", self.measured, "source <> 'model'"),
            layout.where_field(self.where),
            Field("metric", "Metric", self.metric),
            Field("on", "Pair on", self.on, "the whole key"),
            Field("clock", "Clock", self.clock, "as stated"),
            Field("allow_mismatch", "Allow unlike designs", self.allow_mismatch, kind="checkbox"),
        ]

    def options(self) -> dict[str, Any]:
        """The arguments that the workspace's methods on two runs share."""
        on, metric, clock = _names(self.on), self.metric.strip() or None, self.clock or None
        return {"on": on, "metric": metric, "clock": clock, "allow_mismatch": self.allow_mismatch}

    def load(self, site: Site) -> tuple[Sequence[Run], list[Block]]:
        """The two runs with the chosen workloads, and what a reader must know of that choice."""
        runs, warnings = load_runs(site.database, self.predicted.strip(), self.measured.strip())
        if self.where.strip():
            total = len(runs[1].workloads)
            runs = narrowed(runs, self.where, site.matching.model_copy(update={"on": _names(self.on)}))
            warnings.append(
                f"Every figure is for the workloads where {self.where}: "
                f"{len(runs[1].workloads):,} of the {total:,} measured."
            )
        return runs, [Bullets(warnings, warning=True)]

    def link(self, text: str, page: str) -> Link:
        """A link to another page about the same pairs."""
        return Link(text, url(page, self.model_dump(include=set(Pairing.model_fields))))


class Comparing(Pairing):
    """A pairing, and how to score it."""

    by: str = ""
    tolerance: str = ""


@router.get("/compare")
def _compare(request: Request, site: ThisSite, choice: Annotated[Comparing, Query()]) -> Response:
    def build() -> list[Part]:
        if not (choice.predicted and choice.measured):
            return _ask_for_runs(request, site, "how accurate the model is, and where it is worst")
        runs, notes = choice.load(site)
        result = site.report(*runs, by=_names(choice.by), tolerance=choice.tolerance or None, **choice.options())
        worst = {m.workload: layout.workload_url(m.key) for metric in result.metrics.values() for m in metric.worst}
        document = review.document(result)
        blocks = layout.linked(document.blocks, "Workload", worst)
        return [Heading(document.title), *notes, *blocks, choice.link("Find the gaps", "gaps")]

    fields = choice.fields(site)
    fields[4:4] = [Field("by", "Break down by", choice.by), Field("tolerance", "Tolerance", choice.tolerance, "5%")]
    return layout.show(request, "Compare", build, Form(fields, "Compare"))


def _ask_for_runs(request: Request, site: Site, purpose: str) -> list[Part]:
    if not site.recent_runs("true"):
        return first_steps(request)
    return [
        Paragraph(
            f"Choose two runs to see {purpose}. With a selector in place of a name, such as source=rtl,revision=B, "
            "the page's address always shows the latest run."
        )
    ]


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
