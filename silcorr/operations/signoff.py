"""Say for which workloads a model is proven good enough."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.baselines.signoff.proof import bound_of
from silcorr.baselines.signoff.review import Signoff, SignoffOptions, sign_off
from silcorr.baselines.signoff.waivers import ClassWaiver
from silcorr.baselines.worklist import store
from silcorr.baselines.worklist.results import FollowedGap
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.matching.pairing import align_and_pair
from silcorr.correlate.store.corrected import trained_pairs
from silcorr.correlate.store.database import Database, now
from silcorr.correlate.store.loading import select
from silcorr.operations._options import AlsoReport, Group, MeasuredRun, OneMetric, PredictedRun, Seed, ToleranceText
from silcorr.operations._selecting import Selecting, SelectingRequest
from silcorr.reports.output import report_writer
from silcorr.reports.views.signoff import document, summary
from silcorr.seam.client import Assigned, Client, Names, assignments, names
from silcorr.seam.declaration import Operation, Option
from silcorr.suites import Suite


class NoTargetError(InputError):
    """Neither the options nor the suite say what is good enough."""


@dataclass(frozen=True)
class SignoffOperation(Selecting, Operation[Signoff]):
    """Hold each class of workloads to the targets. Exits with 1 unless every class passes or is waived.

    Example: silcorr signoff model rtl --by dtype --target 'mape <= 5' --output signoff.html
    """

    show = staticmethod(summary)
    predicted: PredictedRun
    measured: MeasuredRun
    _: KW_ONLY
    by: Annotated[Names, Option("FEATURE", "Each value is a class. Default: the suite's, or else one class.")] = None
    target: Annotated[Names, Option("T", "Such as 'mape <= 5' or 'abs(bias) < 2'. Default: the suite's.")] = None
    waive: Annotated[Assigned, Option("CLASS=REASON", "Let this class off, and record why.")] = None
    metric: OneMetric = None
    group: Group = None
    tolerance: ToleranceText = None
    output: AlsoReport = None
    seed: Seed = 0

    def perform(self, client: Client) -> Signoff:
        write = report_writer(self.output, document)
        selection = self.two_runs(client, self.metric, self.predicted, self.measured)
        suite = client.settings.suites.get(selection.suite or "", Suite())
        if not (targets := names(self.target) or suite.targets):
            raise NoTargetError(f"Say what is good enough, as in {flag('--target', 'mape <= 5')}, or in a suite.")
        for target in targets:
            bound_of(target)
        waived = assignments("--waive", self.waive).items()
        options = SignoffOptions.checked(
            targets=targets,
            by=names(self.by) or suite.by,
            group=names(self.group),
            tolerance=client.tolerance(self.tolerance),
            waivers=[
                *([] if self.by else suite.waivers),  # they name the suite's own classes
                *(ClassWaiver.checked("--waive", value=value, reason=reason) for value, reason in waived),
            ],
            seed=self.seed,
        )
        return write(client.send(SignOff(selection=selection, options=options)))

    def fails(self, result: Signoff) -> bool:
        return result.verdict != "pass"


class SignOff(SelectingRequest[Signoff]):
    """Judge each class of workloads."""

    operation = "signoff"
    options: SignoffOptions

    def execute(self, database: Database) -> Signoff:
        selected = select(database, self.selection)
        alignment, pairs = align_and_pair(selected.runs[0], selected.runs[1], selected.metric, selected.matching)
        is_trained, doubts = trained_pairs(database, selected, pairs)
        result = sign_off(selected, alignment, pairs, is_trained, self.options, now())
        return result.model_copy(update={"gaps": _gaps(database, result)}).warned(doubts)


def _gaps(database: Database, result: Signoff) -> list[FollowedGap] | None:
    """What is not closed on any worklist of this design, model and metric."""
    design = result.measured.design or result.predicted.design
    with database.reading() as connection:
        scopes = [
            scope
            for scope in (each.scope for each in store.worklists(connection))
            if (scope.design, scope.metric.casefold()) == (design, result.metric.casefold())
            and (None in (scope.model, result.predicted.model) or scope.model == result.predicted.model)
        ]
        gaps = store.load_gaps(connection)
    return [gap for gap in gaps if gap.scope in scopes and gap.status != "closed"] if scopes else None
