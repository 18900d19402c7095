"""The equations of the fast model's two versions. Each takes every command of every workload at once.

Both give each command a time to load, to compute and to store, and then overlap commands as the sequencer does.
Version 1 takes those times from peak rates. Version 2 adds the mechanisms behind version 1's largest gaps.
"""

from dataclasses import dataclass

import numpy as np

from silcorr.hw.npu.commands import Commands, Tensor, ceil_div
from silcorr.hw.npu.spec import BANKS, BURST_WORDS, LANES, MULTIPLIERS, UNITS, Op

CREDIT_RETURN_CYCLES = 2
MAC_PIPELINE_CYCLES = 2
DIVIDER_CYCLES = 10


@dataclass(frozen=True)
class Costs:
    """Cycles for each command."""

    transfers: list[np.ndarray]
    """Of the inputs, the weights and the results."""
    compute: dict[str, np.ndarray]
    """The parts of the unit's time."""
    counters: dict[str, np.ndarray]
    """What the RTL's counters should gain from the command, if the model is right."""


def first_order(commands: Commands, latency: float, row_miss: float) -> Costs:
    """Version 1: a tensor streams at a word a cycle after one DRAM access, and every unit runs at its peak."""
    accesses = [np.sign(tensor.lines) for tensor in commands.tensors]
    reads = commands.tensors[2].words * commands.terms
    steps = np.where(commands.on_mac, reads * LANES / MULTIPLIERS, reads)
    none = np.zeros(len(reads))
    return Costs(
        [tensor.words + (latency + row_miss) * n for tensor, n in zip(commands.tensors, accesses, strict=True)],
        {"steps": steps},
        {
            "mac_steps": commands.on_mac * steps,
            "stall.latency": latency * np.sum(accesses, axis=0),
            "stall.row": row_miss * np.sum(accesses, axis=0),
            **dict.fromkeys(("stall.drain", "stall.divider", "stall.bank"), none),
        },
    )


def second_order(commands: Commands, latency: float, row_miss: float) -> Costs:
    """Version 2: adds short bursts, row misses, partial tiles, the drain, the divider and bank conflicts."""
    waits = [_latency_stall(tensor, latency + CREDIT_RETURN_CYCLES) for tensor in commands.tensors]
    misses = [row_miss * tensor.dram_rows for tensor in commands.tensors]
    results = commands.tensors[2].words
    steps = np.where(commands.on_mac, commands.tiles, results) * commands.terms
    drain = commands.on_mac * (results + MAC_PIPELINE_CYCLES * commands.tiles)
    divider = (commands.op == Op.AVGPOOL) * (results - 1) * np.maximum(DIVIDER_CYCLES - commands.terms, 0)
    bank = _stride_conflicts(commands) + _load_conflicts(commands) * steps / (steps + drain)
    return Costs(
        [tensor.words + wait + miss for tensor, wait, miss in zip(commands.tensors, waits, misses, strict=True)],
        {"steps": steps, "drain": drain, "divider": divider, "bank": bank},
        {
            "mac_steps": commands.on_mac * steps,
            "stall.latency": np.sum(waits, axis=0),
            "stall.row": np.sum(misses, axis=0),
            "stall.drain": drain,
            "stall.divider": divider,
            "stall.bank": bank,
        },
    )


def _latency_stall(tensor: Tensor, turnaround: float) -> np.ndarray:
    """With two credits, a burst's turnaround is hidden only by the data of the burst before it."""
    lines, bursts = tensor.lines, tensor.line_bursts
    last_burst = tensor.line_words - (bursts - 1) * BURST_WORDS
    after_short_bursts = (lines - 1) * np.maximum(turnaround - last_burst, 0) * (bursts > 1)
    # Bursts of one length go in pairs, which share a wait.
    after_pairs = (lines * bursts - 1) // 2 * np.maximum(turnaround - tensor.line_words / bursts, 0)
    return np.where(lines > 0, turnaround + np.maximum(after_short_bursts, after_pairs), 0)


def _stride_conflicts(commands: Commands) -> np.ndarray:
    """An even stride puts a MAC step's input words in fewer banks, and each bank gives one word a cycle."""
    banks = BANKS // np.gcd(commands.stride, BANKS)
    full, rest = np.divmod(commands.out_width, commands.tile_words)
    retries = full * ((commands.tile_words - 1) // banks) + np.maximum(rest - 1, 0) // banks
    return np.asarray(
        retries * commands.out_height * ceil_div(commands.filters, commands.tile_filters) * commands.terms
    )


def _load_conflicts(commands: Commands) -> np.ndarray:
    """The steps that the MAC array would lose if it were stepping throughout the next command's load.

    A step that reads a share p of a buffer's banks meets the DMA with probability p. Its retry meets it no more,
    so it loses p / (1 + p) cycles for each word loaded. The other units fall into step with the DMA and lose none.
    """
    read = (
        commands.out_width / ceil_div(commands.out_width, commands.tile_words),
        ceil_div(commands.filters, LANES) / np.maximum(ceil_div(commands.filters, commands.tile_filters), 1),
    )
    lost = np.zeros(len(commands.op))
    for words, tensor in zip(read, commands.tensors[:2], strict=True):
        loaded = tensor.words
        loaded[commands.starts] = 0  # no command of the same program comes before a first one
        lost += np.roll(loaded, -1) * words / (BANKS + words)
    return commands.on_mac * lost


def critical_path(commands: Commands, costs: Costs) -> dict[str, np.ndarray]:
    """What each program's cycles are spent on: transfers, or a part of computing. The parts add up to the whole.

    With two slots, the DMA's order is load 0, load 1, store 0, load 2, store 1, and so on. Every moment below is
    a row of such parts, and the later of two moments brings its own row along.
    """
    parts = ["transfers", *costs.compute]
    load, compute, store = np.zeros((3, len(commands.op), len(parts)))
    load[:, 0], store[:, 0] = costs.transfers[0] + costs.transfers[1], costs.transfers[2]
    compute[:, 1:] = np.column_stack(list(costs.compute.values()))
    dma, issued, computed, to_store = np.zeros((4, len(commands.lengths), len(parts)))
    unit_free = np.zeros((len(commands.lengths), len(UNITS), len(parts)))
    for position in range(commands.lengths.max(initial=0)):
        live = np.flatnonzero(commands.lengths > position)
        command = commands.starts[live] + position
        unit = commands.unit[command]
        loaded = dma[live] + load[command]
        dma[live] = _later(loaded, computed[live]) + to_store[live]
        issued[live] = _later(_later(loaded, issued[live]), unit_free[live, unit])
        computed[live] = unit_free[live, unit] = issued[live] + compute[command]
        to_store[live] = store[command]
    return dict(zip(parts, (_later(dma, computed) + to_store).T, strict=True))


def _later(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(np.einsum("ij->i", a - b)[:, None] >= 0, a, b)
