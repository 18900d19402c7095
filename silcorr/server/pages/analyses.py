"""The pages that show an operation's report under a form of its options."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, Request

from silcorr.baselines.signoff.review import Signoff
from silcorr.correlate.analysis.bringup.results import Bringup
from silcorr.correlate.analysis.gaps.results import GapReport
from silcorr.correlate.analysis.review import Review
from silcorr.correlate.analysis.scaling.results import Scaling
from silcorr.correlate.analysis.speedup import Speedup
from silcorr.correlate.analysis.timeline.intervals import NoIntervalsError
from silcorr.correlate.analysis.timeline.results import Timeline
from silcorr.operations.bringup import BringupOperation
from silcorr.operations.check_speedup import SpeedupOperation
from silcorr.operations.gaps import GapsOperation
from silcorr.operations.report import ReportOperation
from silcorr.operations.scaling import ScalingOperation
from silcorr.operations.signoff import NoTargetError, SignoffOperation
from silcorr.operations.timeline import TimelineOperation
from silcorr.reports.document import Document, Link, Paragraph
from silcorr.reports.views import bringup, gaps, review, scaling, signoff, speedup, timeline
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.layout import Part, action, embedded
from silcorr.server.pages.links import about, about_best, asked, context, url

router = APIRouter()


@page_of(router, "/report", ReportOperation, "Full report", "two runs for a report of their accuracy and gaps")
def _report(request: Request, result: Review) -> list[Part]:
    if result.models:
        about_best(request, [model.run for model in result.models])
    return embedded(review.document(result))


@page_of(router, "/gaps", GapsOperation, "Gaps", "two runs to rank what the model has wrong")
def _gaps(request: Request, result: GapReport) -> Sequence[Part]:
    follow = action(
        request,
        "Follow these on the worklist",
        url("update-worklist", asked(request), table=None, subset=None, rival=None),
    )
    return [*gaps.document(result).blocks, *follow]


@page_of(router, "/costs", GapsOperation, "Costs", "two runs with counters, to find what the model charges wrongly")
def _costs(request: Request, result: GapReport) -> list[Part]:
    advice = Paragraph("Costs are sought among the runs' counters, such as cache misses or counts of instructions.")
    return [*gaps.section(result, result.warnings), *([] if result.costs else [advice])]


@page_of(
    router,
    "/signoff",
    SignoffOperation,
    "Sign-off",
    "two runs, and a target such as mape <= 5",
    main=["by", "target", "suite"],
    awaits=(NoTargetError,),
)
def _signoff(request: Request, result: Signoff) -> list[Part]:
    return embedded(signoff.document(result))


@page_of(
    router,
    "/timeline",
    TimelineOperation,
    "Timeline",
    "two runs with intervals",
    main=["interval"],
    awaits=(NoIntervalsError,),
)
def _timeline(request: Request, result: Timeline) -> Sequence[Part]:
    return timeline.document(result).blocks


@page_of(
    router,
    "/scaling",
    ScalingOperation,
    "Clock sweep",
    "a run that was measured at several clocks, and those clocks",
    fixed=lambda request: {"run": None},
    without=["run"],
)
def _scaling(request: Request, result: Scaling) -> list[Part]:
    return embedded(scaling.document(result))


@page_of(
    router,
    "/bringup",
    BringupOperation,
    "Bring-up",
    "the model's run, the RTL's, and the silicon's or one for each board, to see what explains each miss",
    main=["target", "silicon"],
)
def _bringup(request: Request, result: Bringup) -> list[Part]:
    # No other page pools boards, so the review's own figures then lead to none.
    about(request, predicted=asked(request)["model"], measured=None if result.boards else asked(request)["silicon"])
    model, rtl = result.model.name, result.rtl.name
    steps = {"Model against RTL": (model, rtl)}
    for name in (board.name for board in result.boards or [result.silicon]):
        label = name if result.boards else "silicon"
        steps |= {f"RTL against {label}": (rtl, name), f"Model against {label}": (model, name)}
    return _with_comparisons(request, bringup.document(result), result.metric, steps)


@page_of(router, "/speedup", SpeedupOperation, "Decision accuracy", "four runs to see whether the model picks well")
def _speedup(request: Request, result: Speedup) -> list[Part]:
    about(request, predicted=asked(request)["new_predicted"], measured=asked(request)["new_measured"])
    runs = {name: values[-1].strip() for name, values in asked(request).items() if values}
    sides = {
        f"Accuracy on the {age} revision": (runs[f"{age}_predicted"], runs[f"{age}_measured"]) for age in ("old", "new")
    }
    return _with_comparisons(request, speedup.document(result), result.metric, sides)


def _with_comparisons(
    request: Request, document: Document, metric: str, runs: Mapping[str, tuple[str, str]]
) -> list[Part]:
    """A report of more than two runs, with links to Compare for two at a time."""
    title, verdict, *rest = embedded(document)
    onward = [
        Link(text, url("compare", context(request), predicted=predicted, measured=measured, metric=metric))
        for text, (predicted, measured) in runs.items()
    ]
    return [title, verdict, *onward, *rest]
