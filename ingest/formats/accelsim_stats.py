"""The tables of Accel-Sim's ``get_stats.py``: one for each statistic, of applications by configurations."""

import re
from collections.abc import Iterator

from silcorr.ingest.formats import Format, Observation, ToolFile, _kernels
from silcorr.ingest.formats._rows import TOO_WIDE
from silcorr.ingest.rows import fitted_cells, separator_of, split_cells

_DIVIDER = r"^-{20,}[,;\t]*$"
_WHOLE_RUN = ("final_kernel", "all_kernels", "")
_AVERAGE = "AVG"
_Lines = list[tuple[int, str]]


def _read(file: ToolFile) -> Iterator[Observation]:
    runs: dict[tuple[str, str], Observation] = {}
    patterns: dict[str, str] = {}
    for (title, text), *lines in _tables(file):
        file.ledger.settle([title])
        pattern = text.rstrip(",;\t ").strip('"')
        if pattern.endswith("-build"):  # the simulator's version
            file.ledger.settle(line for line, _ in lines)
            continue
        name, unit = _statistic(pattern)
        if patterns.setdefault(name, pattern) != pattern:
            name = pattern
        for line, job, config, cell in _cells(lines, file):
            if (job, config) not in runs:
                runs[job, config] = _run(job, config)
            runs[job, config].add(name, file.number(line, cell.removesuffix("%"), None), unit, line)
    return map(_finish, runs.values())


def _tables(file: ToolFile) -> list[_Lines]:
    """The filled lines below each divider."""
    tables: list[_Lines] = []
    for line, text in file.lines():
        if re.match(_DIVIDER, text):
            tables.append([])
        elif tables and text.strip(",;\t ") and not text.startswith("Script exec time"):
            file.ledger.expect(line)
            tables[-1].append((line, text))
    return [table for table in tables if table]


def _statistic(pattern: str) -> tuple[str, str]:
    """The name and the unit in the regular expression that heads a table."""
    name, _, rest = (re.sub(r"\\s[*+]?", " ", part).replace("\\", "") for part in pattern.partition("="))
    rate = re.search(r"\((\w+/sec)\)", rest)
    unit = "%" if "%" in rest else "GB/Sec" if "GB/Sec" in rest else ""
    return " ".join([*name.lstrip("^").split(), *([rate[0]] if rate else [])]), unit


def _cells(lines: _Lines, file: ToolFile) -> Iterator[tuple[int, str, str, str]]:
    """The line, the job, the configuration and the text of each value. Either may head the columns."""
    if not lines:
        return
    (first, heading), *rows = lines
    file.ledger.settle([first])
    separator = separator_of(heading)
    corner, *columns = split_cells(heading.rstrip(separator + " "), separator) or [""]
    jobs_across = corner == "CFG" or (not corner and all("--" in column for column in columns))
    for line, text in rows:
        cells = fitted_cells(text, separator, len(columns) + 1, 0)
        if cells is None or len(cells) <= len(columns):
            file.ledger.leave(line, TOO_WIDE if cells is None else "as there are fewer cells than the header has")
        elif cells[0] == _AVERAGE:
            file.ledger.settle([line])
        else:
            for column, cell in zip(columns, cells[1:], strict=True):
                if column != _AVERAGE:
                    yield (line, column, cells[0], cell) if jobs_across else (line, cells[0], column, cell)


def _run(job: str, config: str) -> Observation:
    """A job is ``app/arguments--kernel``, and may end in ``--`` and the number of a launch."""
    parts = re.fullmatch(r"(.*?)(?:--((?:(?!--).)*?)(--[0-9]+)?)?", job)
    program, kernel, launch = parts.groups("") if parts else (job, "", "")
    run = Observation() if kernel in _WHOLE_RUN else (_kernels.launch if launch else _kernels.summary)(kernel)
    run.workload, run.variant = program, {"config": config}
    return run


def _finish(run: Observation) -> Observation:
    """For a whole application, ``gpu_sim_cycle`` and ``gpu_ipc`` are only those of its last kernel."""
    run.promote("cycles", "gpu_tot_sim_cycle", *(["gpu_sim_cycle"] if run.series == "launch" else []))
    run.promote("instructions", "gpu_tot_sim_insn", scope="thread")
    run.promote("thread_instructions", "gpu_tot_sim_insn")
    run.promote("warp_instructions", "gpgpu_n_tot_w_icount")
    run.add_ipc(scope="thread")
    return run


FORMAT = Format(
    name="accelsim_stats",
    description="Accel-Sim get_stats.py tables",
    signature=(rf'{_DIVIDER}\n+.+\n+"?(?:APPS|CFG)"?[,;\t]', rf"{_DIVIDER}\n+.*(?:\\s|-build).*\n+[,;\t]"),
    keywords=("-" * 20,),
    read=_read,
    metrics=("cycles", "instructions", "ipc"),
    select={"launch": "all"},
)
