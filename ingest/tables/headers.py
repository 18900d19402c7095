"""What a column's name says about it: a metric, a unit, a key, or bookkeeping."""

import functools
import re
import unicodedata
from dataclasses import dataclass

from silcorr.correlate.data.metrics import CANONICAL_UNITS
from silcorr.correlate.data.units import find_unit


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_METRIC_OF_UNIT = {unit: name for name, unit in CANONICAL_UNITS.items() if name not in ("ipc", "bytes", "flops")}
_METRIC_OF_UNIT |= dict.fromkeys(("FLOP/s", "OP/s", "B/s"), "throughput")
_METRIC_OF_WORD = {
    **dict.fromkeys(_words("time latency duration runtime elapsed"), "time"),
    **dict.fromkeys(_words("throughput bandwidth bw"), "throughput"),
    **{name: name for name in ("energy", "power", "ipc")},
}
NEEDS_UNIT = {"time": "s, ms, us or ns", "energy": "J, mJ or pJ", "power": "W or mW"}
"""The metrics whose numbers mean nothing without a unit, each with some units for a message."""
# Words that leave a column the workload's main figure, and words that make it a part or a statistic of it.
NEUTRAL = _words(
    "total avg average mean median sim simulated rtl model predicted measured exec execution kernel run hw gpu "
    "num count retired in of"
) | frozenset(_METRIC_OF_WORD)
STATISTIC = _words(
    "min max minimum maximum std stdev stddev sd var variance cv err error p5 p25 p75 p90 p95 p99 host wall "
    "start begin end stop arrival timestamp ts timeout limit period peak compile build"
)
COUNTER = _words(
    "stall stalls idle wait miss misses hit hits reads writes accesses conflicts util utilization utilisation "
    "mispredicts mispredictions mispredicted mispred flushes evictions writebacks faults"
)
KEYLIKE = _words(
    "workload benchmark bench test testcase case kernel name op operator operation layer network app program trace "
    "id size shape dim dims batch length len seq elements dtype precision config variant mapping tile stride "
    "threads cores channels width height"
)
# Words that say whose figure a column is, in a table that holds both sides.
_SIMULATED = _words("sim simulated simulation simulator")
_MEASURED = _words("measured meas actual")
OF_SOURCE = {
    "model": _SIMULATED | _words("model modelled modeled predicted prediction pred estimated est"),
    "rtl": _MEASURED | _words("rtl"),
    "emulation": _MEASURED | _words("emu emulation emulator fpga"),
    "silicon": _MEASURED | _words("real hw hardware silicon chip board"),
}
# Words that make a name such as `Runtime Covered` a proportion of its metric.
_PROPORTION = _words("covered coverage fraction frac share ratio speedup normalized normalised relative")
BOOKKEEPING = _words(
    "iterations iteration iter iters repeat repeats repetition rep reps trial trials sample samples seed run runs job "
    "attempt date timestamp host hostname note notes comment comments remark remarks description index row unnamed"
)
_PER_INSTRUCTION = re.compile(
    r"(?i)(?<![a-z])(?:l[0-9][di]?|llc|[di]?tlb|br)?[a-z]?pki(?![a-z])|(?<![a-z])cpi(?![a-z])|(?-i:[A-Z]PKI|CPI)(?![a-z])"
    r"|(?:[\s_]per[\s_]?|/)(?:(?:k|kilo|1k|1,?000|thousand)[-\s_]?)?(?:inst|insn|instr|instruction)s?(?![a-z])"
)
_PERCENT = re.compile(r"(?i)%|(?<![a-z])(?:pct|percent|percentage)(?![a-z])")
# A stroke that makes no rate, as in ``ms/iter`` and ``time/ms``.
_NO_DIVISION = re.compile(r"(?i)/(?=(iter|iteration|call|launch|inference)$)|(?<=time)/(?=[mun]?s$)")
_MULTIPLES = {
    prefix: re.compile(rf"(?i)[(\[] ?(?:in |[x*\u00d7] ?)?(?:{marks}|{word}s?) ?[)\]]|[\s_](?:in[\s_])?{word}s")
    for prefix, word, marks in (
        ("k", "thousand", r"k|1,?000s?|1e3|10\^3"),
        ("M", "million", r"m|mn|1,?000,?000|1e6|10\^6"),
        ("G", "billion", r"g|bn?|1e9|10\^9"),
    )
}


@dataclass(frozen=True)
class ColumnName:
    """A column's name, taken apart."""

    words: frozenset[str]
    """Its words in lower case, without the unit."""
    unit: str | None
    metric: str | None
    """The canonical metric that it is some kind of."""
    is_rate: bool = False
    """Whether it is a count for each instruction or each thousand, such as CPI or MPKI."""
    is_percent: bool = False

    @property
    def is_result(self) -> bool:
        """Whether the name is that of something measured."""
        return bool(self.metric or self.is_rate or self.words & COUNTER)


@functools.lru_cache(maxsize=2**15)
def read_header(name: str, expected: str | None = None) -> ColumnName:
    """Read a name like ``avg_ms``, ``Time (us)`` or ``DurationNs``. `expected` is the metric it is said to hold."""
    name = unicodedata.normalize("NFKC", name[:200]).strip()
    if scaled := _scaled_count(name, expected):
        return scaled
    bracket = re.search(r"[(\[]([^()\[\]]+)[)\]]$", name)
    words = _split(name[: bracket.start()] if bracket else name)
    named = next((_METRIC_OF_WORD[word.lower()] for word in words if word.lower() in _METRIC_OF_WORD), None)
    unit = re.sub("(?i)^in ", "", bracket[1].strip()) if bracket else None
    if unit is None or not find_unit(unit):
        spelled = _unit_among(words, expected or named)
        words = [word for word in words if word != spelled]
        unit = spelled or unit
    known = find_unit(unit) if unit else None
    metric = _METRIC_OF_UNIT.get(known.base) if known else named
    lower, is_percent = frozenset(word.lower() for word in words), bool(_PERCENT.search(name))
    if lower & _PROPORTION and not known:
        return ColumnName(lower, unit, None, False, is_percent)
    if _PER_INSTRUCTION.search(name):
        return ColumnName(lower, None if metric == "instructions" else unit, None, True, is_percent)
    return ColumnName(lower, unit, "ipc" if named == "ipc" else metric, False, is_percent)


def _scaled_count(name: str, expected: str | None) -> ColumnName | None:
    """A count in multiples, such as ``Cycles (K)`` or ``instructions_in_millions``."""
    for prefix, pattern in _MULTIPLES.items():
        if pattern.search(name):
            rest = read_header(pattern.sub("", name), expected)
            count = rest.metric or expected
            if count in ("cycles", "instructions"):
                return ColumnName(rest.words, prefix + count, count)
    return None


def _split(name: str) -> list[str]:
    name = re.sub(r"(?i)[\s_]per[\s_]", "/", name)
    name = re.sub(r"(?i)(?<![a-z])([kmgt]i?b(?:it|yte)?s?)_(?=s(?:ec)?$)", r"\1/", name)  # as in ``bw_GB_s``
    name = _NO_DIVISION.sub(" ", name)
    words = re.findall(r"[^\W_]+(?:/[^\W_]+)*", name)
    parts = ([word] if find_unit(word) else re.split(r"(?<=[a-z]{2})(?=[A-Z])", word) for word in words)
    return [part for split in parts for part in split]


def _unit_among(words: list[str], metric: str | None) -> str | None:
    """The word that is the unit. A single letter may be a dimension, as in ``kernel_w``, so it needs support."""
    for word in reversed(words):
        unit = find_unit(word)
        if unit is None or word.lower() in ("flops", "ops", "op", "fs", "wh"):
            continue
        if word.lower() in ("bit", "bits") and metric != "bytes":  # a width, as in ``weight_bits``
            continue
        if len(word) > 1 or _METRIC_OF_UNIT.get(unit.base, "bytes") == metric:
            return word
    return None
