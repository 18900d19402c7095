"""Views of a comparison of traces. The page leads from a workload to a function to its instructions."""

from collections.abc import Mapping, Sequence

from silcorr.correlate.analysis.traces.results import (
    FunctionListing,
    Place,
    TracedWorkload,
    TracePoint,
    TraceReport,
    TypicalPass,
)
from silcorr.reports import links
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Document,
    Figures,
    Heading,
    Link,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import counted, formatted, more_in_json, number, percent, whole
from silcorr.reports.shortening import first_rows

_ROWS, _PLACES = 12, 5
_PAGE_PLACES = 10
_Anchors = Mapping[tuple[str, str | None], str]
"""The id of each workload's section and of each function's, by the workload and the function or None."""


def summary(result: TraceReport) -> list[Block]:
    """The result as the terminal shows it."""
    worst = sorted(result.workloads, key=lambda each: (each.is_whole, -abs(each.error or 0)))
    blocks = [_verdict(result), *_rules(result, _ROWS), *_places("Blocks", result.places, _PLACES, {})]
    blocks += [_workloads(worst[:_ROWS], {}), *more_in_json(len(worst) - _ROWS)]
    blocks += [Paragraph(f"{each.workload}: {_parting(each)}") for each in worst[:_PLACES] if each.parts_at]
    return blocks + ([Paragraph(f"Stored as the run {result.run}.")] if result.run else [])


def document(result: TraceReport) -> Document:
    """The rules, the places, and then each workload with the listings of its functions."""
    anchors: dict[tuple[str, str | None], str] = {
        (each.workload, None): f"workload-{n}" for n, each in enumerate(result.workloads, 1)
    }
    anchors |= {(each.workload, each.function): f"function-{n}" for n, each in enumerate(result.listings, 1)}
    blocks: list[Block] = [_verdict(result), Bullets(result.warnings, warning=True), _figures(result)]
    blocks += (
        [Heading("Rules"), *_rules(result, len(result.gaps)), *_moved(result)]
        if result.gaps or result.moved or result.lag
        else []
    )
    blocks += [Heading("Workloads"), _workloads(result.workloads, anchors)]
    blocks += [Heading("Places")] if result.places else []
    for title, places in (("Functions", result.functions), ("Loops", result.loops), ("Blocks", result.places)):
        blocks += _places(title, places, _PAGE_PLACES, anchors)
    for workload in result.workloads:
        blocks += _section(result, workload, anchors)
    return Document(f"Traces of {result.predicted} against {result.measured}", blocks)


def _verdict(result: TraceReport) -> Verdict:
    scope = "" if result.is_whole else " This is of the aligned instructions alone, which are not all."
    raw = percent(result.raw.mape)
    if result.gaps:
        more = f" and {len(result.gaps) - 1} more" if result.gaps[1:] else ""
        if not result.validated.pairs:
            outcome = f"take the MAPE from {raw} to {percent(result.fitted.mape)}. Another program must check that."
        elif (result.validated.mape or 0) < (result.raw.mape or 0):
            outcome = f"take the MAPE from {raw} to {percent(result.validated.mape)} on held-out programs."
        else:
            outcome = f"not lower the MAPE of {raw} on held-out programs."
        return Verdict(f"{result.gaps[0].description} Mending that{more} would {outcome}{scope}", "bad")
    if result.places and result.raw.max_ape:
        first = result.places[0]
        where = f"{_signed(first.missing)} cycles, at {first.pc} in {first.function} of {first.workload}"
        return Verdict(f"No rule was found, and the MAPE is {raw}. The largest difference is {where}.{scope}")
    aligned = counted(sum(each.aligned for each in result.workloads), "instruction")
    is_right = result.is_whole and not result.places and result.raw.within_tolerance == 100
    return Verdict(f"No gap was found in {aligned}, and the MAPE is {raw}.{scope}", "good" if is_right else "neutral")


def _figures(result: TraceReport) -> Figures:
    figures: list[tuple[str, Cell | str]] = [("MAPE", percent(result.raw.mape))]
    if result.gaps:
        figures += [("With the rules", percent(result.fitted.mape))]
        figures += [
            ("On held-out programs", percent(result.validated.mape) if result.validated.pairs else "too few to tell")
        ]
    figures += [("Aligned instructions", whole(sum(each.aligned for each in result.workloads)))]
    return Figures([*figures, *([("Run", links.to("run", result.run))] if result.run else [])])


def _rules(result: TraceReport, most: int) -> list[Block]:
    gaps = result.gaps[:most]
    columns: dict[str, Row] = {
        "#": [whole(rank) for rank in range(1, len(gaps) + 1)],
        "Instructions": [
            each.definition.subject() + f", for each of {each.definition.per}" * bool(each.definition.per)
            for each in gaps
        ],
        "Missing": [formatted(each.per_event, "+z,.3g" if abs(each.per_event) < 100 else "+,.0f") for each in gaps],
        "Varies": [f"{each.low:.3g} to {each.high:.3g}" if each.varies else "" for each in gaps],
        "Events": [whole(each.events) for each in gaps],
        "Recoverable": [formatted(each.recoverable, "z.2f") for each in gaps],
        "Confirmed in": [
            f"{each.confirmed_on} of {len(each.workloads)}" if result.validated.pairs else "" for each in gaps
        ],
    }
    alike = [
        f"Rule {rank}, {each.rule}, cannot be told here from {' or '.join(each.alike)}."
        for rank, each in enumerate(gaps, 1)
        if each.alike
    ]
    table = Table.of(columns, set(columns) - {"Instructions"})
    return (
        [table, *more_in_json(len(result.gaps) - most), *(Paragraph(each, note=True) for each in alike)] if gaps else []
    )


def _moved(result: TraceReport) -> list[Block]:
    lag = [f"The model charges every wait one instruction {'later' if result.lag > 0 else 'earlier'}."] * bool(
        result.lag
    )
    moved = [*lag, *(each.description for each in result.moved[:_PLACES])]
    return [Paragraph(" ".join(["Cycles that only change places are no gap.", *moved]), note=True)] if moved else []


def _workloads(workloads: Sequence[TracedWorkload], anchors: _Anchors) -> Table:
    def coverage(each: TracedWorkload) -> str:
        shares = (int(10 * side.coverage) / 10 for side in (each.predicted_trace, each.measured_trace))
        return " / ".join(f"{share:g}%" for share in shares)

    columns: dict[str, Row] = {
        "Workload": [_link(each.workload, anchors.get((each.workload, None))) for each in workloads],
        "Aligned": [whole(each.aligned) for each in workloads],
        "Of model / reference": [coverage(each) if each.parts_at else "" for each in workloads],
        "Predicted": [whole(each.predicted) for each in workloads],
        "Measured": [whole(each.measured) for each in workloads],
        "Error": [percent(each.error, signed=True) for each in workloads],
        "Held out": [
            "" if each.held_out_error is None else percent(each.held_out_error, signed=True) for each in workloads
        ],
    }
    return Table.of(columns, set(columns) - {"Workload"}, "Cycles of the aligned instructions")


def _places(
    title: str, places: Sequence[Place], most: int, anchors: _Anchors, *, names_workload: bool = True
) -> list[Block]:
    columns: dict[str, Row] = {
        "Workload": [
            _link(each.workload, anchors.get((each.workload, None))) if names_workload else "" for each in places
        ],
        "Function": [_link(each.function, anchors.get((each.workload, each.function))) for each in places],
        "Start": [each.start for each in places],
        "Most wrong": [f"{each.pc} {each.instruction}" for each in places],
        "Executions": [whole(each.executions) for each in places],
        "Missing": [_signed(each.missing) for each in places],
        "Unexplained": [_signed(each.unexplained) if round(each.unexplained) else "" for each in places],
    }
    return first_rows(Table.of(columns, ("Executions", "Missing", "Unexplained"), title), most)


def _section(result: TraceReport, workload: TracedWorkload, anchors: _Anchors) -> list[Block]:
    name = workload.workload
    error = percent(workload.error, signed=True)
    totals = f"The model takes {workload.predicted:,} cycles and the reference {workload.measured:,}: "
    blocks: list[Block] = [
        Heading(name, anchor=anchors[name, None]),
        Paragraph(Sentence(totals, error, f". {_parting(workload)}")),
    ]
    if most := [f"{_signed(each.missing)} at {each.events:,} {each.opcode}" for each in workload.opcodes]:
        blocks.append(Paragraph(f"Cycles missing by opcode: {', '.join(most)}."))
    own = [each for each in result.functions if each.workload == name]
    blocks += _places("Functions", own, _PAGE_PLACES, anchors, names_workload=False)
    for listing in (each for each in result.listings if each.workload == name):
        blocks += [Heading(listing.function, 3, anchors[name, listing.function]), *_listing(result, listing)]
        blocks += [_pass(each) for each in result.passes if (each.workload, each.function) == (name, listing.function)]
    return blocks


def _parting(workload: TracedWorkload) -> str:
    def point(at: TracePoint | None) -> str:
        return f"retires {at.instruction} at {at.pc}" if at else "has ended"

    if not (parting := workload.parts_at) or not (first := parting.predicted or parting.measured):
        return "Both retire the same instructions."
    stretches = "1 common stretch" if workload.stretches == 1 else f"{workload.stretches:,} common stretches"
    return (
        f"The sides first part at instruction {first.number:,}, where the model {point(parting.predicted)} and the "
        f"reference {point(parting.measured)}. They have {stretches}."
    )


def _listing(result: TraceReport, listing: FunctionListing) -> list[Block]:
    lines, subjects = listing.instructions, {rank: gap.definition.subject() for rank, gap in enumerate(result.gaps, 1)}
    columns: dict[str, Row] = {
        "Address": [each.pc for each in lines],
        "Instruction": [each.instruction for each in lines],
        "Executions": [whole(each.executions) for each in lines],
        "Predicted": [number(each.predicted, 3) for each in lines],
        "Measured": [number(each.measured, 3) for each in lines],
        "All missing": [_signed(each.missing) if round(each.missing) else "" for each in lines],
        "Rule": ["; ".join(f"{rank}. {subjects.get(rank, '')}" for rank in each.gaps) for each in lines],
    }
    title = "The cycles of one execution, and those missing in all once neighbours have cancelled"
    table = Table.of(columns, ("Executions", "Predicted", "Measured", "All missing"), title)
    rest = f"{counted(listing.left_out, 'instruction')} that matter less are left out."
    return [table, *([Paragraph(rest, note=True)] if listing.left_out else [])]


def _pass(typical: TypicalPass) -> Table:
    rows = [
        (
            each.pc,
            each.instruction,
            whole(each.predicted),
            whole(each.measured),
            _signed(each.measured - each.predicted),
        )
        for each in typical.steps
    ]
    title = f"A typical pass of the loop at {typical.start}: the cycle in which each instruction retires"
    return Table(("Address", "Instruction", "Predicted", "Measured", "Missing so far"), rows, "llrrr", title)


def _signed(cycles: float) -> Cell:
    return formatted(cycles, "+z,.0f")


def _link(text: str, anchor: str | None) -> Link | str:
    return Link(text, f"#{anchor}") if anchor else text
