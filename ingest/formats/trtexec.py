"""The layers that TensorRT's ``trtexec`` times, from ``--exportProfile``."""

import math
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, _json, ratio
from silcorr.ingest.formats._file import ROUNDING, ToolFile


def _read(file: ToolFile) -> Iterator[Observation]:
    """``timeMs`` adds up all inferences, and ``averageMs`` is a layer's time in one, however often it runs there."""
    for document in _json.documents(file, r"\[\s*\{"):
        if document is None:
            yield Observation().fail(_json.CUT_JSON)
        inferences, percentages = math.nan, []
        for record in _json.records(document):
            stated = dict(_json.numbers({name: value for name, value in record.items() if name != "name"}))
            if "name" not in record:
                inferences = stated.get("count", inferences)
                continue
            layer = Observation(key={"operator": str(record["name"])}, features={"calls": "1"}, series="occurrence")
            average, total = (stated.get(name, math.nan) for name in ("averageMs", "timeMs"))
            layer.add("time", ratio(total, inferences) if math.isnan(average) else average, "ms")
            for name, value in stated.items():
                layer.add(name, value, "ms" if name.endswith("Ms") else "%" if name == "percentage" else "")
            percentages.append(stated.get("percentage", math.nan))
            yield layer
        if percentages and sum(percentages) < 100 * (1 - ROUNDING):
            file.warn(f"the layers' percentages add up to {sum(percentages):.4g}, so layers are missing.")


FORMAT = Format(
    name="trtexec",
    description="TensorRT trtexec --exportProfile",
    signature=r'"timeMs"\s*:[^{}]{0,100}"averageMs"|"averageMs"\s*:[^{}]{0,2000}"timeMs"',
    keywords=('"averageMs"',),
    read=_read,
    select={"occurrence": "all"},
)
