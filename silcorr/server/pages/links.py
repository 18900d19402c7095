"""Where links lead. They are relative, so the pages also work below a path of a reverse proxy."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import fields
from urllib.parse import parse_qsl, urlencode

from fastapi import Request

from silcorr.baselines.nights import Pin
from silcorr.correlate.matching.selection import Selection
from silcorr.operations._selecting import Selecting
from silcorr.reports.document import Subject
from silcorr.reports.html import Locate
from silcorr.reports.links import FILTERS

SELECTION = ("predicted", "rival", "measured", "metric", "subset", *(field.name for field in fields(Selecting)))
SCORING = ("by", "group", "tolerance", "seed")
TABLE = "#pairs"
"""Ends a link that changes only the table of pairs, which site.js then fetches by itself."""
WITH_TABLE = ("compare", "pairs")
"""The pages whose addresses state the table's filters. The others keep those for them, packed into ``table``."""
_KIND_OF_TABLE = ("status", "members")
_OF_THE_TABLE = (*(name for names in FILTERS.values() for name in names), *_KIND_OF_TABLE, "page")
_RANKING = ("compare", "suites", "report")


def url(page: str, parameters: Mapping[str, object] | None = None, /, **more: object) -> str:
    """A link to a page. Parameters without a value are left out, and a list repeats its parameter."""
    query = urlencode({name: value for name, value in {**(parameters or {}), **more}.items() if value}, doseq=True)
    return f"{page}?{query}" if query else page


def here(request: Request) -> str:
    """The name of the page that is shown."""
    return str(request.scope["path"]).rpartition("/")[2] or "./"


def asked(request: Request) -> dict[str, list[str]]:
    """Its parameters."""
    return {name: list(filter(None, request.query_params.getlist(name))) for name in request.query_params}


def about(request: Request, /, **selection: object) -> None:
    """Tell a page's links the parts of its selection that its address does not state."""
    request.state.about = selection


def about_best(request: Request, models: Sequence[str]) -> None:
    """A ranking is about its first model, on the workloads that the others have too."""
    request.state.ranked = models
    about(request, predicted=models[0], rival=list(models[1:]))


def applies(request: Request, options: Container[str]) -> None:
    """Tell a page's links that its figures follow only these parts of its address. Its tabs still keep the others."""
    request.state.idle = [name for name in SELECTION if name not in options]


def shows_table(request: Request, metric: str) -> None:
    """Tell a page's links that it has the table of this metric's pairs, which they can change in place."""
    request.state.table_of = metric


def context(request: Request) -> dict[str, object]:
    """The selection behind the page's figures, which its links keep."""
    return _selection(request, getattr(request.state, "idle", ()))


def _selection(request: Request, idle: Container[str] = ()) -> dict[str, object]:
    stated = {name: values for name, values in asked(request).items() if name in SELECTION and name not in idle}
    return {**stated, **getattr(request.state, "about", {})}


def has_runs(request: Request, names: Mapping[str, object] = {}) -> bool:
    """Whether a page could open the two runs. A gate, for one, may have been given files."""
    runs = {**context(request), **names}
    return all(_is_stored(request, runs.get(side)) for side in ("predicted", "measured"))


def _is_stored(request: Request, run: object) -> bool:
    if not isinstance(run, str):  # the address has it, and the page has found it
        return bool(run)
    if not hasattr(request.state, "stored"):
        request.state.stored = request.app.state.site.run_names()
    return run in request.state.stored


def table_state(request: Request) -> dict[str, str]:
    """The filters, the order and the page of the table of pairs."""
    given = request.query_params
    stated = given if here(request) in WITH_TABLE else dict(parse_qsl(given.get("table", "")))
    return {name: stated[name] for name in _OF_THE_TABLE if stated.get(name)}


def with_table(page: str, state: Mapping[str, str]) -> dict[str, object]:
    """The parameters by which a page has the table in that state, or keeps it so."""
    return {**dict.fromkeys(_OF_THE_TABLE), **state} if page in WITH_TABLE else {"table": urlencode(state)}


def tab(request: Request, to: str) -> str:
    """The address of a tab. Those that take several models keep them all, and the others get the best or the first."""
    chosen, given = _selection(request), asked(request)
    models = given.get("predicted", []) + given.get("rival", [])
    several: dict[str, object] = {}
    if models[1:] and to in _RANKING:
        several = {"predicted": models, "rival": None}
    elif models[1:] and not hasattr(request.state, "ranked"):
        several = {"predicted": models[0], "rival": models[1:]}
    unstored = {side: None for side in ("predicted", "measured") if not _is_stored(request, chosen.get(side))}
    return url(to, chosen | several | unstored | with_table(to, table_state(request)))


def way_back(request: Request) -> str:
    """From a workload to the comparison, with its table as it was left."""
    state, given = table_state(request), asked(request)
    page = "pairs" if given.get("rival") else "compare"
    return url(page, context(request) | _scoring(request) | state) + (TABLE if state else "")


def of_pin(pin: Pin) -> dict[str, object]:
    """A baseline's selection, without its runs, as a page's parameters."""
    return of_selection(pin.selection(Selection()), f"pin:{pin.number}:{pin.name}")


def of_selection(selection: Selection, kept_as: str) -> dict[str, object]:
    """A stored selection, without its runs and metrics, as a page's parameters.

    No address can state weights or definitions, so one that has them goes by the name that it is `kept_as`.
    """
    if selection.weights or selection.definitions or selection.tolerances:
        return {"suite": kept_as}
    matching = selection.matching
    stated = selection.model_dump(include={"where", "rollup", "weight", "times"})
    stated |= matching.model_dump(include={"on", "allow_mismatch"})
    return stated | {"clock": matching.clock_hz and f"{matching.clock_hz}Hz"}


def key_in(parameters: Mapping[str, str]) -> dict[str, str]:
    """The key that some parameters state, as ``key.NAME``."""
    return {name.removeprefix("key."): value for name, value in parameters.items() if name.startswith("key.")}


def rule_for(key: Mapping[str, str]) -> str:
    """The condition that the workloads with these values meet."""
    return " and ".join(_quoted(name, '"') + " = " + _quoted(value, "'") for name, value in key.items())


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark


def _narrowed(wheres: Sequence[str] | None, key: Mapping[str, str]) -> str:
    """The page's own condition, and that the workloads have these values."""
    rule, where = rule_for(key), wheres[-1] if wheres else ""
    return where if where.endswith(rule) else f"({where}) and {rule}" if where else rule


def _scoring(request: Request) -> dict[str, list[str]]:
    return {name: values for name, values in asked(request).items() if name in SCORING}


def _of_workload(names: Mapping[str, str]) -> dict[str, object]:
    if "member" in names:
        return {**names, "name": names["member"], "member": "true"}
    return {**names, "name": None if key_in(names) else names["name"]}


def _to_pairs(request: Request, names: dict[str, str]) -> str:
    """A count opens just its rows. A name `narrows` the filters that the same table has already."""
    chosen, state, own = context(request), table_state(request), names.pop("narrows", None)
    if own and all(state.get(name) == names.get(name) for name in _KIND_OF_TABLE):
        chosen |= {name: value for name, value in state.items() if name not in (*FILTERS[own], "page")}
    if model := names.get("predicted"):
        ranked = getattr(request.state, "ranked", ())
        chosen["rival"] = [each for each in ranked if each != model]
    elif names.get("metric") == getattr(request.state, "table_of", ""):
        return url("", chosen | _scoring(request) | names) + TABLE
    return url("pairs", chosen | names)


def locator(request: Request) -> Locate:
    """Gives the page of what a cell stands for."""
    kept, scoring = context(request), _scoring(request)
    runs = kept if has_runs(request) else {}
    of_workloads = runs and runs | scoring | with_table("workload", table_state(request))

    def locate(subject: Subject) -> str | None:
        names = dict(subject.names)
        match subject.kind:
            case "run" if _is_stored(request, names["name"]):
                return url("run", name=names["name"])
            case "baseline" | "correction" if "part" not in names or has_runs(request, names):
                return url(subject.kind, name=names["name"], part=names.get("part"))
            case "metric" if runs:
                models = (
                    {"predicted": asked(request).get("predicted"), "rival": None}
                    if hasattr(request.state, "ranked")
                    else {}
                )
                return url("compare", kept | models | scoring, metric=names["name"])
            case "workload" if runs or key_in(names):
                return url("workload", of_workloads | _of_workload(names))
            case "timeline" if runs:
                return url("timeline", asked(request), where=_narrowed(asked(request).get("where"), key_in(names)))
            case "pairs" | "unmatched" if has_runs(request, names):
                return _to_pairs(request, names)
            case "changes" | "misses" | "choices":
                return url(subject.kind, asked(request) | dict.fromkeys(("page", "change", "part")) | names)
            case "gap" if "part" not in names or has_runs(request, names):
                return url("gap", id=names["name"], part=names.get("part"))
            case "night" if "night" in names:
                return url("gate", night=names["night"], metric=kept.get("metric"))
            case "gate" if "night" in names:
                return url("gate-workloads", names)
        return None

    return locate
