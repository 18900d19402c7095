"""The demo's silicon: this machine, against a roofline from its own measured peaks."""

from silcorr.hw import host
from silcorr.workspace import Workspace

KEY = ["m", "n", "k"]


def store_host_runs(workspace: Workspace, seed: int) -> tuple[str, str]:
    """Measure and predict GEMMs on this host. Returns the names of the predicted and the measured run."""
    measured = host.measure_gemms(seed)
    predicted = host.roofline(measured[KEY].drop_duplicates(), *host.measure_peaks())
    workspace.ingest(measured, run="host", source="silicon", design="host", key=KEY, metric="time:s=time")
    workspace.ingest(
        predicted, run="roofline", source="model", model="roofline", design="host", key=KEY, metric="time:s=time"
    )
    return "roofline", "host"
