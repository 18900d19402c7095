"""The workloads behind the counts of a ranking and of a bring-up review, a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Literal, TypeVar

from fastapi import APIRouter, Request

from silcorr.correlate.analysis.bringup.results import Bringup, PartName
from silcorr.correlate.analysis.comparison import Comparison
from silcorr.correlate.analysis.contests import change_of
from silcorr.correlate.data.errors import InputError, NotFoundError
from silcorr.correlate.data.records import Record
from silcorr.operations.bringup import BringupOperation
from silcorr.operations.compare import CompareOperation
from silcorr.reports.document import Bullets, Paragraph, Table
from silcorr.reports.formatting import counted
from silcorr.reports.views import bringup, ranking
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.layout import PageNumber, Part, paged, stretch
from silcorr.server.pages.links import about, asked

router = APIRouter()

Item = TypeVar("Item")


class _Wanted(Record):
    """What the address asks for, beside the operation's options."""

    page: PageNumber = 1
    part: PartName | None = None
    change: Literal["improved", "regressed"] | None = None
    model: str = ""
    against: str = ""

    @classmethod
    def of(cls, request: Request) -> "_Wanted":
        return cls.checked(
            **{name: own[-1] for name, own in asked(request).items() if own and name in cls.model_fields}
        )


@page_of(router, "/changes", CompareOperation, "Errors by model", "several models", without=["by", "worst"])
def _changes(request: Request, result: Comparison) -> list[Part]:
    if not (standings := result.standings):
        raise InputError("Name at least two runs of predictions.")
    about(request, predicted=result.predicted.name)
    wanted, rows = _Wanted.of(request), standings.workloads
    said = f"{counted(standings.pairs, 'workload')} in all."
    if wanted.change:
        new, old = wanted.model, wanted.against
        versus = {(model.run, contest.run): contest for model in result.models for contest in model.versus}
        if (new, old) not in versus:
            raise NotFoundError.among("model", old if new in standings.runs else new, standings.runs)
        rows = [each for each in rows if change_of(each.errors[old], each.errors[new]) == wanted.change]
        count = getattr(versus[new, old], wanted.change)
        said = f"{count:,} of {counted(standings.pairs, 'workload')} {wanted.change} from {old} to {new}."
    if len(standings.workloads) < standings.pairs:
        said += f" Only those among the {len(standings.workloads):,} on which the models differ most are listed."
    listed = _page(request, rows, wanted.page, lambda shown: ranking.errors_table(result, standings, shown))
    return [Paragraph(said), Bullets(result.warnings, warning=True), *listed]


@page_of(router, "/misses", BringupOperation, "Bring-up workloads", "three runs", without=["target"])
def _misses(request: Request, result: Bringup) -> list[Part]:
    about(request, predicted=asked(request)["model"], measured=asked(request)["silicon"])
    wanted, total = _Wanted.of(request), counted(len(result.workloads), "workload")
    rows = (miss for miss in result.workloads if wanted.part in (None, *miss.leads))
    said = f"{total} in all."
    if wanted.part:
        count = sum(lead.workloads or 0 for lead in result.leads if lead.kind == wanted.part)
        said = f"The part “{bringup.PARTS[wanted.part]}” matters in {count:,} of {total}."
    listed = _page(request, rows, wanted.page, lambda shown: bringup.misses_table(result, shown))
    return [Paragraph(said), Bullets(result.warnings, warning=True), *listed]


def _page(request: Request, rows: Iterable[Item], page: int, table: Callable[[Sequence[Item]], Table]) -> list[Part]:
    skip, limit = stretch(request, page)
    shown = list(islice(rows, skip, skip + limit + 1))
    return paged(request, [table(shown[:limit])], page, len(shown) > limit, ("Previous", "Next"))
