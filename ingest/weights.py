"""Reads the weights of slices: SimPoint's pairs of files, or XiangShan's JSON."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from silcorr.correlate.data.decoding import Warn
from silcorr.correlate.data.errors import InputError, quoted
from silcorr.correlate.data.text_columns import NUMBER
from silcorr.correlate.matching.slices import Benchmark, Weights
from silcorr.ingest.files import find_files, read_document, suffix

_SIMPOINT = re.compile(
    r"(?P<stem>.*?)(?P<role>simpoints?|simpts|weights?)(?P<end>[0-9]*(\.txt)?(\.gz)?)", re.IGNORECASE
)
_EXPECTED = (
    "Give SimPoint's NAME.simpoints and NAME.weights, a folder of such pairs, "
    'or JSON such as {"gcc": {"points": {"1234": 0.6, "88": 0.4}}}.'
)


def read_weights(paths: Sequence[str | Path], warn: Warn) -> Weights:
    """The weights in some files and folders. Either file of a SimPoint pair stands for both."""
    weights: Weights = {}
    origins: dict[str, Path] = {}
    for path in dict.fromkeys(_sources(paths)):
        found = _from_json(path, warn) if suffix(path) == ".json" else _from_simpoint(path, warn)
        for name, benchmark in found.items():
            if weights.setdefault(name, benchmark) != benchmark:
                raise InputError.at(path, None, f"{name} has other weights in {origins[name]}. Give only one of them.")
            origins[name] = path
    return weights


def _sources(paths: Sequence[str | Path]) -> Iterator[Path]:
    """Each JSON file that is named, and the .weights file of each SimPoint pair. A folder without pairs gives JSON."""
    for given in paths:
        files = [found.path for found in find_files([given])]
        pairs = [path for path in files if _SIMPOINT.fullmatch(path.name)]
        if not (chosen := [_partner(path, "weight") for path in pairs] or [p for p in files if suffix(p) == ".json"]):
            raise InputError.at(given, None, f"no weights are found there. {_EXPECTED}")
        yield from chosen


def _parts(path: Path) -> tuple[str, str, str] | None:
    match = _SIMPOINT.fullmatch(path.name)
    return match and (match["stem"], "weight" if match["role"].lower().startswith("w") else "simpoint", match["end"])


def _partner(path: Path, role: str) -> Path:
    """The file of a SimPoint pair that has that role."""
    stem, _, end = _parts(path) or ("", "", "")
    for other in sorted(path.parent.iterdir()):
        if _parts(other) == (stem, role, end) and other.is_file():
            return other
    raise InputError.at(path, None, f"there is no {stem}{role}s{end} beside it. {_EXPECTED}")


def _from_simpoint(path: Path, warn: Warn) -> Weights:
    """SimPoint writes ``interval cluster`` lines to one file, and ``weight cluster`` lines to the other."""
    other = _partner(path, "simpoint")
    intervals, shares = _by_cluster(other, warn), _by_cluster(path, warn)
    for own, file, theirs, partner in ((intervals, other, shares, path), (shares, path, intervals, other)):
        if lone := [cluster for cluster in own if cluster not in theirs]:
            problem = f"cluster {lone[0]} is not in {partner.name}. Give the two files of one SimPoint run."
            raise InputError.at(file, own[lone[0]][0], problem)
    points: dict[str, float] = {}
    for cluster, (line, interval) in intervals.items():
        if not interval.isdecimal() or interval in points:
            raise InputError.at(other, line, f"{quoted(interval)} is not an interval's number, or is there twice.")
        points[interval] = _number(shares[cluster][1], path, shares[cluster][0], f"the weight of cluster {cluster}")
    stem = (_parts(path) or ("",))[0].strip("._- ")
    return {stem or path.absolute().parent.name: _benchmark(points, None, path, stem or "the benchmark")}


def _by_cluster(path: Path, warn: Warn) -> dict[int, tuple[int, str]]:
    """For each cluster, its line and the value there."""
    found: dict[int, tuple[int, str]] = {}
    for line, text in enumerate(read_document(path, warn).splitlines(), 1):
        if words := text.partition("#")[0].split():
            if len(words) != 2 or not re.fullmatch(r"[0-9]{1,9}", words[1]) or int(words[1]) in found:
                problem = f"{quoted(text)} is not a value and then the number of a cluster that no other line has."
                raise InputError.at(path, line, f"{problem} {_EXPECTED}")
            found[int(words[1])] = line, words[0]
    return found


def _from_json(path: Path, warn: Warn) -> Weights:
    """``{benchmark: {insts, points: {slice: weight}}}``, or just ``{benchmark: {slice: weight}}``."""

    def distinct(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if twice := [name for name, count in Counter(name.strip() for name, _ in items).items() if count > 1]:
            raise InputError.at(path, None, f"{quoted(twice[0])} is there twice in one object. Remove one of them.")
        return {name.strip(): value for name, value in items}

    try:
        document = json.loads(read_document(path, warn), object_pairs_hook=distinct)
    except (ValueError, RecursionError) as error:
        raise InputError.at(path, None, f"not valid JSON: {error}.") from error
    if not document or not isinstance(document, dict):
        raise InputError.at(path, None, f"it lists no benchmark. {_EXPECTED}")
    weights = {}
    for name, entry in document.items():
        stated = entry.get("points", entry) if isinstance(entry, dict) else None
        if not isinstance(stated, dict) or (stated is entry and "insts" in entry):
            raise InputError.at(path, None, f"{quoted(name)} has no object of points. {_EXPECTED}")
        points = {point: _number(each, path, None, f"the weight of {name} {point}") for point, each in stated.items()}
        insts = _number(entry["insts"], path, None, f"insts of {name}") if entry.get("insts") else None
        weights[name] = _benchmark(points, insts or None, path, name)
    return weights


def _number(given: object, path: Path, line: int | None, what: str) -> float:
    match = re.fullmatch(rf"\s*({NUMBER})\s*(%?)\s*", str(given))
    if not match or not 0 <= float(match[1]) < math.inf:
        raise InputError.at(path, line, f"{what} is {quoted(given)}. It must be a number, and not negative.")
    return float(match[1]) / (100 if match[2] else 1)


def _benchmark(points: dict[str, float], insts: float | None, path: Path, name: str) -> Benchmark:
    if not any(points.values()):
        raise InputError.at(path, None, f"{name} has no slice with a weight above zero. Give it one, or remove it.")
    return Benchmark(points=points, insts=insts)
