"""The page of an operation, and what a page says until the reader has chosen some runs."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, get_args

from fastapi import APIRouter, Request, Response

from silcorr.baselines.worklist.results import GapStatus
from silcorr.correlate.data.errors import SilcorrError
from silcorr.correlate.data.run import Source
from silcorr.hw.devices.files import BUILT_IN
from silcorr.operations.browsing.runs import ListChoices
from silcorr.operations.compare import CompareOperation
from silcorr.operations.runs import ListRuns
from silcorr.reports.document import Code, Paragraph
from silcorr.seam.declaration import REQUIRED, Input, Operation, Outcome, inputs
from silcorr.server.access import public_url
from silcorr.server.pages import downloads, forms
from silcorr.server.pages.forms import Field, Form, Parameters
from silcorr.server.pages.layout import Part, action, show
from silcorr.server.pages.links import applies, here, table_state, with_table
from silcorr.server.site import Site

View = Callable[[Request, Outcome], Iterable[Part]]

_TIP = "With a selector in place of a name, such as source=rtl,revision=B, the address always shows the latest run."


def perform(request: Request, operation: type[Operation[Outcome]], /, **fixed: Any) -> Outcome:
    """Perform an operation with the options in the page's address, but for those that are `fixed`."""
    return performed(request, operation, forms.read(inputs(operation), request.query_params) | fixed)


def performed(request: Request, operation: type[Operation[Outcome]], keywords: Mapping[str, Any]) -> Outcome:
    """Perform an operation. Its messages speak of the page's fields, but in JSON they are the command's."""
    site: Site = request.app.state.site
    wording = forms.wording(operation)
    with wording.errors():
        result = site.perform(operation(**keywords))
    return result if downloads.wanted(request) == "json" else wording.result(result)


def in_fields(message: str) -> str:
    """A message about a comparison that another page made, in the words of Compare's fields."""
    return forms.wording(CompareOperation)(message)


def form_fields(request: Request, options: Sequence[Input], given: Parameters, main: Container[str]) -> list[Field]:
    """The fields for some options. They offer what the runs that are chosen have."""
    runs = [text.strip() for each in options if each.is_argument for text in given.getlist(each.name)]
    site: Site = request.app.state.site
    choices = site.send(ListChoices(runs=runs[:100]))
    named = {
        "suite": list(site.settings.suites),
        "recipe": list(site.settings.recipes),
        "source": get_args(Source),
        "device": BUILT_IN,
        "status": get_args(GapStatus),
    }
    return [replace(f, choices=named.get(f.name, f.choices)) for f in forms.fields(options, given, choices, main)]


def kept_fields(request: Request, options: Container[str]) -> list[Field]:
    """Hidden fields for what a page keeps for its tabs: the table's state, and a subset that it does not take."""
    state = {name: value for name, value in table_state(request).items() if name != "page"}
    kept = with_table(here(request), state) | (
        {} if "subset" in options else {"subset": request.query_params.get("subset")}
    )
    return [Field(name, name, str(value), kind="hidden") for name, value in kept.items() if value]


def page_of(
    router: APIRouter,
    path: str,
    operation: type[Operation[Outcome]],
    title: str,
    wanted: str = "",
    *,
    usual: Mapping[str, Any] = {},
    fixed: Callable[[Request], Mapping[str, Any]] = lambda request: {},
    main: Container[str] = (),
    without: Container[str] = (),
    awaits: tuple[type[SilcorrError], ...] = (),
) -> Callable[[View[Outcome]], View[Outcome]]:
    """Serve a view of an operation's result, under a form of its options.

    `usual` overrides their defaults and `fixed` gives values. The form unfolds the `main` ones, and is `without` some.
    The page waits for the required options. It `awaits` some errors, which say what else it needs and are no mistake.
    """
    options = inputs(operation)
    defaults = {each.name: usual.get(each.name, each.default) for each in options if not each.names_file}
    declared = [
        {"name": name, "in": "query", "schema": {} if default is REQUIRED else {"default": default}}
        for name, default in defaults.items()
    ]

    def serve(view: View[Outcome]) -> View[Outcome]:
        @router.get(path, openapi_extra={"parameters": declared})
        def page(request: Request) -> Response:
            given = request.query_params
            applies(request, defaults)
            shown = Parameters([*((name, str(value)) for name, value in usual.items()), *given.multi_items()])
            fields = form_fields(request, [each for each in options if each.name not in without], shown, main)

            def build() -> list[Part]:
                keywords = {**usual, **forms.read(options, given), **fixed(request)}
                if all(name in keywords for name, default in defaults.items() if default is REQUIRED):
                    try:
                        downloads.shows(request, result := performed(request, operation, keywords))
                    except awaits as lack:
                        return [Paragraph(f"Choose {wanted}."), Paragraph(str(lack), note=True)]
                    return [*view(request, result)]
                if request.app.state.site.send(ListRuns(last=1)).runs:
                    return [Paragraph(f"Choose {wanted}."), Paragraph(_TIP, note=True)]
                return first_steps(request)

            return show(request, title, build, Form([*fields, *kept_fields(request, defaults)]))

        return view

    return serve


def selector_field(selector: str) -> Field:
    """The field that narrows a list to some runs."""
    return Field("selector", "Only runs that match", selector, "source=rtl,revision=B,board=7", kind="wide")


def first_steps(request: Request) -> list[Part]:
    """What to do with an empty database."""
    return [
        Paragraph("There are no runs yet. Send a model's predictions and the measurements, from any machine:"),
        Code(
            f"export SILCORR_DB={public_url(request)}\n"
            "silcorr ingest model.csv --run model-1 --source model --design my-chip\n"
            "silcorr ingest rtl.csv --run rtl-1 --source rtl --design my-chip"
        ),
        *action(request, "Or upload a file here", "upload"),
    ]
