"""Files sent as they are, by `curl` or the like, and read with the server's formats, recipes and checks."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import fastapi
import regex
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from silcorr.correlate.data.authors import acting_as
from silcorr.correlate.data.errors import InputError, NotObviousError, SilcorrError, quoted
from silcorr.correlate.data.messages import Message, flag, within
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.text_columns import require_name
from silcorr.ingest.files import open_bytes
from silcorr.ingest.options import IngestOptions
from silcorr.ingest.pipeline import read_inputs
from silcorr.ingest.summary import Ingested, Tally
from silcorr.seam.requests import StoreRun
from silcorr.server.site import Site, confined

MAX_FILES = 500  # each may be held open while the request is read
OPTIONS = ("run", "recipe", "author", *IngestOptions.model_fields)
_INCOMPLETE = "An upload needs a file and a run's name, as in: curl -F file=@rtl.csv -F run=NAME ..."

Field = tuple[str, str | UploadFile]


async def receive(request: fastapi.Request, site: Site) -> Ingested:
    """Store the files of a form, or else the body itself. Options come from the form and from the URL."""
    fields: list[Field] = [*request.query_params.multi_items()]
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with request.form(max_files=MAX_FILES) as form:
            return await run_in_threadpool(store, site, fields + form.multi_items())
    with tempfile.TemporaryFile() as spool:
        body = UploadFile(spool, filename=request.query_params.get("filename"))
        async for chunk in request.stream():
            await body.write(chunk)
        await body.seek(0)
        fields = [(name, value) for name, value in fields if name != "filename"]
        return await run_in_threadpool(store, site, [*fields, ("file", body)])


def describe() -> dict[str, Any]:
    """The form, for OpenAPI."""
    text = {"type": "string"}
    file, repeated = {**text, "contentMediaType": "application/octet-stream"}, {"type": "array", "items": text}
    properties = {
        "file": {"type": "array", "items": file},
        **{name: repeated if _repeats(name) else text for name in OPTIONS},
        "config": file,
    }
    schema = {"type": "object", "required": ["file", "run"], "properties": properties}
    return {
        "description": "The options are those of `silcorr ingest`.",
        "content": {"multipart/form-data": {"schema": schema}},
    }


@dataclass(frozen=True)
class Upload:
    """Some files that are held for the length of one request, and the options that came with them."""

    site: Site
    folder: Path
    paths: list[Path]
    name: str
    options: IngestOptions

    def as_sent(self, text: str) -> str:
        """A message that calls the files what the sender called them."""
        return Message(within(text).replace(f"{self.folder}{os.sep}", ""))

    def foresee(self, options: IngestOptions) -> tuple[Run, list[str]]:
        """The run that `store` would store, and warnings."""
        run, tally = self._read(options)
        return run, list(map(self.as_sent, tally.warnings()))

    def store(self, options: IngestOptions) -> Ingested:
        """Store the files as one run."""
        run, tally = self._read(options)
        receipt = tally.receipt(self.site.send(StoreRun(run=run)))
        named = ("warnings", "files_skipped", "files_failed")
        return receipt.model_copy(update={field: list(map(self.as_sent, getattr(receipt, field))) for field in named})

    def _read(self, options: IngestOptions) -> tuple[Run, Tally]:
        checks = self.site.settings.checks
        run, tally = read_inputs(self.paths, self.name, _within(self.folder, options), checks, workers=1)
        files = [file.model_copy(update={"name": self.as_sent(file.name)}) for file in run.info.files]
        return run.restated(files=files), tally


@contextmanager
def received(site: Site, fields: Sequence[Field]) -> Iterator[Upload]:
    """The files among some fields, which are gone when the block ends."""
    given = _options([(name, value) for name, value in fields if isinstance(value, str)])
    name, recipe, author = (given.pop(option, "") for option in ("run", "recipe", "author"))
    given.pop("workers", None)
    files = [(field, value) for field, value in fields if not isinstance(value, str)]
    if all(field == "config" for field, _ in files):
        raise InputError(_INCOMPLETE)
    confined(IngestOptions.checked(**given))
    with tempfile.TemporaryDirectory() as scratch, acting_as(author):
        folder = Path(scratch, "upload")  # the same each time, in case a format names a workload after it
        saved = [(field, _save(file, folder)) for field, file in files]
        given |= {field: path for field, path in saved if field == "config"}
        recipes = site.settings.recipes
        options = (recipes[require_name("recipe", recipe, recipes)] if recipe else IngestOptions()).overridden(given)
        sent = Upload(site, folder, [path for field, path in saved if field != "config"], name, options)
        try:
            _check_size([*sent.paths, *([options.config] if options.config else [])], site.limits.upload_bytes)
            yield sent
        except SilcorrError as error:
            error.args = (sent.as_sent(error.message),)
            raise


def store(site: Site, fields: Sequence[Field]) -> Ingested:
    """Store the files among some fields as one run."""
    with received(site, fields) as sent:
        if not sent.name:
            raise InputError(_INCOMPLETE)
        try:
            return sent.store(sent.options)
        except NotObviousError as error:
            guess = f"Check this guess, and send it as fields: {flag(*error.suggestion)}"
            advice = guess if error.suggestion else "State what is unclear, and send it as fields."
            raise InputError(f"{error.message}\n{advice}") from error


def _repeats(option: str) -> bool:
    field = IngestOptions.model_fields.get(option)
    return field is not None and isinstance(field.default, list | dict)


def _options(fields: Sequence[tuple[str, str]]) -> dict[str, Any]:
    values: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in fields:
        values[name.replace("-", "_")].append(value)
    if "file" in values:
        raise InputError("The field 'file' holds text, not a file. With curl, write -F file=@PATH.")
    if twice := [name for name, given in values.items() if len(given) > 1 and not _repeats(name)]:
        raise InputError(f"{quoted(twice[0])} is given more than once. Give it one value.")
    return {name: given if _repeats(name) else given[0] for name, given in values.items()}


def _save(file: UploadFile, folder: Path) -> Path:
    """Write a file under the name that its sender gave, which may have folders but cannot leave ours."""
    name = (file.filename or "upload").replace("\\", "/")
    parts = [part for part in PurePosixPath(name).parts if part.strip("./")]
    if not parts or len(parts) > 50 or ":" in name or not name.isprintable():
        raise InputError(f"{quoted(name)} cannot be a file's name. Send it under a plain one.")
    path = folder.joinpath(*parts)
    if os.path.exists(path):  # noqa: PTH110, since Path.exists raises on a name that is too long
        raise InputError(f"Two files are named {quoted(name)}. Tell them apart: -F 'file=@PATH;filename=a/{parts[-1]}'")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as copy:
            shutil.copyfileobj(file.file, copy)
    except OSError as error:
        raise InputError(f"{quoted(name)} cannot be received: {error.strerror}.") from error
    return path


def _check_size(paths: Sequence[Path], room: int) -> None:
    for path in paths:
        with open_bytes(path) as stream:
            while room >= 0 and (chunk := stream.read(2**20)):
                room -= len(chunk)
    if room < 0:
        raise fastapi.HTTPException(413)


def _within(folder: Path, options: IngestOptions) -> IngestOptions:
    """Options whose path pattern sees only the names that were sent, and not our folder before them."""
    if not (pattern := options.path_pattern):
        return options
    start = f"(?<=^{regex.escape(folder.as_posix())}/{'' if pattern.startswith('^') else '.*'})"
    return options.model_copy(update={"path_pattern": f"{start}(?:{pattern.removeprefix('^')})"})
