"""Views of a routing."""

from silcorr.correlate.data.messages import Message, flag
from silcorr.hw.landscape.route import Routing
from silcorr.reports.document import Block, Bullets, Document, Paragraph, Table, Verdict
from silcorr.reports.formatting import counted, percent, whole
from silcorr.reports.views.provenance import provenance
from silcorr.reports.views.terrain import RatePrefix, cliff_table, pictures, roughness_table

_STAGES = {"variant": "Best variant", "pad": "Padding", "split": "Splitting"}


def summary(routing: Routing, output: object = None) -> list[Block]:
    """The routing as the terminal shows it."""
    return [*_verdict(routing), *_findings(routing), *([Paragraph(f"Wrote {output}")] if output else [])]


def document(routing: Routing) -> Document:
    """The routing as a report."""
    blocks = [*_verdict(routing), Bullets(routing.warnings, warning=True), *_findings(routing)]
    return Document(f"Routes for {routing.run.name}", [*blocks, *provenance({"Planned on": routing.run})])


def _verdict(routing: Routing) -> list[Block]:
    before, after = (_scale(routing)(own.mean_throughput) for own in (routing.before, routing.after))
    bound = ""
    if routing.upper_bound:
        free = "padding" if routing.prices.pad_bandwidth is None else "accumulation"
        bound = f" That is an upper bound, since {free} is taken to be free."
    if routing.planned:
        note = (
            f"The plan was made on {routing.planned.priced_on}, where it gains "
            f"{percent(routing.planned.gain, signed=True)}. On {routing.priced_on} it makes "
            f"{routing.slower_shapes:,} of {counted(routing.after.shapes, 'shape')} slower."
        )
    else:
        note = (
            f"A plan gains from the noise in the times that it is made from. Check it with {flag('--replay', 'RUN')}."
        )
    gain = percent(routing.gain, signed=True)
    return [
        Verdict(f"Routing takes the mean throughput of {routing.priced_on} from {before} to {after} ({gain}).{bound}"),
        Paragraph(Message(note)),
    ]


def _findings(routing: Routing) -> list[Block]:
    rate, before, after = _scale(routing), routing.before, routing.after
    stages = {_STAGES[name]: stage for name, stage in routing.stages.items() if routing.variants or name != "variant"}
    start = f"Before, with {routing.default_variant}" if routing.variants else "Before"
    rows = [
        (
            label,
            rate(stage.mean_throughput),
            percent(stage.gain, signed=True),
            percent(stage.share, digits=1),
            whole(stage.shapes_changed),
        )
        for label, stage in stages.items()
    ]
    blocks: list[Block] = [
        Table(
            ("Stage", "Mean throughput", "Gain", "Share", "Shapes changed"),
            [(start, rate(before.mean_throughput), "", "", ""), *rows],
            title=f"Stages, over {counted(before.shapes, 'shape')}",
        ),
        roughness_table(routing.grid, [("Before", before.roughness), ("After", after.roughness)], rate),
        Paragraph(
            f"Cliffs of {routing.cliff_threshold:.3g}% or more: {before.cliff_count:,} before, "
            f"{after.cliff_count:,} after."
        ),
        *pictures(routing.cuts, routing.unit, routing.cliff_threshold, "the shape that gains the most"),
    ]
    if routing.variants:
        fastest = [(name, whole(count)) for name, count in routing.variants.items()]
        blocks.append(Table(("Variant", "Shapes at which it is fastest"), fastest))
    return blocks + cliff_table("Worst cliffs that remain", after.cliffs, rate)


def _scale(routing: Routing) -> RatePrefix:
    return RatePrefix(routing.unit, routing.before.mean_throughput)
