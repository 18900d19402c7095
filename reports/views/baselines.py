"""Views of baselines and of recorded nights."""

from collections.abc import Mapping, Sequence

from silcorr.baselines.nights import BaselineHistory, BaselineList, Night, NightList, Pin, Pinned
from silcorr.correlate.analysis.accuracy import Accuracy
from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import Message, command
from silcorr.correlate.data.withdrawn import resting_on
from silcorr.reports import links
from silcorr.reports.document import Block, Cell, Paragraph, Row, Sentence, Table, Verdict
from silcorr.reports.formatting import formatted, moment, percent
from silcorr.reports.views.comparison import metrics_table
from silcorr.reports.views.runs import use_changes


def pinned(result: Pinned) -> list[Block]:
    """Where a baseline now stands."""
    old = result.previous
    moved = [Paragraph(f"It was {old.predicted.name} against {old.measured.name}.")] if old else []
    trial = [Paragraph("Nothing is pinned yet. The baseline would stand as follows.")] if result.dry_run else []
    return [
        *trial,
        _position(result.baseline),
        *_scope(result.baseline),
        *moved,
        metrics_table(result.baseline.metrics),
        *_scores(result.baseline),
    ]


def baseline_list(listing: BaselineList) -> list[Block]:
    """A row for each baseline."""
    in_use = _pins("Baseline", [(links.to("baseline", pin.name), pin) for pin in listing.baselines])
    retired = [
        (links.to("baseline", pin.name), moment(pin.retired.at), pin.retired.author or "", pin.retired.reason or "")
        for pin in listing.retired
        if pin.retired
    ]
    none = Paragraph(Message(f"No baselines are in use. Make one with `{command('baseline pin')}`."))
    return [
        in_use if listing.baselines else none,
        *([Table(("Baseline", "Retired (UTC)", "By", "Reason"), retired, "llll", "Retired")] if retired else []),
    ]


def standing(result: BaselineHistory) -> list[Block]:
    """Whether a baseline is retired, or else where it stands."""
    pin, retired = result.baseline, result.baseline.retired
    if not retired:
        return [_position(pin)]
    return [Verdict(f"Baseline {pin.name} is retired, by {retired.author}: {retired.reason}")]


def history(result: BaselineHistory) -> list[Block]:
    """A baseline, and each of its pins."""
    return [
        *standing(result),
        *_scope(result.baseline),
        metrics_table(result.baseline.metrics),
        *_scores(result.baseline),
        _pins("Pin", [(formatted(pin.number, "d"), pin) for pin in result.history], "History"),
        *use_changes(result.retirements, "Retired"),
    ]


def night_list(listing: NightList) -> list[Block]:
    """A row for each pin or verdict."""
    rows = [
        (
            links.to("night", formatted(night.id, "d"), night=night.id, baseline=night.baseline),
            moment(night.at),
            links.to("baseline", night.baseline),
            *(links.to("run", run.name) for run in (night.predicted, night.measured)),
            _estimates(night) if night.subset else _mapes(night.accuracy),
            (night.verdict or "pinned")
            + (" (withdrawn)" if night.withdrawn else " (rests on a withdrawn run)" if night.withdrawn_runs else ""),
            night.cause or "",
            night.author or "",
        )
        for night in listing.nights
    ]
    columns = ("Night", "Time (UTC)", "Baseline", "Predicted", "Measured", "MAPE", "Verdict", "Cause", "By")
    return [Table(columns, rows, "rllllrlll") if rows else Paragraph("No nights are recorded.")]


def _position(pin: Pin) -> Verdict:
    predicted, measured = _runs(pin)
    end = " ".join([f" (pin {pin.number}).", *resting_on("It", pin.withdrawn_runs)])
    return Verdict(Sentence(f"Baseline {pin.name} is ", predicted, " against ", measured, end))


def _scope(pin: Pin) -> list[Block]:
    """Which workloads the figures are of, unless that is all of them, each by itself."""
    parts = {
        "of the suite": pin.suite,
        "where": pin.where,
        "paired on": ", ".join(pin.on),
        "rolled up by": ", ".join(pin.groups),
        "weighted by": pin.weight or ", ".join(pin.weights_from),
        "times": pin.times,
    }
    said = ", ".join(f"{words} {value}" for words, value in parts.items() if value)
    return [Paragraph(f"It takes the workloads {said}.")] if said else []


def _scores(pin: Pin) -> list[Block]:
    errors = [
        f"{name} {percent(own.error, signed=True)}" for name, own in pin.geomeans.items() if own.error is not None
    ]
    return [Paragraph(f"Error of the geometric mean of the groups: {listed(errors)}.")] if errors else []


def _runs(pin: Pin) -> tuple[Cell, Cell]:
    name, fix = pin.predicted.name, f" with {pin.correction.label}" if pin.correction else ""
    return links.to("run", name + fix, name=name), links.to("run", pin.measured.name)


def _estimates(night: Night) -> Cell:
    return Cell(listed([f"{name} {percent(night.mape(name))}" for name in night.estimates], 2) + " (estimated)")


def _mapes(metrics: Mapping[str, Accuracy]) -> Cell:
    text = listed([f"{name} {percent(figures.mape)}" for name, figures in metrics.items()], 2)
    return Cell(text, next(iter(metrics.values())).mape, "%", ".2f") if len(metrics) == 1 else Cell(text)


def _pins(heading: str, pins: Sequence[tuple[Cell, Pin]], title: str | None = None) -> Table:
    rows: list[Row] = []
    for label, p in pins:
        notes = p.reason, *resting_on("It", p.withdrawn_runs)
        rows.append((label, *_runs(p), _mapes(p.metrics), moment(p.pinned_at), p.author, " ".join(filter(None, notes))))
    return Table((heading, "Predicted", "Measured", "MAPE", "Pinned (UTC)", "By", "Reason"), rows, "lllrlll", title)
