"""Analysing the landscape of a sweep."""

from pathlib import Path

from silcorr.correlate.errors import InputError, quoted
from silcorr.correlate.store.database import Database
from silcorr.correlate.units import parse_quantity
from silcorr.hw.landscape.machine import Machine
from silcorr.hw.landscape.survey import Landscape, LandscapeOptions, survey
from silcorr.reports.output import check_report_path, write_report
from silcorr.reports.views.landscape import document
from silcorr.workspace.base import Names, RunLike, WorkspaceBase, names
from silcorr.workspace.requests import Request, RunRef, load_runs

Quantity = str | float | None
"""A number in base units, or text with a unit, such as ``5us``."""


def in_base_units(option: str, given: Quantity, example: str) -> float | None:
    """An option's value, whose text must have a unit of the example's kind."""
    if not isinstance(given, str):
        return given
    value, unit = parse_quantity(given)
    if value and unit.removeprefix("FL") != parse_quantity(example)[1].removeprefix("FL"):  # OP/s will do for FLOP/s
        raise InputError(f"{option} {quoted(given)} lacks a fitting unit. Write it like {example}.")
    return value


def is_page(path: Path | None) -> bool:
    """Whether a report will draw charts."""
    return path is not None and path.suffix.lower().startswith(".htm")


class Survey(Request[Landscape]):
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


class LandscapeMethods(WorkspaceBase):
    """Methods that find and explain cliffs."""

    def landscape(
        self,
        run: RunLike,
        *,
        axis: Names = None,
        where: str | None = None,
        predicted: RunLike | None = None,
        beside: RunLike | None = None,
        output: str | Path | None = None,
        peak: Quantity = None,
        cores: int | None = None,
        bandwidth: Quantity = None,
        channels: int | None = None,
        tile: str | None = None,
        fixed_cost: Quantity = None,
        dtype: str | None = None,
        metric: str | None = None,
        threshold: float = 10,
        worst: int = 10,
        on: Names = None,
        clock: str | float | None = None,
        allow_mismatch: bool = False,
    ) -> Landscape:
        """Give a sweep's roughness, cliffs, periods and losses, and write `output` as HTML, Markdown or JSON.

        `predicted` is a model's run, whose cliffs are checked against the measured ones. `beside` is another device's.
        """
        path = check_report_path(Path(output)) if output else None
        machine = Machine.checked(
            peak=in_base_units("--peak", peak, "312TFLOP/s"),
            cores=cores,
            bandwidth=in_base_units("--bandwidth", bandwidth, "2TB/s"),
            channels=channels,
            tile=tile,
            fixed_cost=in_base_units("--fixed-cost", fixed_cost, "5us"),
        )
        options = LandscapeOptions.checked(
            axes=names(axis),
            where=where,
            metric=metric,
            dtype=dtype,
            matching=self._matching(on, clock, allow_mismatch),
            threshold=threshold,
            worst=worst,
            pictures=is_page(path),
            machine=machine,
        )
        given = {r: own for r, own in (("run", run), ("predicted", predicted), ("beside", beside)) if own is not None}
        runs, warnings = self._references(
            *((own, "model" if r == "predicted" else "silicon") for r, own in given.items())
        )
        request = Survey(options=options, **dict(zip(given, runs, strict=True)))
        result = self._backend.send(request).warned(warnings)
        if path:
            write_report(path, result, document)
        return result
