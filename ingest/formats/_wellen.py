"""A script that samples a waveform: python _wellen.py PATH CLOCK START DONE, each signal as a pattern.

pywellen aborts on some damaged files and prints to the standard output, so it gets a process of its own. The last
line printed is JSON. Nothing of silcorr is imported here, since that would take longer than most files do.
"""

import json
import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from typing import Any


def _candidates(variables: list[Any], pattern: str) -> list[Any]:
    """The outermost signals with that name. Several names of one signal count once."""
    matches = [variable for variable in variables if re.search(rf"(?:^|\.){pattern}$", variable.full_name)]
    depth = min((variable.full_name.count(".") for variable in matches), default=0)
    return list({v.signal_ref: v for v in matches if v.full_name.count(".") == depth}.values())


def _levels(variable: Any) -> Iterator[tuple[int, bool]]:
    """When a signal changes, and whether it is then high. Unknown is not high."""
    return ((time, value in (1, "h")) for time, value in variable.signal)


def _rises(variable: Any, clock: Any) -> Iterator[tuple[int, int]]:
    """The number and the time of each rising edge that finds a signal newly high.

    Like a flip-flop, an edge sees the value from just before it.
    """
    changes = _levels(variable)
    change, level = next(changes, None), False
    edges = (time for (_, was_high), (time, is_high) in pairwise(_levels(clock)) if is_high and not was_high)
    for number, time in enumerate(edges):
        before = level
        while change and change[0] < time:
            level = change[1]
            change = next(changes, None)
        if level and not before:
            yield number, time
        if change is None:
            return


def _sample(path: str, *patterns: str) -> dict[str, Any]:
    from pywellen import Waveform

    waveform = Waveform(path, multi_threaded=False)
    variables = [variable for variable in waveform.all_vars() if variable.bitwidth == 1]
    found = [_candidates(variables, pattern) for pattern in patterns]
    for position, matches in enumerate(found):
        if len(matches) != 1:
            return {"unclear": position, "several": bool(matches), "names": [v.full_name for v in matches or variables]}
    (clock,), (start,), (done,) = found
    scale = waveform.timescale
    exponent = scale.unit.to_exponent() if scale else None
    return {
        "starts": list(_rises(start, clock)),
        "dones": list(_rises(done, clock)),
        "steps_per_second": None if exponent is None else 10**-exponent / scale.factor,
    }


if __name__ == "__main__":
    print("\n" + json.dumps(_sample(*sys.argv[1:])))
