"""Applies ``--select`` to a file's observations: which dumps, cores, devices, runs and launches are kept."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator

from silcorr.correlate.data.errors import listed
from silcorr.correlate.data.messages import flag
from silcorr.ingest.formats import Observation, ToolFile

DEFAULTS = {"run": "pooled"}
"""Every format has this part."""
_KEEP_ALL = ("all", "pooled")


def choose(observations: Iterable[Observation], file: ToolFile) -> Iterator[Observation]:
    """The observations to keep. Cores and devices are chosen first, and what remains is then numbered."""
    for part, choice in file.select.items():
        observations = _by_part(observations, part, choice, file)
    return _by_series(observations, file)


def _by_part(observations: Iterable[Observation], part: str, choice: str, file: ToolFile) -> Iterator[Observation]:
    seen: dict[str, list[Observation]] = {}
    for observation in observations:
        if part not in observation.parts:
            yield observation
            continue
        value = observation.parts[part]
        held = seen.setdefault(value, [])
        (observation.variant if choice == "all" else observation.conditions)[part] = value
        if choice == "last":
            held.append(observation)
        elif choice in (*_KEEP_ALL, value) or (choice == "first" and value == next(iter(seen))):
            yield observation
    if seen:
        yield from list(seen.values())[-1]
        _account(part, choice, seen, file)


def _by_series(observations: Iterable[Observation], file: ToolFile) -> Iterator[Observation]:
    counts: Counter[Hashable] = Counter()
    longest: dict[str, int] = {}
    last: dict[Hashable, Observation] = {}
    for observation in observations:
        series = observation.series
        same = (series, observation.workload, *observation.key.items(), *observation.variant.items())
        counts[same] += 1
        longest[series] = max(longest.get(series, 0), counts[same])
        choice, place = file.select.get(series, "pooled"), str(counts[same])
        # A launch keeps its number in the key even where it is the only one, since another tool may have more.
        if series == "launch" and choice != "pooled":
            observation.key[series] = place
        elif choice == "all":
            observation.variant[series] = place
        if choice == "last":
            last[same] = observation
        elif choice in (*_KEEP_ALL, place) or (choice, place) == ("first", "1"):
            yield observation
    yield from last.values()
    for series, count in longest.items():
        _account(series, file.select.get(series, "pooled"), [str(place + 1) for place in range(count)], file)


def _account(part: str, choice: str, values: Collection[str], file: ToolFile) -> None:
    """Refuse a choice that the file lacks, and say so where a default has left something out."""
    if choice not in (*_KEEP_ALL, "first", "last", *values):
        known = f"first, last, all, pooled or one that it has: {listed(list(values), 20)}"
        raise file.error(None, f"there is no {part} {choice!r}. Give {flag('--select')} {part}={known}.")
    if len(values) > 1 and choice not in _KEEP_ALL and part not in file.options.select:
        file.warn(
            f"the {choice} {part} of several was read. Choose with {flag('--select', f'{part}=N')}, or {part}=all."
        )
