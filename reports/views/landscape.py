"""Views of a landscape."""

from collections.abc import Sequence

from silcorr.correlate.data.messages import Message, command, flag, flag_for
from silcorr.hw.landscape.agreement import Agreement
from silcorr.hw.landscape.smooth import AxisPeriod
from silcorr.hw.landscape.survey import Landscape, TwoLandscapes
from silcorr.reports.document import Block, Bullets, Document, Figures, Heading, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, formatted, percent, quantity, whole
from silcorr.reports.views.provenance import provenance
from silcorr.reports.views.terrain import RatePrefix, cliff_table, pictures, roughness_table, sizes

_MACHINE = {"peak": "", "cores": "", "bandwidth": "B/s", "channels": "", "tile": "", "fixed_cost": "s"}
_FOCUS = "the cliff that loses the most throughput"


def summary(landscape: Landscape) -> list[Block]:
    """The landscape as the terminal shows it."""
    return [_verdict(landscape), *_findings(landscape)]


def document(landscape: Landscape) -> Document:
    """The landscape as a report."""
    blocks = [_verdict(landscape), Bullets(landscape.warnings, warning=True), *_findings(landscape)]
    return Document(f"The landscape of {landscape.run.name}", [*blocks, *provenance({"Sweep": landscape.run})])


def _verdict(landscape: Landscape) -> Block:
    at = f" at {sizes(landscape.grid.fixed)}" if landscape.grid.fixed else ""
    worst = f"; the worst falls by {percent(landscape.cliffs[0].drop, digits=1)}" if landscape.cliffs else ""
    return Verdict(
        f"{landscape.run.name} averages {_scale(landscape)(landscape.mean_throughput)} over "
        f"{counted(landscape.shapes, 'shape')}{at}, and has {counted(landscape.cliff_count, 'cliff')} of "
        f"{landscape.cliff_threshold:.3g}% or more{worst}."
    )


def _findings(landscape: Landscape) -> list[Block]:
    rate, ideal, grid = _scale(landscape), landscape.ideal, landscape.grid
    columns = [("Measured", landscape.roughness), ("Ideal", ideal.roughness), ("Smooth", landscape.smooth_roughness)]
    causes = [_words(cliff.cause or "") for cliff in landscape.cliffs]
    blocks: list[Block] = [
        Figures(
            [
                ("Mean throughput", rate(landscape.mean_throughput)),
                ("Ideal mean", rate(ideal.mean_throughput)),
                ("Shapes / holes", f"{landscape.shapes:,} / {grid.holes:,}"),
                ("Noise of a shape", "no repeats" if landscape.noise is None else percent(landscape.noise)),
            ]
        ),
        roughness_table(grid, columns, rate),
        *pictures(landscape.cuts, landscape.unit, landscape.cliff_threshold, _FOCUS),
        *cliff_table("Worst cliffs", landscape.cliffs, rate, Cause=causes),
        _periods("Sawteeth", landscape.periods),
    ]
    if landscape.untested_axes:
        blocks.append(
            Paragraph(f"Too few sizes to test for a period: {', '.join(landscape.untested_axes)}.", note=True)
        )
    blocks += _losses(landscape)
    blocks += _model(landscape.model, landscape) if landscape.model else []
    return blocks + (_beside(landscape.beside, landscape) if landscape.beside else [])


def _periods(title: str, periods: Sequence[AxisPeriod]) -> Block:
    rows = [
        (t.axis, formatted(t.period, ".12g"), t.form, percent(t.depth, digits=1), formatted(t.p_value, ".1g"))
        for t in periods
    ]
    if not rows:
        return Paragraph(f"{title}: none that noise would not explain.")
    return Table(("Axis", "Period", "Form", "Depth", "p"), rows, "lrlrr", title)


def _losses(landscape: Landscape) -> list[Block]:
    ideal, rate = landscape.ideal, _scale(landscape)
    rows = [
        (_words(name), rate(loss.throughput), percent(loss.percent_of_peak, digits=1), loss.remedy)
        for name, loss in landscape.losses.items()
    ]
    stated = [
        f"{_words(name)} {value if name == 'tile' else quantity(value, rate.unit if name == 'peak' else own)} "
        f"({ideal.origins[name]})"
        for name, own in _MACHINE.items()
        if (value := getattr(ideal, name)) is not None
    ]
    note = f"The ideal landscape has: {', '.join(stated)}."
    if lacking := [flag_for(name) for name in ("tile", "cores", "bandwidth") if getattr(ideal, name) is None]:
        note += f" To tell a matrix product's other parts from the rest, it needs {', '.join(lacking)}."
        note += "" if ideal.cores and ideal.bandwidth else f" {flag('--device')} gives the cores and the bandwidth."
    title = f"Loss from the peak of {rate(ideal.peak)}"
    table = Table(("Part", "Loss", "Of peak", "Can software win it back?"), rows, "lrrl", title)
    return [table, Paragraph(Message(note), note=True)]


def _model(model: Agreement, landscape: Landscape) -> list[Block]:
    rate, real = _scale(landscape), model.predicted.count + model.missed.count
    blocks: list[Block] = [
        Heading(f"The model {model.run}"),
        Verdict(
            f"{model.run} predicts {model.predicted.count:,} of {counted(real, 'measured cliff')}, "
            f"misses {model.missed.count:,} and invents {model.invented.count:,}."
        ),
        roughness_table(landscape.grid, [("Model", model.landscape.roughness)], rate),
    ]
    kinds = (("predicted", model.predicted, "Model"), ("missed", model.missed, "Model"))
    for kind, cliffs, other in (*kinds, ("invented", model.invented, "Measured")):
        changes = [percent(-cliff.other_drop, signed=True, digits=1) for cliff in cliffs.worst]
        blocks += cliff_table(f"Worst {kind} cliffs", cliffs.worst, rate, **{other: changes})
    blocks.append(_periods("Sawteeth in the model's error", model.periods))
    if model.periods:
        advice = Message(f"`{command('gaps')}` ranks such a period as a gap, and `{command('fit')}` learns it.")
        blocks.append(Paragraph(advice, note=True))
    return blocks


def _beside(beside: TwoLandscapes, landscape: Landscape) -> list[Block]:
    rate, sides = _scale(landscape), beside.sides
    rows: list[Row] = [("Mean throughput", *(rate(side.mean_throughput) for side in sides))]
    for axis in beside.grid.axes:
        rows.append((f"Roughness along {axis}, of the mean", *(percent(s.relative_roughness[axis]) for s in sides)))
    rows += [
        ("Cliffs", *(whole(side.cliff_count) for side in sides)),
        ("Periods", *(", ".join(f"{t.axis}: {t.period:.12g}" for t in side.periods) or "none" for side in sides)),
    ]
    return [
        Heading(f"Beside {sides[1].run}"),
        Table(("", *(side.run for side in sides)), rows, title=f"On the {counted(sides[0].shapes, 'shape')} in both"),
        roughness_table(beside.grid, [(side.run, side.roughness) for side in sides], rate),
        *pictures(beside.cuts, landscape.unit, beside.cliff_threshold, _FOCUS),
        *cliff_table(f"Worst cliffs of {sides[1].run}", sides[1].cliffs, rate),
    ]


def _scale(landscape: Landscape) -> RatePrefix:
    return RatePrefix(landscape.unit, landscape.mean_throughput)


def _words(name: str) -> str:
    return name.replace("_", " ")
