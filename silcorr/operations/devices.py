"""List the devices and models, or show one device."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.messages import command
from silcorr.hw.devices.files import BUILT_IN
from silcorr.hw.models.catalogue import Catalogue, catalogue
from silcorr.hw.models.registry import MODELS
from silcorr.operations._modelling import DeviceLike, read_device, write_device
from silcorr.reports.views import models as views
from silcorr.seam.client import Client, File
from silcorr.seam.declaration import Operation, Option


@dataclass(frozen=True)
class DevicesOperation(Operation[Catalogue]):
    """List the built-in devices and the models, or check and show one device.

    Example: silcorr devices b200 --output my.toml
    """

    show = staticmethod(views.catalogue)
    device: Annotated[DeviceLike | None, Option("[NAME|FILE]", "Check and show this device.")] = None
    _: KW_ONLY
    output: Annotated[File, Option("FILE", "Write it as a device file, to edit.")] = None

    def perform(self, client: Client) -> Catalogue:
        if self.device is None:
            if self.output:
                raise InputError(
                    f"Name the device to write, as in: {command('devices', 'b200', '--output', 'my.toml')}"
                )
            return catalogue([*map(read_device, BUILT_IN), *(own for model in MODELS.all() for own in model.devices)])
        found = read_device(self.device, warn=client.warnings.append)
        if self.output:
            write_device(found, self.output)
        return catalogue([found]).warned(client.warnings)
