"""The workloads behind the counts of a ranking, a bring-up review and a check of speed-ups, a page at a time."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Literal, TypeVar

from fastapi import APIRouter, Request

from silcorr.correlate.analysis.bringup.results import Bringup, PartName
from silcorr.correlate.analysis.comparison import CompareOptions, Comparison
from silcorr.correlate.analysis.contests import ListedWorkloads
from silcorr.correlate.analysis.speedup import Speedup
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.records import Record
from silcorr.operations.bringup import BringupOperation
from silcorr.operations.check_speedup import SpeedupOperation
from silcorr.operations.compare import CompareOperation
from silcorr.reports.document import Bullets, Paragraph, Table
from silcorr.reports.formatting import counted
from silcorr.reports.views import bringup, ranking, speedup
from silcorr.seam.client import Client
from silcorr.server.pages.choosing import page_of
from silcorr.server.pages.layout import PageNumber, Part, paged, stretch
from silcorr.server.pages.links import about, about_best, asked

router = APIRouter()

Item = TypeVar("Item")
_STEPS = ("Previous", "Next")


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


@dataclass(frozen=True, kw_only=True)
class _ChangesOperation(CompareOperation):
    """A ranking, with other workloads in its standings."""

    listed: ListedWorkloads | None = None

    def options(self, client: Client) -> CompareOptions:
        return super().options(client).model_copy(update={"listed": self.listed or ListedWorkloads()})


def _listed_changes(request: Request) -> dict[str, ListedWorkloads]:
    wanted = _Wanted.of(request)
    skip, limit = stretch(request, wanted.page)
    return {
        "listed": ListedWorkloads(skip=skip, limit=limit, **wanted.model_dump(include={"change", "model", "against"}))
    }


@page_of(
    router,
    "/changes",
    _ChangesOperation,
    "Errors by model",
    "several models",
    fixed=_listed_changes,
    without=["by", "worst"],
)
def _changes(request: Request, result: Comparison) -> list[Part]:
    if not (standings := result.standings):
        raise InputError("Name at least two runs of predictions.")
    about_best(request, [model.run for model in result.models])
    wanted, count = _Wanted.of(request), standings.pairs
    said = f"{counted(count, 'workload')} in all."
    if wanted.change:
        new, old = wanted.model, wanted.against
        contests = (each for model in result.models for each in model.versus if (model.run, each.run) == (new, old))
        count = sum(getattr(contest, wanted.change) for contest in contests)
        said = f"{count:,} of {counted(standings.pairs, 'workload')} {wanted.change} from {old} to {new}."
    table, has_more = (
        ranking.errors_table(result, standings, standings.workloads),
        count > sum(stretch(request, wanted.page)),
    )
    return [
        Paragraph(said),
        Bullets(result.warnings, warning=True),
        *paged(request, [table], wanted.page, has_more, _STEPS),
    ]


def _listed_choices(request: Request) -> dict[str, int]:
    return {"listed": sum(stretch(request, _Wanted.of(request).page)) + 1}


@page_of(router, "/choices", SpeedupOperation, "Wrong choices", "four runs", fixed=_listed_choices)
def _choices(request: Request, result: Speedup) -> list[Part]:
    about(request, predicted=asked(request)["new_predicted"], measured=asked(request)["new_measured"])
    said = f"{counted(result.wrong + result.missed, 'workload')} in all, the costliest first."
    listed = _page(request, result.wrong_choices, _Wanted.of(request).page, partial(speedup.choices_table, result))
    return [Paragraph(said), Bullets(result.warnings, warning=True), *listed]


@page_of(router, "/misses", BringupOperation, "Bring-up workloads", "three runs", without=["target"])
def _misses(request: Request, result: Bringup) -> list[Part]:
    about(request, predicted=asked(request)["model"], measured=None if result.boards else asked(request)["silicon"])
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
    return paged(request, [table(shown[:limit])], page, len(shown) > limit, _STEPS)
