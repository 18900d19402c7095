"""Views of a report of gaps."""

from collections.abc import Sequence

from silcorr.correlate.analysis.gaps.results import Doubt, Fix, Gap, GapReport, ItemAtFault, Sawtooth
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command, flag
from silcorr.correlate.data.run import RunInfo
from silcorr.reports import links
from silcorr.reports.charts.gaps import biases, mape_left
from silcorr.reports.document import (
    Block,
    Bullets,
    Cell,
    Charts,
    Code,
    Document,
    Heading,
    Paragraph,
    Row,
    Sentence,
    Table,
    Verdict,
)
from silcorr.reports.formatting import ABSENT, counted, formatted, number, percent, quantity, whole
from silcorr.reports.markdown import render_blocks
from silcorr.reports.shortening import first_rows, shortened
from silcorr.reports.views import costs
from silcorr.reports.views.comparison import misses_table
from silcorr.reports.views.provenance import differences, provenance

_SHOWN_COUNTERS = 10
_SHOWN_ITEMS = 20
_NOISE = 5  # a MAPE that needs no explaining
_AGREES = 0.1  # percent of a counter's total
_LITTLE = 0.25  # gaps that mend less of the error make no headline
_LEGEND = (
    "Bias is the mean error of a gap's workloads, negative where the model is too low. Size is how far its own fix "
    "moves their predictions. Recoverable is the fall in overall MAPE from mending it once those above it are mended."
)
_DOUBTS: dict[Doubt, str] = {
    "unconfirmed": "No other pairs confirmed it.",
    "small": "It is smaller than the least size that was asked for.",
    "one family": "Only one family shows it.",
    "rival": "Another counter explains the error as well.",
    "explains little": "It leaves most of the error in its workloads, so it may only go with the cause.",
}


def summary(report: GapReport) -> list[Block]:
    """The report as the terminal shows it."""
    blocks = [*_opening(report), *_ranking(report)]
    for rank, gap in enumerate(report.gaps, 1):
        found = [_fix(report, gap), *_evidence(gap), *_named_items(gap), *_suspect(gap), _example(report, gap)]
        blocks += [Heading(f"{rank}. {gap.title}", 3), Bullets(found)]
    if any(gap.title != gap.rule and not gap.fix.costs for gap in report.gaps):
        blocks.append(Paragraph("Long rules are shortened here. --json and --output give them whole.", note=True))
    return blocks + _afterword(report)


def document(report: GapReport) -> Document:
    """The report as a page of its own."""
    blocks: list[Block] = [
        *section(report, report.warnings),
        *provenance({"Predicted": report.predicted, "Measured": report.measured}),
        *differences(report.differences, "Predicted", "Measured"),
    ]
    return Document(f"Gaps of {report.predicted.name} against {report.measured.name}", blocks)


def section(report: GapReport, warnings: list[str]) -> list[Block]:
    """The ranking, then each gap in full and as Markdown for a tracker."""
    blocks = [*_opening(report), Bullets(warnings, warning=True), *_ranking(report)]
    if report.gaps:
        blocks += [Paragraph(_LEGEND, note=True), Charts(lambda: [biases(report), mape_left(report)])]
    for rank, gap in enumerate(report.gaps, 1):
        blocks += [
            Heading(f"Gap {rank}: {gap.title}", 3),
            *_details(report, gap),
            Code(ticket(report, gap), folded="Markdown for a tracker"),
        ]
    return blocks + _afterword(report)


def verdict(report: GapReport) -> Verdict:
    """How many gaps there are and what they account for. An event that leads them is named."""
    scope = Sentence(links.to("pairs", counted(report.pairs, "pair"), metric=report.metric), f" of {report.metric}")
    if not report.gaps:
        leads = f" The errors give {counted(len(report.leads), 'lead')}." if report.leads else ""
        found = "Too few to tell: no search for gaps could run in" if report.too_few else "No gap was confirmed in"
        return Verdict(Sentence(f"{found} ", scope, f", whose MAPE is {percent(report.mape)}.{leads}"))
    first, left = report.gaps[0], report.gaps[-1].mape_left
    lead = Sentence(costs.explained(first.fix.costs, report), " ") if first.fix.costs else ""
    if left > (1 - _LITTLE) * report.mape:
        lead = "Most of the error is unexplained. "
    outcome = (
        f". Mending {'them' if report.gaps[1:] else 'it'} would take MAPE from {percent(report.mape)} to "
        f"{percent(left)}."
    )
    return Verdict(Sentence(lead, f"{counted(len(report.gaps), 'gap')} in ", scope, outcome))


def _opening(report: GapReport) -> list[Block]:
    said = []
    if report.gaps and report.raw and report.validated:
        said.append(
            f"On {counted(report.validated.pairs, 'held-out pair')}, the fixes take MAPE from "
            f"{percent(report.raw.mape)} to {percent(report.validated.mape)}."
        )
    if report.members:
        said.append(f"The {report.members:,} members of the groups were searched, so a gap's pairs are members.")
    return [verdict(report), *([Paragraph(" ".join(said))] if said else [])]


def ticket(report: GapReport, gap: Gap) -> str:
    """One gap as Markdown that stands on its own."""
    title = f"{report.predicted.name}: {report.metric} is off by {percent(gap.bias, signed=True, digits=1)}"
    blocks: list[Block] = [
        Heading(
            f"{report.predicted.name}: {gap.title}" if gap.fix.costs else f"{title} in {counted(gap.pairs, 'workload')}"
        ),
        Code(gap.rule),
        Paragraph(f"{_described(report.predicted)} against {_described(report.measured)}."),
        *_details(report, gap),
        *differences(report.differences, "Predicted", "Measured"),
    ]
    return render_blocks(blocks).rstrip()


def _described(run: RunInfo) -> str:
    stated = [f"{name} {value}" for name in ("model", "version", "design", "revision") if (value := getattr(run, name))]
    return f"{run.name} ({', '.join(stated)})" if stated else run.name


def _ranking(report: GapReport) -> list[Block]:
    rows: list[Row] = [
        (
            whole(rank),
            links.of_gap(report, gap, gap.title),
            gap.kind,
            links.of_gap(report, gap, whole(gap.pairs)),
            percent(gap.bias, signed=True, digits=1),
            percent(gap.size, digits=1),
            formatted(gap.recoverable, ",.2f"),
            percent(gap.mape_left),
        )
        for rank, gap in enumerate(report.gaps, 1)
    ]
    columns = ("#", "Gap", "Kind", "Pairs", "Bias", "Size", "Recoverable", "MAPE left")
    return [Table(columns, rows, "rllrrrrr")] if rows else []


def _interval(gap: Gap) -> str:
    return f"{gap.bias_interval.low:+z,.1f} to {gap.bias_interval.high:+z,.1f}%" if gap.bias_interval else ABSENT


def _details(report: GapReport, gap: Gap) -> list[Block]:
    held_out = gap.confirmation
    p_value = "p < 0.001" if held_out.p_value < 0.001 else f"p = {held_out.p_value:.3f}"
    excess = ""
    if abs(gap.excess - gap.bias) >= 0.1:
        excess = f", and would be {percent(gap.excess, signed=True, digits=1)} with the other gaps mended"
    tested = "that the search did not see" if not gap.fix.costs else "with their families as the units"
    found = [
        _fix(report, gap),
        *_evidence(gap),
        Sentence(
            "Bias in ",
            links.of_gap(report, gap, Cell(counted(gap.pairs, "pair"))),
            f" is {percent(gap.bias, signed=True, digits=1)} ({_interval(gap)})"
            f"{excess}. Recoverable: {gap.recoverable:,.2f} points of the overall MAPE.",
        ),
        *_suspect(gap),
        f"Confirmed on {counted(held_out.pairs, 'pair')} {tested}: "
        f"bias {percent(held_out.bias, signed=True, digits=1)}, adjusted {p_value}.",
    ]
    return [Bullets(found), *_items(gap), misses_table(gap.examples, report.unit, "Examples", report.metric)]


def _named_items(gap: Gap) -> list[str]:
    return [f"Items: {listed([item.name for item in gap.items], 4)}."] if gap.items else []


def _items(gap: Gap) -> list[Block]:
    def table(shown: Sequence[ItemAtFault]) -> Table:
        rows = [(item.name, whole(item.pairs), percent(item.bias, signed=True, digits=1)) for item in shown]
        title = "Items" if shown == gap.items else f"The commonest {len(shown)} of {len(gap.items):,} items"
        return Table(("Item", "Pairs", "Bias"), rows, "lrr", title)

    return shortened(gap.items, _SHOWN_ITEMS, table)


def _suspect(gap: Gap) -> list[str]:
    if not (counter := gap.counter):
        return []
    elsewhere = "" if gap.common else f" here and {percent(counter.elsewhere, signed=True, digits=1)} elsewhere"
    return [
        Sentence(
            "Look at ",
            links.to("metric", counter.name),
            ", whose error follows this one. "
            f"Its total is off by {percent(counter.total_error, signed=True, digits=1)}{elsewhere}.",
        )
    ]


def _evidence(gap: Gap) -> list[str]:
    return costs.evidence(gap.fix.costs) if gap.fix.costs else []


def _fix(report: GapReport, gap: Gap) -> str:
    if gap.fix.costs:
        return costs.explained(gap.fix.costs, report)
    return remedy(gap.fix, report.unit, ", along with the other gaps" if report.gaps[1:] else "")


def remedy(fix: Fix, unit: str, along: str = "") -> str:
    """A fix in a sentence or two."""
    return costs.explained(fix.costs) if fix.costs else f"To fix{along}: {_steps(fix, unit)}."


def _steps(fix: Fix, unit: str) -> str:
    slope, cost = fix.slope, fix.fixed_cost
    factors = [number(slope, 3).text] if slope else []
    factors += [f"{name}^{power:.3g}" for name, power in fix.powers.items()]
    is_idle = factors == ["1"] and (fix.sawteeth or cost is not None or fix.per_item is not None)
    steps = [f"multiply by {' * '.join(factors)}"] if factors and not is_idle else []
    steps += [_sawtooth(tooth) for tooth in fix.sawteeth]
    for size, wording in ((cost, "a fixed cost of {}"), (fix.per_item, "{} for each of these items")):
        if size is None:
            continue
        amount = quantity(abs(size), unit).text + (" cycles" if unit == "cycles" else "")
        steps.append(f"{'add' if size > 0 else 'take off'} {wording.format(amount)}")
    return "; ".join(steps)


def _sawtooth(tooth: Sawtooth) -> str:
    name, period, is_missing = tooth.feature, format(tooth.period, ".10g"), tooth.coefficient > 0
    cause = {
        "padding": f"rounding {name} up to a multiple of {period}",
        "ceiling": f"the distance from {name} up to a multiple of {period}",
        "remainder": f"the remainder of {name} over {period}",
        "alignment": f"{name} not being a multiple of {period}",
    }[tooth.form]
    return f"charge {'more' if is_missing else 'less'} for {cause} (up to {percent(tooth.height, digits=0)})"


def _example(report: GapReport, gap: Gap) -> str:
    miss = gap.examples[0]
    predicted, measured = (quantity(value, report.unit) for value in (miss.predicted, miss.measured))
    return f"Typical: {miss.workload} is predicted at {predicted} and measured at {measured}."


def _counters(report: GapReport) -> list[Block]:
    agreeing = [c.name for c in report.counters if not c.tracks and c.pairs and abs(c.total_error or 0) < _AGREES]
    rows = [
        (
            links.to("metric", c.name),
            number(c.correlation, 2),
            "yes" if c.tracks else "no",
            percent(c.total_error, signed=True, digits=1),
        )
        for c in report.counters
        if c.pairs and c.name not in agreeing
    ]
    title = f"Which counter's error tracks the error in {report.metric}"
    table = Table(("Counter", "Correlation", "Tracks", "Error of its total"), rows, title=title)
    line = Paragraph(f"The two sides agree in their totals of {listed(agreeing, 8)}.", note=True)
    return [*first_rows(table, _SHOWN_COUNTERS, "counter"), *([line] if agreeing else [])]


def _afterword(report: GapReport) -> list[Block]:
    """What changed, the leads, the counters, and what to try where the gaps leave most of the error."""
    more = [*_leads(report), *_advice(report)]
    more = [Heading("To find more", 3), *more] if more else []
    return [*_changes(report), *more, *costs.stacks(report), *_counters(report), *costs.unnamed(report)]


def _leads(report: GapReport) -> list[Block]:
    rows: list[Row] = [
        (
            costs.explained(lead.costs, report) if lead.costs else lead.rule,
            links.of_gap(report, lead, whole(lead.pairs)),
            percent(lead.bias, signed=True, digits=1),
            _DOUBTS[lead.doubt],
        )
        for lead in report.unconfirmed
    ]
    return [Table(("Lead", "Pairs", "Bias", "Why it is no gap"), rows, "lrrl")] if rows else []


def _advice(report: GapReport) -> list[Block]:
    """What to do about the error that the gaps leave, if that is much of it."""
    left = report.gaps[-1].mape_left if report.gaps else report.mape
    if left <= max(report.mape / 2, _NOISE):
        return []
    error, said = "The error that is left" if report.gaps else "The error", []
    if report.follows:
        said.append(f"{error} varies with {listed(report.follows, 12)}, but no rule for it was confirmed.")
    if report.few_pairs:
        count = counted(report.groups, "pair" if report.groups == report.pairs else "group")
        said.append(f"With only {count}, a real gap can go unconfirmed. Measure more workloads.")
    elif report.follows:
        said.append(f"A correction may still learn it: try `{command('fit')}`.")
    if report.searched and not report.follows and not report.leads:
        said.append(
            f"{error} shows no clear link with {listed(report.searched, 12)}. If it is more than noise, describe the "
            f"workloads further: with ingest {flag('--feature')} or {flag('--items')}, or under [features] in "
            "silcorr.toml."
        )
    return [Bullets(list(map(Message, said)))] if said else []


def _changes(report: GapReport) -> list[Block]:
    if not (since := report.since):
        return []
    statuses = [change.status for change in report.changes]
    counts = [f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses)]
    rows = [
        (
            c.status,
            links.of_gap(report, c, c.title),
            whole(c.pairs),
            *(percent(size, digits=1) for size in (c.size_before, c.size_after, c.mape_before, c.mape_after)),
        )
        for c in report.changes
    ]
    sentence = Paragraph(
        f"Since {since.predicted.name} against {since.measured.name}, MAPE went from {percent(since.mape_before)} to "
        f"{percent(since.mape_after)} on the {counted(since.pairs, 'workload')} that both have. "
        f"Gaps: {', '.join(counts) or 'none could be confirmed in either'}."
    )
    columns = ("Status", "Gap", "Pairs", "Size before", "Size after", "MAPE before", "MAPE after")
    table = [Table(columns, rows, "llrrrrr")] if rows else []
    return [Heading("Closed and opened", 3), sentence, *table]
