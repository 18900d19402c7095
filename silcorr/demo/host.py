"""The demo's silicon: this machine, against a roofline from its own microbenchmarks."""

from silcorr.workspace import Workspace


def store_host_runs(workspace: Workspace, seed: int) -> tuple[str, str]:
    """Measure and predict GEMMs on this host. Returns the names of the predicted and the measured run."""
    measured = workspace.microbench(run="host", seed=seed)
    predicted = workspace.predict("roofline", measured.run, device=measured.device, run="roofline")
    return predicted.run, measured.run
