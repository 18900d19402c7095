"""The options of the operations that run a model: which one, and on what device."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

from silcorr.correlate.data.decoding import Warn
from silcorr.correlate.data.errors import ConflictError, InputError, NotFoundError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.run import RunMeta
from silcorr.correlate.data.text_columns import find_name
from silcorr.hw.devices.device import Device
from silcorr.hw.devices.files import BUILT_IN, built_in_text, format_device, parse_device
from silcorr.hw.models.protocol import Model
from silcorr.hw.models.registry import MODELS, known_parameters
from silcorr.hw.models.setup import Setup
from silcorr.ingest.files import read_document
from silcorr.operations._options import Where
from silcorr.reports.output import write_text
from silcorr.seam.client import Assigned, Client, assignments
from silcorr.seam.declaration import Option

DeviceLike: TypeAlias = str | Path | Device
"""A built-in device's name, a device file, or a device."""

ModelName = Annotated[
    str, Option("MODEL", "roofline, stage, wavefront, npu, a plug-in, or a simulator in silcorr.toml.")
]
DEVICE = Option("NAME|FILE", "A built-in device (see `silcorr devices`) or a device file.")
Overrides = Annotated[Assigned, Option("K=V", "Change a parameter, as in dram_bandwidth=9TB/s or cores=2x.", "--set")]
Dtype = Annotated[str | None, Option("TYPE", "The dtype of workloads that state none.")]


@dataclass(frozen=True)
class Modelling:
    """A model on a device."""

    model: ModelName
    _: KW_ONLY
    device: Annotated[DeviceLike | None, DEVICE] = None
    version: Annotated[str | None, Option("V", "The model's version. Default: its last.")] = None
    overrides: Overrides = None
    dtype: Dtype = None
    where: Where = None

    def setup(self, client: Client, revision: str | None = None) -> Setup:
        """The model with its device, and the overrides applied."""
        plain = set_up(self.model, self.device, self.version, revision, client.warnings.append)
        return client.noting(plain.overridden(assignments("--set", self.overrides)))


def set_up(
    model: str, device: DeviceLike | None, version: str | None, revision: str | None = None, warn: Warn | None = None
) -> Setup:
    """A model on a device, which may be left out where the model brings its own."""
    found = MODELS.get(model)
    if found.devices and (device is None or str(device).casefold() == found.devices[0].name.casefold()):
        device = revision or found.devices[0]
    if device is None:
        raise InputError(f"Say which device to model with {flag('--device')}: {', '.join(BUILT_IN)}, or a device file.")
    read = read_device(device, found, warn)
    if revision and read.revision and not find_name(revision, [read.revision]):
        raise InputError(f"The device is of revision {read.revision}, not {revision}. Leave out one of the two.")
    return Setup.of(model, read, version)


def read_device(device: DeviceLike, model: Model | None = None, warn: Warn | None = None) -> Device:
    """A built-in device, one that comes with a model, or a device file."""
    if isinstance(device, Device):
        return device
    own = _own_devices([model] if model else MODELS.all())
    if name := find_name(str(device), own):
        return own[name]
    if name := find_name(str(device), BUILT_IN):
        return parse_device(built_in_text(name), name, known_parameters(model))
    if not (path := Path(device).expanduser()).exists():
        raise NotFoundError.among("device or file", str(device), [*BUILT_IN, *(name for name in own if "-" in name)])
    return parse_device(read_document(path, warn), path, known_parameters(model))


def write_device(device: Device, output: str | Path) -> None:
    """Write a device file."""
    write_text(Path(output).expanduser(), format_device(device))


def _own_devices(models: Sequence[Model]) -> dict[str, Device]:
    """The devices that come with models, as ``npu-a``, as ``A``, and for the first as ``npu``."""
    devices = [device for model in models for device in model.devices][::-1]
    named = {f"{d.name}-{d.revision}".lower(): d for d in devices if d.revision}
    return named | {d.revision: d for d in devices if d.revision} | {d.name: d for d in devices}


def new_silicon_run(client: Client, name: str) -> RunMeta:
    """The description of a run to be measured. Its name is checked first, since measuring may take hours."""
    meta = RunMeta.checked(name=name, source="silicon")
    if client.has_run(meta.name):
        raise ConflictError(f"A run named {meta.name!r} already exists. Choose another name with {flag('--run')}.")
    return meta
