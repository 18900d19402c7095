"""The requests by which `trace` follows its rules on the worklist."""

import hashlib

from silcorr.baselines.worklist.results import UpdatedWorklist, WorklistScope
from silcorr.baselines.worklist.traced import TracedRule, follow_rules, known_rules
from silcorr.baselines.worklist.visits import Visit, VisitedRun
from silcorr.correlate.analysis.traces.results import InstructionGap, TracedWorkload, TraceReport
from silcorr.correlate.analysis.traces.rules import InstructionRule
from silcorr.correlate.data.records import Result
from silcorr.correlate.store.database import Database
from silcorr.seam.requests import Request


class KnownRules(Result):
    """The rules on a worklist of traces."""

    rules: list[InstructionRule]


class ListTracedRules(Request[KnownRules]):
    """Give the rules that the next traces must measure again."""

    operation = "traced-rules"
    scope: WorklistScope

    def execute(self, database: Database) -> KnownRules:
        return KnownRules(rules=list(map(InstructionRule.model_validate_json, known_rules(database, self.scope))))


class FollowedTrace(TraceReport):
    """A comparison of traces, and the worklist after it."""

    worklist: UpdatedWorklist


class FollowTrace(Request[FollowedTrace]):
    """Update a worklist with the rules that the client measured in two traces."""

    operation = "follow-trace"
    writes = True
    repeatable = True
    scope: WorklistScope
    report: TraceReport

    def execute(self, database: Database) -> FollowedTrace:
        report = self.report
        digest = hashlib.sha256(report.model_dump_json(include={"workloads", "gaps"}).encode()).hexdigest()
        sides = (
            VisitedRun(name=name, digest=digest, at=None, is_stored=False)
            for name in (report.predicted, report.measured)
        )
        rules = [_traced(gap, report) for gap in (*report.gaps, *report.known)]
        worklist = follow_rules(database, self.scope, Visit(predicted=next(sides), measured=next(sides)), rules)
        return FollowedTrace(**dict(report), worklist=worklist).warned(worklist.warnings)


def _traced(gap: InstructionGap, report: TraceReport) -> TracedRule:
    own = [each for each in report.workloads if each.workload in gap.workloads]
    share = 100 * gap.events / max(sum(each.measured for each in own), 1)
    return TracedRule(
        rule=gap.rule,
        definition=gap.definition.model_dump_json(),
        per_event=gap.per_event,
        workloads=[each.workload for each in own if not _is_cut_short(each)],
        size=abs(share * gap.per_event),
        noise=abs(share * gap.standard_error),
        recoverable=gap.recoverable,
    )


def _is_cut_short(workload: TracedWorkload) -> bool:
    """A trace that merely stops cannot show that a rule is mended in the rest."""
    parting = workload.parts_at
    return not workload.is_whole and parting is not None and not (parting.predicted and parting.measured)
