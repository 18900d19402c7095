"""How a reader chooses runs and workloads, and what a page says until they have."""

from fastapi import Request

from silcorr.correlate.store.catalogue import entries
from silcorr.reports.document import Code, Paragraph
from silcorr.server.pages.layout import Field, Part
from silcorr.server.site import Site

PREDICTED, MEASURED = "source = 'model'", "source <> 'model'"

_SUGGESTIONS = 50


def run_field(site: Site, name: str, label: str, value: str, condition: str) -> Field:
    """A field for a run, which suggests the newest of those that meet an SQL condition."""
    return Field(name, label, value, "a run or a selector", _newest(site, condition), "wide")


def selector_field(selector: str) -> Field:
    """The field that narrows a list to some runs."""
    return Field("selector", "Only runs that match", selector, "source=rtl,revision=B,board=7", kind="wide")


def where_field(where: str) -> Field:
    """The field that narrows runs to some workloads."""
    return Field("where", "Only workloads where", where, "m >= 128 and dtype = 'fp8'", kind="wide")


def mismatch_field(allowed: bool) -> Field:
    """The field that stands for ``--allow-mismatch``."""
    return Field("allow_mismatch", "Allow unlike designs", allowed, kind="checkbox")


def split(text: str) -> list[str]:
    """The items of a field that takes several, with commas between them."""
    return [item.strip() for item in text.split(",") if item.strip()]


def prompt(request: Request, site: Site, what: str) -> list[Part]:
    """Ask the reader to choose runs, or to store some first."""
    if not _newest(site, "true"):
        return first_steps(request)
    tip = "With a selector in place of a name, such as source=rtl,revision=B, the address always shows the latest run."
    return [Paragraph(f"Choose {what}."), Paragraph(tip, note=True)]


def first_steps(request: Request) -> list[Part]:
    """What to do with an empty database."""
    return [
        Paragraph("There are no runs yet. Send a model's predictions and the measurements, from any machine:"),
        Code(
            f"export SILCORR_DB={request.base_url}\n"
            "silcorr ingest model.csv --run model-1 --source model --design my-chip\n"
            "silcorr ingest rtl.csv --run rtl-1 --source rtl --design my-chip"
        ),
    ]


def _newest(site: Site, condition: str) -> list[str]:
    with site.database.reading() as connection:
        found = entries(connection, f"withdrawn IS NULL AND {condition}", [], last=_SUGGESTIONS)
    return [run.name for run in reversed(found)]
