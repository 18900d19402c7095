"""Views of devices, predictions, microbenchmarks and the roofline."""

from silcorr.hw.devices.device import Device
from silcorr.hw.devices.values import spell
from silcorr.hw.microbench.suite import Microbenchmarks
from silcorr.hw.models.catalogue import Catalogue
from silcorr.hw.models.roofs import Roofs
from silcorr.hw.models.runs import Predicted
from silcorr.hw.models.totals import Totals
from silcorr.reports.charts.roofline import roofline_chart
from silcorr.reports.document import Block, Bullets, Cell, Charts, Document, Figures, Paragraph, Table, Verdict
from silcorr.reports.formatting import ABSENT, counted, percent, quantity, whole
from silcorr.reports.shortening import first_rows
from silcorr.reports.views.runs import stored

_FAILURES = 10
_HEADLINES = ("time", "cycles", "throughput", "bandwidth", "energy")


def amount(value: float | None, unit: str, digits: int = 4) -> Cell:
    """A parameter's value with its unit."""
    text = ABSENT if value is None else spell(float(f"{value:.{digits}g}") if value % 1024 else value, unit, 6)
    return Cell(text, value, unit)


def headlines(totals: Totals) -> dict[str, Cell]:
    """The totals that say most, by label."""
    found = {
        name.title(): quantity(totals.metrics[name], totals.units[name])
        for name in _HEADLINES
        if name in totals.metrics
    }
    found = found or {name: quantity(value, totals.units[name]) for name, value in list(totals.metrics.items())[:1]}
    found |= {
        name: quantity(value, totals.units[name]) for name, value in totals.metrics.items() if name.startswith("mean ")
    }
    shares = [f"{name} {share:.0f}%" for name, share in list(totals.bottlenecks.items())[:3] if share >= 0.5]
    return found | ({"Time by bottleneck": Cell(", ".join(shares))} if shares else {})


def predicted(result: Predicted) -> list[Block]:
    """What was stored, and the workloads' totals."""
    totals = result.totals
    unit = next(iter(totals.units.values()))
    stages = [
        (name, quantity(busy, unit), percent(100 * busy / totals.duration, digits=1))
        for name, busy in totals.stages.items()
    ]
    failures = [(each.workload, each.reason, each.log) for each in result.failures]
    outside = [("Time outside the model's range", percent(totals.outside_range, digits=1))] * bool(totals.outside_range)
    return [
        stored(result)[0],
        Paragraph(f"{_maker(result)} In total:"),
        Figures([*headlines(totals).items(), *outside]),
        *([Table(("Stage", "Busy", "Of the total"), stages, title="Stages, which overlap")] if stages else []),
        *(first_rows(Table(("Failed", "Reason", "Log"), failures, "lll"), _FAILURES) if len(failures) > 1 else []),
    ]


def _maker(result: Predicted) -> str:
    if result.processes is None:
        return f"Predicted by {result.model}, version {result.version}, for {result.device}."
    return f"Simulated by {result.model}. Processes started: {result.processes:,}."


def catalogue(found: Catalogue) -> list[Block]:
    """One device in full, or a row for each, and the models."""
    if len(found.devices) == 1:
        return _device(found.devices[0], found.meanings)
    devices = [
        (
            "-".join(filter(None, (d.name, d.revision))).lower(),
            d.description,
            "; ".join(d.calibrations) or "no",
            ", ".join(d.unchecked),
        )
        for d in found.devices
    ]
    return [
        Table(("Device", "Description", "Calibrated", "Not checked"), devices, "llll"),
        Table(("Model", "Versions, the default last"), [(m.name, ", ".join(m.versions)) for m in found.models], "ll"),
    ]


def microbenchmarks(result: Microbenchmarks) -> list[Block]:
    """The measured device, and its bandwidth by working set."""
    wrote = f", and wrote {result.output}" if result.output else ""
    values = [(name, amount(value.value, value.unit)) for name, value in result.device.parameters.items()]
    curve = [
        (Cell(spell(p.working_set, "B"), p.working_set, "B"), quantity(p.bandwidth, "B/s")) for p in result.bandwidths
    ]
    return [
        Verdict(f"Stored the runs {result.run} and {result.bandwidth_run}{wrote}."),
        Paragraph(f"{result.device.description}."),
        Table(("Parameter", "Value"), values),
        Table(("Working set", "Bandwidth"), curve, "rr"),
    ]


def roofline(roofs: Roofs) -> list[Block]:
    """The roofs, and how near the measurements come to them."""
    impossible = f"; {roofs.faster_than_peak:,} are faster than its peaks allow" if roofs.faster_than_peak else ""
    sampled = f"A sample of {len(roofs.points):,} workloads. " if len(roofs.points) < roofs.workloads else ""
    regimes = [(r.bottleneck, whole(r.workloads), percent(r.median_of_peak, digits=1)) for r in roofs.regimes]
    return [
        Verdict(
            f"{counted(roofs.workloads, 'workload')} of {roofs.measured} reach a median of "
            f"{percent(roofs.median_of_peak, digits=1)} of the peak roofline of {roofs.device}{impossible}.",
            "bad" if impossible else "neutral",
        ),
        Charts(lambda: [roofline_chart(roofs)], f"{sampled}Solid roofs are peaks, and dashed ones are sustained."),
        Table(("Bottleneck", "Workloads", "Median share of the peak roofline"), regimes),
        Table(("Roof", "Rate"), [(roof.name, quantity(roof.rate, roof.unit)) for roof in roofs.roofs]),
    ]


def roofline_document(roofs: Roofs) -> Document:
    """The roofline as a page."""
    verdict, *rest = roofline(roofs)
    return Document(f"Roofline of {roofs.device}", [verdict, Bullets(roofs.warnings, warning=True), *rest])


def _device(device: Device, meanings: dict[str, str]) -> list[Block]:
    rows = [
        (name, amount(v.value, v.unit, 6), meanings.get(name, ""), v.source) for name, v in device.parameters.items()
    ]
    return [
        Verdict(": ".join(filter(None, (device.name, device.description)))),
        Table(("Parameter", "Value", "Meaning", "Source"), rows, "lrll"),
        Bullets([f"{name}: {text}" for name, text in device.sources.items()]),
    ]
