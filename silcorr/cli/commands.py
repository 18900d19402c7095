"""Makes the command for an operation: it parses the fields, performs the operation and prints the result."""

import inspect
from collections.abc import Callable
from types import GenericAlias, ModuleType
from typing import Annotated, Any

import typer

from silcorr.cli._shared import Json, new_app, show
from silcorr.seam.client import Client, open_backend
from silcorr.seam.declaration import Input, Operation, inputs
from silcorr.settings import load_settings


def command_of(module: ModuleType) -> Any:
    """The command for a module's operation, or the group of commands for its several."""
    app = new_app(help=module.__doc__)
    for kind in vars(module).values():
        if inspect.isclass(kind) and issubclass(kind, Operation) and kind.__module__ == module.__name__:
            app.command(
                kind.command.split()[-1],
                help=inspect.cleandoc(kind.__doc__ or "").replace("\nExample:", "\n\b\nExample:"),
                context_settings={"allow_extra_args": any(each.option.takes_words for each in inputs(kind))},
            )(_callback(kind))
    return typer.main.get_command(app)


def _callback(kind: type[Operation[Any]]) -> Callable[..., None]:
    fields = inputs(kind)

    def callback(context: typer.Context, as_json: bool, **given: Any) -> None:
        for name in (each.name for each in fields if each.option.takes_words and context.args):
            if not given[name]:
                raise typer.BadParameter(
                    f"{context.args[0]!r} is one argument too many. Only one run stands before the options."
                )
            given[name] = [*given[name], *context.args]
        operation = kind(**given)
        result = operation.perform(
            Client(settings=load_settings(context.obj.settings), backend=open_backend(context.obj.db))
        )
        show(result, operation.show, as_json)
        raise typer.Exit(int(operation.fails(result)))

    declared = [
        ("context", typer.Context, inspect.Parameter.empty),
        *((each.name, _annotation(each), each.default) for each in fields),
        ("as_json", Json, False),
    ]
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter(name, keyword, annotation=hint, default=usual) for name, hint, usual in declared]
    callback.__dict__["__signature__"] = inspect.Signature(parameters)
    callback.__annotations__ = {}
    return callback


def _annotation(field: Input) -> Any:
    """The field as Typer wants it declared."""
    option, kind = field.option, GenericAlias(list, field.type) if field.repeats else field.type
    if field.is_argument:
        return Annotated[kind, typer.Argument(metavar=option.metavar, help=option.help)]
    declared = typer.Option(
        f"{field.flag}/--no-{field.flag[2:]}" if field.default is True else field.flag,
        metavar=option.metavar or None,
        help=option.help + (" Repeatable." if field.repeats and not option.takes_words else ""),
        min=option.minimum,
        max=option.maximum,
    )
    return Annotated[kind, declared]
