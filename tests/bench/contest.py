"""Times a program that knows nothing of this project under several columns, and proves which policy ran.

A column is POLICY, POLICY+core (a core is left to the submitting thread) or POLICY:WORKERS (only that many on
cores). $REPEATS is the number of processes for each, 3 unless set. $PEERS replaces the peers' columns."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from targets import show_row

OURS = "incremental"
CORES = sorted(os.sched_getaffinity(0))
CALIBRATED = ("dmda", "modular-heft")
# A peer that has been this many times slower than another in every figure runs no more.
HOPELESS = 1.3
COLUMN = re.compile(r"(?P<policy>[a-z][\w-]*)(?:(?P<reserve>\+core)|:(?P<workers>[1-9]\d*))?")

Milliseconds = dict[str, float]  # by the name of what was timed


@dataclass
class Work:
    name: str
    command: Sequence[str]
    read: Callable[[str], Milliseconds]  # from the output; raises IndexError or ValueError if that is wrong
    variables: Mapping[str, str] = field(default_factory=dict)
    processes: int = 1


def on_cpus(cpus: Sequence[int]) -> list[str]:
    """Goes before a command."""
    return ["taskset", "-c", ",".join(map(str, cpus))]


class Contest:
    def __init__(self, build: Path) -> None:
        self._libraries = build.resolve() / ".libs"
        self._models = tempfile.TemporaryDirectory()
        repeats = os.environ.get("REPEATS", "3")
        if not re.fullmatch(r"[1-9]\d*", repeats):
            sys.exit(f"REPEATS must be a positive whole number, not '{repeats}'")
        self._repeats = int(repeats)

    def run(self, work: Work, column: re.Match[str]) -> Milliseconds:
        policy, witness = column["policy"], Path(self._models.name, "witness")
        witness.write_text("")
        variables = {
            "STARPU_SCHED": policy,
            "STARPU_SCHED_LIB": str(self._libraries / ("libstarpu-incremental.so" if policy == OURS else "peers.so")),
            "INCR_PRIVATE_WITNESS": str(witness),
            "STARPU_PERF_MODEL_DIR": self._models.name,
            "STARPU_MINIMUM_CLEAN_BUFFERS": "0",
            "STARPU_WORKERS_GETBIND": "1",
            "STARPU_SILENT": "1",
            "OPENBLAS_NUM_THREADS": "1",
            **work.variables,
            **({"STARPU_RESERVE_NCPU": "1"} if column["reserve"] else {}),
            **({"STARPU_NCPU": column["workers"]} if column["workers"] else {}),
        }
        command = ["timeout", "--foreground", "120", *work.command]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        workers = re.findall(rf"^ran {policy.removesuffix('-prio')}\S* (\d+)", witness.read_text(), re.MULTILINE)
        try:
            if done.returncode:
                raise ValueError(f"it ended with status {done.returncode}")
            if len(workers) < work.processes or column["workers"] not in (None, workers[0]):
                raise ValueError("that policy, or that number of workers, did not run")
            return work.read(done.stdout)
        except (IndexError, ValueError) as error:
            sys.exit(f"{done.stdout[-1500:]}{done.stderr[-1500:]}{work.name} failed under {column[0]}: {error}")

    def ratios(self, work: Work, peers: str) -> dict[str, float]:
        """Our median over the best peer's, for each figure. The columns take turns, so that noise hits them alike."""
        columns = []
        for name in [OURS, *os.environ.get("PEERS", peers).split()]:
            if not (column := COLUMN.fullmatch(name)):
                sys.exit(f"'{name}' is not POLICY, POLICY+core or POLICY:WORKERS")
            if int(column["workers"] or 0) <= len(CORES):
                columns.append(column)
        if len(columns) < 2:
            sys.exit(f"{work.name}: no peer fits on {len(CORES)} cores")
        for column in columns:
            if column["policy"].startswith(CALIBRATED):
                show_row(f"{work.name}, calibrating {column[0]}", self.run(work, column), "ms")

        runs: dict[str, list[Milliseconds]] = {column[0]: [] for column in columns}
        for _ in range(self._repeats):
            for column in columns:
                runs[column[0]].append(self.run(work, column))
            ms = {
                figure: {name: statistics.median(run[figure] for run in each) for name, each in runs.items()}
                for figure in runs[OURS][0]
            }
            best = {figure: min(time for name, time in row.items() if name != OURS) for figure, row in ms.items()}
            columns = [c for c in columns if c[0] == OURS or any(ms[f][c[0]] < HOPELESS * best[f] for f in ms)]
        for figure, row in ms.items():
            show_row(f"{work.name}, {figure}" if len(ms) > 1 else work.name, row, "ms")
        return {figure: row[OURS] / best[figure] for figure, row in ms.items()}
