"""A model, its version and a device: all that a prediction depends on beside the workloads."""

from collections.abc import Mapping, Sequence

import pandas as pd

from silcorr.correlate.data.errors import InputError, listed
from silcorr.correlate.data.metrics import CANONICAL_UNITS
from silcorr.correlate.data.records import Record
from silcorr.correlate.data.text_columns import require_name
from silcorr.hw.devices.device import Device, Parameter
from silcorr.hw.devices.values import override, spell
from silcorr.hw.models.protocol import DURATIONS, Prediction
from silcorr.hw.models.registry import MODELS


class Setup(Record):
    """One version of a model on one device."""

    model: str
    version: str
    device: Device

    @classmethod
    def of(cls, model: str, device: Device, version: str | None = None) -> "Setup":
        """The setup for a model's name. The version defaults to the model's last."""
        found = MODELS.get(model)
        chosen = found.versions[-1] if version is None else str(version)
        return cls(
            model=found.name, version=require_name(f"version of {found.name}", chosen, found.versions), device=device
        )

    @property
    def parameters(self) -> Sequence[Parameter]:
        """What the model reads from a device."""
        return MODELS.get(self.model).parameters

    @property
    def label(self) -> str:
        """The device's name and revision, for people to read."""
        return " ".join(filter(None, (self.device.name, self.device.revision)))

    def values(self) -> dict[Parameter, float]:
        """The value of each of the model's parameters that has one, stated or by default."""
        device = self.device.with_defaults(self.parameters)
        return {parameter: device[parameter.name] for parameter in self.parameters if parameter.name in device}

    def config(self) -> dict[str, str]:
        """Those values as a run records them."""
        return {parameter.name: spell(value, parameter.unit) for parameter, value in self.values().items()}

    def on(self, device: Device) -> "Setup":
        """The same model on another device."""
        return self.model_copy(update={"device": device})

    def overridden(self, settings: Mapping[str, str | float]) -> tuple["Setup", list[str]]:
        """This setup with values set as by `--set`, and a warning if others had to follow."""
        device, scaled = override(self.device, self.parameters, settings)
        return self.on(device), scaled_along(scaled)

    def predict(self, workloads: pd.DataFrame) -> Prediction:
        """Run the model."""
        model = MODELS.get(self.model)
        version = require_name(f"version of {model.name}", self.version, model.versions)
        prediction = model.predict(workloads, self.device.with_defaults(model.parameters), version)
        if next(iter(prediction.metrics), None) not in DURATIONS or len(prediction.duration) != len(workloads):
            raise InputError(
                f"The model {model.name!r} must give time or cycles first, with a value for each workload."
            )
        return prediction


def scaled_along(names: Sequence[str]) -> list[str]:
    """A warning if some parameters had to follow those that were set."""
    return [f"Scaled in proportion to what was set: {listed(names, 12)}. Set one to hold it."] if names else []


def metric_units(prediction: Prediction) -> dict[str, str]:
    """The base unit of each predicted metric."""
    return {name: CANONICAL_UNITS.get(name, prediction.units.get(name, "")) for name in prediction.metrics}
