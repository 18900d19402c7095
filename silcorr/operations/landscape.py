"""Find the cliffs in a sweep's throughput, and explain them."""

from dataclasses import dataclass
from typing import Annotated

from silcorr.correlate.data.run import RunRef
from silcorr.correlate.store.database import Database
from silcorr.correlate.store.loading import load_runs
from silcorr.hw.landscape.machine import Machine
from silcorr.hw.landscape.survey import Landscape, LandscapeOptions, survey
from silcorr.operations._modelling import DeviceLike, read_device
from silcorr.operations._options import AlsoReport
from silcorr.operations._sweeps import Quantity, Sweeping, in_base_units
from silcorr.reports.output import report_writer
from silcorr.reports.views.landscape import document, summary
from silcorr.seam.client import Client, RunLike
from silcorr.seam.declaration import Operation, Option
from silcorr.seam.requests import Request


@dataclass(frozen=True, kw_only=True)
class LandscapeOperation(Sweeping, Operation[Landscape]):
    """Give a sweep's roughness, cliffs, periods and losses.

    Example: silcorr landscape a100 --axis m n k --device a100 --output landscape.html
    """

    show = staticmethod(summary)
    predicted: Annotated[RunLike | None, Option("RUN", "A model's run: say which cliffs it predicts.")] = None
    beside: Annotated[RunLike | None, Option("RUN", "Another device's run, to set side by side.")] = None
    output: AlsoReport = None
    device: Annotated[DeviceLike | None, Option("NAME|FILE", "Gives the peak, cores, bandwidth and channels.")] = None
    peak: Annotated[Quantity, Option("RATE", "Such as 312TFLOP/s. Default: the device's, or the best seen.")] = None
    cores: Annotated[int | None, Option("N", "How many tiles run at once.")] = None
    bandwidth: Annotated[Quantity, Option("RATE", "The memory's, such as 2TB/s.")] = None
    channels: Annotated[int | None, Option("N", "The number of memory channels.")] = None
    tile: Annotated[str | None, Option("MxN[xK]", "The kernel's tile. Default: fitted.")] = None
    fixed_cost: Annotated[Quantity, Option("TIME", "The cost of a call, such as 5us. Default: fitted.")] = None

    def perform(self, client: Client) -> Landscape:
        write = report_writer(self.output, document)
        machine = Machine.checked(
            peak=in_base_units("--peak", self.peak, "312TFLOP/s"),
            cores=self.cores,
            bandwidth=in_base_units("--bandwidth", self.bandwidth, "2TB/s"),
            channels=self.channels,
            tile=self.tile,
            fixed_cost=in_base_units("--fixed-cost", self.fixed_cost, "5us"),
        )
        device = read_device(self.device, warn=client.warnings.append) if self.device else None
        request = SurveyLandscape(
            options=LandscapeOptions.checked(
                **self.shared_options(client, self.output), machine=machine, device=device
            ),
            run=client.reference(self.run, "silicon"),
            predicted=client.optional(self.predicted, "model"),
            beside=client.optional(self.beside, "silicon"),
        )
        return write(client.send(request))


class SurveyLandscape(Request[Landscape]):
    """Analyse a sweep's roughness, cliffs, periods and losses."""

    operation = "landscape"
    run: RunRef
    predicted: RunRef | None = None
    beside: RunRef | None = None
    options: LandscapeOptions = LandscapeOptions()

    def execute(self, database: Database) -> Landscape:
        others = {role: ref for role, ref in (("predicted", self.predicted), ("beside", self.beside)) if ref}
        (run, *loaded), warnings = load_runs(database, self.run, *others.values())
        return survey(run, self.options, **dict(zip(others, loaded, strict=True))).warned(warnings)
