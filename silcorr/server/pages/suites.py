"""The page of the suites that the server's settings name, each with its score on two runs."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, Request, Response

from silcorr.correlate.analysis.comparison import MetricComparison
from silcorr.correlate.analysis.scores import Geomean
from silcorr.correlate.data.errors import SilcorrError
from silcorr.operations.compare import CompareOperation
from silcorr.reports import links
from silcorr.reports.document import Bullets, Code, Link, Paragraph, Row, Table
from silcorr.reports.formatting import percent, quantity, whole
from silcorr.seam.declaration import inputs
from silcorr.server.pages import forms
from silcorr.server.pages.choosing import form_fields, kept_fields, performed
from silcorr.server.pages.forms import Form
from silcorr.server.pages.layout import Part, show
from silcorr.server.pages.links import applies, context, url
from silcorr.server.site import ThisSite
from silcorr.suites import Suite

router = APIRouter()

_OPTIONS = [each for each in inputs(CompareOperation) if each.is_argument or each.name in ("where", "allow_mismatch")]
_EXAMPLE = '[suites.spec]\nrollup = "benchmark"\nweight = "weight"\nheadline = "ipc"'


@router.get("/suites")
def _suites(request: Request, site: ThisSite) -> Response:
    applies(request, options := [each.name for each in _OPTIONS])

    def build() -> list[Part]:
        suites, chosen = site.settings.suites, forms.read(_OPTIONS, request.query_params)
        if not suites:
            advice = "The server's silcorr.toml names no suite. A suite is a selection without runs, such as:"
            return [Paragraph(advice), Code(_EXAMPLE)]
        stated = [(name, _words(own)) for name, own in suites.items()]
        listing = Table(("Suite", "What it selects"), stated, "ll")
        if not {"predicted", "measured"} <= chosen.keys():
            return [Paragraph("Choose two runs to score them on each suite."), listing]
        rows: list[Row] = []
        notes = []
        for name in suites:
            try:
                result = performed(request, CompareOperation, {**chosen, "suite": name})
            except SilcorrError as error:
                notes.append(f"{name} has no score. {error}")
                continue
            models = {each.run: each.metrics for each in result.models} or {result.predicted.name: result.metrics}
            rows += [_row(request, name, run, metrics, list(models)) for run, metrics in models.items()]
            notes += [f"{name}: {warning}" for warning in result.warnings]
        columns = ("Suite", "Model", "Metric", "Predicted score", "Measured score", "Error", "MAPE", "Pairs")
        return [*([Table(columns, rows, "lllrrrrr")] if rows else []), Bullets(notes, warning=True), listing]

    return show(
        request,
        "Suites",
        build,
        Form([*form_fields(request, _OPTIONS, request.query_params, ()), *kept_fields(request, options)]),
    )


def _row(request: Request, suite: str, run: str, metrics: Mapping[str, MetricComparison], models: Sequence[str]) -> Row:
    metric, own = next(iter(metrics.items()))
    every_model = context(request) | {"suite": suite, "metric": metric}
    score = own.geomean or Geomean()
    return (
        Link(suite, url("compare", every_model)),
        links.to("run", run),
        metric,
        *(quantity(mean, own.unit) for mean in (score.predicted, score.measured)),
        percent(score.error, signed=True),
        percent(own.mape),
        Link(
            whole(own.pairs), url("pairs", every_model, predicted=run, rival=[each for each in models if each != run])
        ),
    )


def _words(suite: Suite) -> str:
    stated = suite.model_dump(exclude_defaults=True, exclude={"weights", "tolerance"})
    parts = [f"{name}: {', '.join(value) if isinstance(value, list) else value}" for name, value in stated.items()]
    return "; ".join(parts + ["weights from files"] * bool(suite.weights)) or "everything"
