"""Views of a sign-off."""

from collections import Counter

from silcorr.baselines.signoff.proof import Proof
from silcorr.baselines.signoff.review import SignedClass, Signoff
from silcorr.reports import links
from silcorr.reports.document import Block, Bullets, Cell, Document, Heading, Paragraph, Row, Table, Verdict
from silcorr.reports.formatting import counted, formatted, moment, percent, whole
from silcorr.reports.views.confidence import TOO_FEW
from silcorr.reports.views.provenance import provenance

_METHOD = (
    "A class passes if the whole 95% interval of each figure meets its target, and fails if none of one does. "
    "Intervals resample families of workloads."
)


def summary(result: Signoff) -> list[Block]:
    """The result as the terminal shows it."""
    return [_verdict(result), _classes(result), _proofs(result), *_waivers(result)]


def document(result: Signoff) -> Document:
    """The record of a review."""
    verdict, *tables = summary(result)
    blocks: list[Block] = [verdict, Bullets(result.warnings, warning=True), Heading("Classes"), *tables]
    blocks.append(Paragraph(f"{_METHOD} Tolerance: {result.tolerance}. Judged at {moment(result.at)} UTC.", note=True))
    blocks += [Heading("Known gaps"), _gaps(result)]
    blocks += provenance({"Predicted": result.predicted, "Measured": result.measured})
    return Document(f"Sign-off of {result.predicted.name} against {result.measured.name}", blocks)


def _verdict(result: Signoff) -> Verdict:
    counts = Counter("waived" if each.waiver else each.verdict for each in result.classes)
    words = {"pass": "passed", "fail": "failed"}
    order = ("pass", "waived", "fail", "unproven", "unmodelled")
    tally = ", ".join(f"{counts[kind]:,} {words.get(kind, kind)}" for kind in order if counts[kind])
    opening = {"pass": "SIGNED OFF", "fail": "NOT SIGNED OFF", "unproven": "NOT PROVEN"}[result.verdict]
    text = f"{opening}. The classes of {result.metric}: {tally}."
    first = [each for each in result.classes if each.feature == result.classes[0].feature]
    if first[0].share is not None:
        proven = sum(each.share or 0 for each in first if each.verdict == "pass")
        text += f" Those that passed take {percent(proven, digits=1)} of the measured time."
    is_green = result.verdict == "pass" and not counts["waived"]
    return Verdict(text, "good" if is_green else "bad" if result.verdict == "fail" else "neutral")


def _name(each: SignedClass) -> str:
    value = "(not stated)" if each.value is None else each.value
    return f"{each.feature} = {value}" if each.feature else value


def _classes(result: Signoff) -> Table:
    def counts(field: str) -> Row:
        return [whole(count) if (count := getattr(each, field)) else "" for each in result.classes]

    def judged(each: SignedClass) -> Cell:
        """With trained pairs among them, the class's page would list more than were judged."""
        if each.trained_on or not each.pairs:
            return whole(each.pairs)
        return links.to(
            "pairs", whole(each.pairs), feature=each.feature, value=each.feature and each.value, metric=result.metric
        )

    columns: dict[str, Row] = {
        "Class": [_name(each) for each in result.classes],
        "Verdict": [each.verdict + ", waived" * bool(each.waiver) for each in result.classes],
        "Share of time": [percent(each.share, digits=1) if each.share is not None else "" for each in result.classes],
        "Judged": [judged(each) for each in result.classes],
        "Families": [whole(each.families.count) for each in result.classes],
        "Trained on": counts("trained_on"),
        "Unmodelled": counts("unmodelled"),
        "Measurement failed": counts("failed"),
        "Unmeasured": counts("unmeasured"),
        "To settle it": [_remedy(each) for each in result.classes],
    }
    return Table.of(columns, right=columns.keys() - {"Class", "Verdict", "To settle it"})


def _remedy(each: SignedClass) -> str:
    if each.verdict == "unmodelled":
        return f"model {counted(each.unmodelled, 'more workload')}"
    if each.verdict != "unproven":
        return ""
    return f"measure about {each.more:,} more" if each.more else "too near its target: improve the model"


def _proofs(result: Signoff) -> Table:
    rows: list[Row] = [
        (_name(each), proof.target, percent(proof.figure), _ends(proof), proof.verdict)
        for each in result.classes
        for proof in each.targets
        if each.pairs
    ]
    return Table(("Class", "Target", "Figure", "95% interval", "Verdict"), rows, "llrrl", "Targets")


def _ends(proof: Proof) -> str:
    if proof.high is None:
        return f"{percent(proof.low)} or more" if proof.low else TOO_FEW
    return f"{proof.low:z,.2f} to {percent(proof.high)}"


def _waivers(result: Signoff) -> list[Block]:
    rows = [(_name(each), each.waiver.reason, str(each.waiver.expires or "")) for each in result.classes if each.waiver]
    return [Table(("Class", "Reason", "Until"), rows, "lll", "Waivers")] if rows else []


def _gaps(result: Signoff) -> Block:
    if result.gaps is None:
        return Paragraph(
            "No worklist follows this model, so its gaps are not known. `silcorr worklist update` starts one."
        )
    if not result.gaps:
        return Paragraph("The worklist has no open or accepted gap.")
    columns: dict[str, Row] = {
        "Gap": [links.to("gap", gap.id) for gap in result.gaps],
        "What is wrong": [gap.title for gap in result.gaps],
        "Recoverable points": [formatted(gap.recoverable, ",.2f") for gap in result.gaps],
        "Status": [gap.status for gap in result.gaps],
        "Owner": [gap.owner or "nobody" for gap in result.gaps],
        "Ticket": [gap.ticket or "" for gap in result.gaps],
        "Accepted because": [gap.reason or "" for gap in result.gaps],
    }
    return Table.of(columns, right=["Recoverable points"])
