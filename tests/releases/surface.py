"""Writes what a program can rely on in the silcorr on PYTHONPATH to surface.json, as facts about named places.

The same script reads a release and today's code, so it uses public names alone. A place is named by the way to it,
never by a class's name. `breaks` in promises.py says what each kind of fact means.
"""

import contextlib
import dataclasses
import inspect
import json
import sys
import typing
from functools import cache
from importlib import import_module
from pathlib import Path
from unittest import mock

import typer
import uvicorn
from fastapi.testclient import TestClient
from pydantic import BaseModel, TypeAdapter

from silcorr import Workspace, cli

BOUNDS = {
    "least": ("min", "minimum", "exclusiveMinimum", "minLength", "minItems"),
    "most": ("max", "maximum", "exclusiveMaximum", "maxLength", "maxItems"),
}
WIDER = {"number": ["number", "integer"]}


def bounds(described):
    return {side: described[key] for side, keys in BOUNDS.items() for key in keys if described.get(key) is not None}


def plain(default):
    """A default, in which every way of saying "nothing" is the same."""
    if isinstance(default, tuple | list):
        return list(default) or None
    if isinstance(default, BaseModel) or dataclasses.is_dataclass(default):
        return "(a record)"
    return None if default in ("", {}) else default if isinstance(default, str | float | int | None) else repr(default)


def commands(command, place):
    yield (place,), {}
    context = command.context_class(command, **command.context_settings)
    position = 0
    for parameter in command.params:
        schema = TypeAdapter(parameter.type_descriptor.annotation).json_schema()
        *_, (_, value) = keys(schema.get("items", schema), schema, (), "accepts")
        is_text = "string" in value["accepts"]  # and so takes a number too
        facts = {
            "required": parameter.required,
            "default": plain(parameter.default),
            "flag": getattr(parameter, "is_flag", False),
            "accepts": value["accepts"] + WIDER["number"] * is_text + ["several"] * ("items" in schema),
            **bounds(vars(parameter)),
        }
        if parameter.param_type_name == "argument":
            position += 1
            yield (place, f"argument {position}"), facts
        else:
            for flag in parameter.opts + parameter.secondary_opts:
                yield (place, flag), facts
    for flag in context.help_option_names if place == "silcorr" else ():
        yield (place, flag), {}
    for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from commands(command.get_command(context, name), f"{place} {name}")


def is_ours(kind):
    return inspect.isclass(kind) and kind.__module__.startswith("silcorr")


def resolved(annotation):
    """The class that an annotation in quotes names, which its module may import only for the type checker."""
    if not isinstance(annotation, str | typing.ForwardRef):
        return annotation
    name = getattr(annotation, "__forward_arg__", annotation).removesuffix(" | None").rpartition(".")[2]
    return classes(len(sys.modules)).get(name)


@cache
def classes(imported):
    """Ours by name, found again whenever more modules have been `imported`."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("silcorr")]
    return {kind.__name__: kind for module in modules for kind in vars(module).values() if is_ours(kind)}


def signature(function, place, *, exact=False):
    """With `exact`, users write the function and we call it, so it cannot gain even an optional parameter."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters, 1):
        if each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            continue
        facts = {"required": exact or each.default is each.empty}
        if each.default is not each.empty:
            facts["default"] = plain(each.default)
        if each.kind is not each.KEYWORD_ONLY:
            facts["position"] = position
        if each.kind is not each.POSITIONAL_ONLY:
            facts["keyword"] = True
        yield (*place, f"({each.name})"), facts


def members(annotation, place, above=()):
    """The public fields and methods of our classes in an annotation, and of what they hold and return in turn."""
    kind = resolved(annotation)
    if typing.get_origin(kind) is typing.Literal:
        return
    for inner in typing.get_args(kind)[: 1 if typing.get_origin(kind) is typing.Annotated else None]:
        yield from members(inner, place, above)
    kind = typing.get_origin(kind) or kind
    if not is_ours(kind) or kind in above:
        return
    above, is_protocol = (*above, kind), typing.Protocol in kind.__bases__
    own = [vars(base) for base in reversed(kind.__mro__) if is_ours(base)]
    fields = {name: hint for base in own for name, hint in base.get("__annotations__", {}).items()}
    fields |= {name: field.annotation for name, field in getattr(kind, "model_fields", {}).items()}
    for name in fields.keys() | {name for base in own for name in base}:
        if name.startswith(("_", "model_config", "model_post_init")) and name != "__call__":
            continue
        here, member = (*place, f".{name}"), getattr(kind, name, None)
        yield here, {"required": is_protocol}
        if name in fields:
            yield from members(fields[name], here, above)
        elif getter := getattr(member, "fget", None) or (getattr(member, "attrname", None) and member.func):
            yield from members(inspect.signature(getter).return_annotation, here, above)
        elif callable(member):
            yield from signature(member, here, exact=is_protocol)
            yield from members(inspect.signature(member).return_annotation, (*here, "->"), above)


def python_names():
    for module in map(import_module, ("silcorr", "silcorr.plugins", "silcorr.routing")):
        for name in module.__all__:
            place, value = (f"{module.__name__}.{name}",), getattr(module, name)
            yield place, {}
            yield from members(value if inspect.isclass(value) else type(value), place)
            if inspect.isclass(value) and issubclass(value, Exception):
                yield place, {"accepts": [f"except {base.__name__}" for base in value.__mro__]}
            elif is_ours(value) and typing.Protocol not in value.__bases__:
                yield from signature(value, place)
            elif hasattr(value, "register"):
                yield from (((*place, f"built-in {plugin.name}"), {}) for plugin in getattr(value, "all", list)())


def keys(schema, document, place, side, above=()):
    """The keys in a JSON schema, with the types that each `accepts` or `gives`, as `side` says."""
    facts = {side: []}
    for option, path in alternatives(schema, document, above):
        kind = option.get("type", "any")
        values = option.get("enum", [option["const"]] if "const" in option else [])
        facts[side] += [f"{kind}={value}" for value in values] or WIDER.get(kind, [kind])
        if side == "accepts":
            facts |= bounds(option)
        for name, inner in option.get("properties", {}).items():
            *deeper, (here, found) = keys(inner, document, (*place, f".{name}"), side, path)
            if side == "accepts":
                found["required"] = name in option.get("required", ())
                if "default" in inner and not isinstance(inner["default"], dict):
                    found["default"] = plain(inner["default"])
            yield from (*deeper, (here, found))
        for inner in (option.get("items"), option.get("additionalProperties"), *option.get("prefixItems", ())):
            if isinstance(inner, dict):
                yield from keys(inner, document, (*place, "[]"), side, path)
    yield place, facts


def alternatives(schema, document, above):
    if (reference := schema.get("$ref")) in above:
        yield {"type": "object"}, above
    elif reference:
        target = document
        for step in reference.split("/")[1:]:
            target = target[step]
        yield from alternatives(target, document, (*above, reference))
    elif options := schema.get("anyOf") or schema.get("oneOf"):
        for option in options:
            yield from alternatives(option, document, above)
    else:
        yield schema, above


def routes(document):
    for path, methods in document["paths"].items():
        for method, route in methods.items() if "{" not in path else ():
            place = f"{method.upper()} {path}"
            yield (place,), {"scopes": route["security"]} if "security" in route else {}
            for each in route.get("parameters", ()):
                facts = {"required": each.get("required", False), "default": plain(each["schema"].get("default"))}
                yield (place, f"?{each['name']}"), facts | bounds(each["schema"])
            for content in route["requestBody"]["content"].values() if path.endswith("/upload") else ():
                yield from keys(content["schema"], document, (place,), "accepts")
            for status, response in route["responses"].items():
                for content in response.get("content", {}).values():
                    yield from keys(content["schema"], document, (place, f"answer {status}"), "gives")


def served():
    """The API as it describes itself, in the application that `silcorr serve` gives to uvicorn."""
    found = []

    def read(server, *_, **__):
        client = TestClient(server.config.app, base_url="http://127.0.0.1")
        found.extend(routes(client.get("/openapi.json").json()))

    with mock.patch.object(uvicorn.Server, "run", read), contextlib.suppress(SystemExit):
        cli.main(["serve", "--port", "0"])
    assert found, "the server did not start"
    return found


def of_a_workspace():
    workspace = Workspace()
    schema = type(workspace.settings).model_json_schema()
    settings = list(keys(schema, schema, ("silcorr.toml",), "accepts"))
    yield from settings
    if any(each.kind is each.VAR_KEYWORD for each in inspect.signature(workspace.ingest).parameters.values()):
        for place, _ in settings:  # those keywords are a recipe's keys
            if place[1:-1] == (".recipes", "[]"):
                yield ("silcorr.Workspace", ".ingest", f"({place[-1][1:]})"), {"keyword": True}
    columns = "SELECT table_name, column_name, data_type, column_index FROM duckdb_columns() WHERE schema_name = 'main'"
    for view, column, kind, position in workspace.sql(f"{columns} AND NOT internal").itertuples(index=False):
        yield (f"view {view}", column), {"type": kind, "position": int(position)}


def extract():
    surface = {}
    program = typer.main.get_command(app) if isinstance(app := cli.build_app(), typer.Typer) else app
    for place, facts in (*served(), *commands(program, "silcorr"), *python_names(), *of_a_workspace()):
        known = surface.setdefault("\t".join(place), {})
        for side in {"accepts", "gives"} & facts.keys():
            facts = facts | {side: sorted({*facts[side], *known.get(side, ())})}
        known |= facts
    return surface


if __name__ == "__main__":
    Path("surface.json").write_text(json.dumps(extract(), indent=1, sort_keys=True))
