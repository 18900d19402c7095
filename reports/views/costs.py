"""The words for a cost, and the views of stacks."""

import re
from collections.abc import Sequence

from silcorr.correlate.analysis.gaps.counters.readings import words
from silcorr.correlate.analysis.gaps.counters.results import Alternative, Cost, Stack
from silcorr.correlate.analysis.gaps.results import GapReport
from silcorr.correlate.data.errors import listed
from silcorr.reports import links
from silcorr.reports.charts.costs import side_by_side, waterfall
from silcorr.reports.document import Block, Cell, Charts, Paragraph, Row, Sentence, Table
from silcorr.reports.formatting import counted, number, percent, quantity

_UNITS = {"B": "byte", "s": "second", "cycles": "cycle"}
_ACRONYM = re.compile(r"\b(l\d[id]?|llc|[id]?tlb|dram|btb|rob|dma|mac|sram)\b")
_RATE = re.compile(r" (per .*|[a-z]?pk[ic]|rate|ratio|pct|percent|count)$")


def explained(costs: Sequence[Cost], report: GapReport | None = None) -> str:
    """The counters of one gap. A wait comes with what the model already charges for it.

    With their `report`, a count of workloads leads to them.
    """
    first, *charges = costs
    if not first.is_wait:
        return Sentence(*[part for cost in costs for part in (" ", sentence(cost, report))][1:])
    charged = " and ".join(_charge(-cost.per_event, cost) for cost in charges)
    waits = f"The reference waits in {first.metric}, at {_amount(first.per_event, first.unit)} for each that it counts"
    if _is_share(first, first.unit):
        waits = f"The reference's total holds {_charge(first.per_event, first)}"
    return f"{waits}. For that the model charges {charged or 'nothing'}."


def evidence(costs: Sequence[Cost]) -> list[str]:
    """Each counter's interval, and what it cannot be told from."""

    def reading(other: Alternative, unit: str) -> str:
        size = (
            f"{_share(other.per_event)} of it" if _is_share(other, unit) else f"{_amount(other.per_event, unit)} each"
        )
        return f"a wrong {other.fault} of {other.metric} ({size})"

    def ends(cost: Cost) -> str:
        both, is_share = (cost.interval.low, cost.interval.high), _is_share(cost, cost.unit)
        return " to ".join(_share(end) if is_share else quantity(end, cost.unit).text for end in both)

    intervals = "; ".join(f"{ends(cost)} for {cost.metric}" for cost in costs)
    return [
        f"95% interval: {intervals}.",
        *(
            f"These workloads cannot tell {cost.metric} from {listed([reading(o, cost.unit) for o in cost.alike], 4)}."
            for cost in costs
            if cost.alike
        ),
    ]


def sentence(cost: Cost, report: GapReport | None = None) -> str:
    """One cost in the model's own terms."""
    amount, event = _amount(abs(cost.per_event), cost.unit), _event(cost)
    if not (miscount := cost.miscount):
        if _is_share(cost, cost.unit):
            fault = "is missing from" if cost.per_event > 0 else "should be taken off"
            return f"{_charge(abs(cost.per_event), cost)} {fault} the model's total."
        verb, excess = ("are", "many") if _is_plural(abs(cost.per_event), cost.unit) else ("is", "much")
        fault = f"{verb} missing" if cost.per_event > 0 else f"too {excess} {verb} charged"
        return f"{amount} {fault} for each {event}."
    where: Cell | str = counted(miscount.pairs, "workload")
    if miscount.feature:
        where = f"{miscount.feature} {listed(miscount.values, 6)}"
    elif report:
        where = links.of_events(report, Cell(str(where)), miscounted=cost.metric)
    error = miscount.error
    off = "wrong" if error is None or abs(error) < 0.5 else f"{abs(error):,.0f}% {'low' if error < 0 else 'high'}"
    if _is_share(cost, cost.unit):
        return Sentence(
            f"The model's {cost.metric} is {off} in ", where, f", and {cost.per_event:.0%} of that shows in the total."
        )
    each = "each" if cost.counts != "rate" and cost.metric != "time" else f"for each {event}"
    what = f"count of {cost.metric}" if cost.counts == "events" and cost.metric != "time" else cost.metric
    return Sentence(f"The model's {what} is {off} in ", where, f", at {amount} {each}.")


def stacks(report: GapReport) -> list[Block]:
    """Each stack side by side, and as a waterfall."""
    return [block for stack in report.stacks for block in _stack(stack)]


def unnamed(report: GapReport) -> list[Block]:
    """That no cost was found, and which counters were never candidates."""
    if not (search := report.cost_search):
        return []
    said = []
    if not report.costs and search.counters > 1:
        said.append(f"No wrong cost or count was confirmed among {counted(search.counters, 'counter')}.")
    if names := [name for name in search.consequences if name.casefold() not in ("time", "cycles", "ipc", "cpi")]:
        said.append(f"Set aside as consequences of {report.metric}: {listed(names, 8)}. The JSON says why.")
    return [Paragraph(" ".join(said), note=True)] if said else []


def _stack(stack: Stack) -> list[Block]:
    unit = "" if stack.unit.startswith("cycles") else stack.unit
    lines = [(part.name, part.predicted, part.measured, part.difference) for part in stack.parts]
    lines.append(("Total", stack.predicted, stack.measured, stack.measured - stack.predicted))
    rows: list[Row] = [(name, *(quantity(value, unit) for value in values)) for name, *values in lines]
    title = f"Stack of {stack.name}, in {stack.unit}, over {counted(stack.pairs, 'pair')}"
    blocks: list[Block] = [Table(("Part", "Predicted", "Measured", "Missing"), rows, title=title)]
    if not stack.adds_up:
        doubt = "These parts do not make up the whole, and may overlap. (other) is the total less their sum."
        blocks.append(Paragraph(doubt, note=True))
    return [*blocks, Charts(lambda: [side_by_side(stack), waterfall(stack)])]


def _event(cost: Cost) -> str:
    """One of what a counter counts: ``l2_misses`` and ``l2_mpki`` give ``L2 miss``. Other names stand as they are."""
    if cost.counts == "rate":
        return f"instruction and each unit of {cost.metric}"
    if cost.counts == "part" and not words(cost.metric).endswith(("stalls", "events", "count", "slots")):
        return f"{_UNITS.get(cost.unit, 'joule')} of {cost.metric}"
    if cost.metric == "time":
        return "second"
    text = _RATE.sub("", words(cost.metric).replace("branch mpki", "branch misses").replace(" mpki", " misses"))
    single = re.sub(r"(?<=ss|ch|sh)es$|(?<=[a-z]{2}[^su\d ])s$", "", re.sub("ies$", "ys", text))
    if single == words(cost.metric) and not single.endswith(("miss", "mispredict", "hit", "access")):
        return f"event of {cost.metric}"
    return _ACRONYM.sub(lambda found: found[0].upper(), single)


def _is_share(cost: Cost | Alternative, unit: str) -> bool:
    """Whether the counter is itself an energy or a power, so that its cost is a share of it and has no unit."""
    return (cost.counts, unit) == ("part", "J")


def _share(value: float) -> str:
    return percent(100 * value, digits=1).text


def _charge(value: float, cost: Cost) -> str:
    if _is_share(cost, cost.unit):
        return f"{_share(value)} of {cost.metric}"
    return f"{_amount(value, cost.unit)} for each {_event(cost)}"


def _is_plural(value: float, unit: str) -> bool:
    return unit == "cycles" and float(f"{value:.2g}") != 1


def _amount(value: float, unit: str) -> str:
    if unit != "cycles":
        return quantity(float(f"{value:.3g}"), unit).text
    return f"{number(value, 2)} cycle{'s' * _is_plural(value, unit)}"
