"""The pages that the menu has no room for."""

from fastapi import APIRouter, Request, Response

from silcorr.reports.document import Bullets, Link, Sentence
from silcorr.server.pages import layout

router = APIRouter()

_PAGES = (
    ("signoff", "Sign-off", "for which classes of workloads a model is proven good enough"),
    ("bringup", "Bring-up", "whether the chip, the RTL or the model explains each miss"),
    ("speedup", "Decisions", "whether the model picks the better of two revisions"),
    ("scaling", "Clock sweeps", "how much of each workload's time follows each clock"),
    ("trend", "Trends", "each baseline's accuracy, night by night"),
    ("corrections", "Corrections", "what was learnt of a model's errors, and how it holds on later runs"),
    ("tuning", "Tuning", "a model's parameters, as they were fitted to measurements"),
)


@router.get("/more")
def _more(request: Request) -> Response:
    pages = [Sentence(Link(title, page), f": {purpose}.") for page, title, purpose in _PAGES]
    return layout.render(request, "More", [Bullets(pages)])
