"""Views of decision accuracy."""

from collections.abc import Sequence

from silcorr.correlate.analysis.speedup import Speedup, WorkloadChoice
from silcorr.reports import links
from silcorr.reports.charts.speedup import choices
from silcorr.reports.document import Block, Bullets, Charts, Document, Figures, Paragraph, Row, Sentence, Table, Verdict
from silcorr.reports.formatting import counted, formatted, percent, whole

_ROWS = 20


def summary(result: Speedup) -> list[Block]:
    """The result as the terminal shows it."""
    return [_verdict(result), _figures(result), *_wrong_choices(result)]


def document(result: Speedup) -> Document:
    """The result as a page."""
    caption = "Above 1 the new revision is better. In the upper left and lower right the model chooses wrongly."
    chart = Charts(lambda: [choices(result)], caption)
    blocks: list[Block] = [_verdict(result), Bullets(result.warnings, warning=True), _figures(result), chart]
    return Document(f"Speed-up from {result.old} to {result.new}", [*blocks, *_wrong_choices(result)])


def _verdict(result: Speedup) -> Verdict:
    choice = {"right": "the right choice", "wrong": "the wrong choice", "tie": "a tie"}[result.choice]
    text = (
        f"The model prefers {result.predicted_prefers or 'neither'}, and the measurements "
        f"{result.measured_prefers or 'neither'}: {choice}. "
        f"{result.old} to {result.new}: {result.predicted:.3f}x predicted, {result.measured:.3f}x measured."
    )
    if result.sign_right is not None:
        text += (
            f" The sign is right on {percent(result.sign_right, digits=1)} of {counted(result.decided, 'workload')}."
        )
    if result.choice == "wrong" or result.wrong + result.missed:
        return Verdict(text, "bad")
    is_in_doubt = result.left_out or any(stray.kind == "erratic" for stray in result.strays)
    return Verdict(text, "neutral" if result.choice == "tie" or is_in_doubt else "good")


def _figures(result: Speedup) -> Figures:
    return Figures(
        [
            ("Workloads / ties", f"{result.accuracy.pairs:,} / {result.ties:,}"),
            ("MAPE of the speed-up", percent(result.accuracy.mape)),
            ("Bias of the speed-up", percent(result.accuracy.bias, signed=True)),
            ("Sign right", percent(result.sign_right, digits=1)),
            ("Wrong way / change missed", f"{result.wrong:,} / {result.missed:,}"),
        ]
    )


def _wrong_choices(result: Speedup) -> list[Block]:
    shown, count = result.wrong_choices[:_ROWS], result.wrong + result.missed
    blocks: list[Block] = [choices_table(result, shown)] if shown else []
    if count > len(shown):
        every = links.to("choices", whole(count), metric=result.metric)
        blocks.append(Paragraph(Sentence(f"These are the {len(shown)} of ", every, " that cost most."), note=True))
    return blocks


def choices_table(result: Speedup, wrong: Sequence[WorkloadChoice]) -> Table:
    """Some workloads on which the model does not choose the better revision."""
    rows: list[Row] = []
    for c in wrong:
        gains = [formatted(gain, ".3f", "x") for gain in (c.predicted, c.measured)]
        rows.append(
            (links.workload(c.workload, metric=result.metric), *gains, result.new if c.measured > 1 else result.old)
        )
    columns = ("Workload", "Predicted", "Measured", "Really better")
    return Table(columns, rows, title="Where the model does not choose the better revision")
