"""Times a whole program under every column, through `incr compare`."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from targets import show_row

PEERS = ("device", "eager", "lws", "dmdas", "modular-heft-prio")
# Of the whole process, which leaves a contender at least 3 x the best timed part.
CUTOFF = 2
REPEATS = 3


class Comparison:
    """`command` is a shell command. It finds its tile option, if any, in $TILE."""

    def __init__(self, build: Path, name: str, command: str, figure: str) -> None:
        self._keep = tempfile.TemporaryDirectory()
        self._incr = [build / "incr", "compare", "--json", "--keep", self._keep.name]
        self._incr += ["--figure", figure, "--timeout", "60", "--cutoff", str(CUTOFF)]
        self._name, self._command = name, command
        self.figures: dict[str, float] = {}  # by column; infinite if it was cut off
        self.process_seconds: dict[str, float] = {}

    def run(self, columns: Sequence[str], repeats: int, calibration_runs: int = 0) -> None:
        options = ["--columns", ",".join(columns), "--repeats", str(repeats)]
        options += ["--calibration-runs", str(calibration_runs)]
        options += ["--no-warm-up"] if self.figures else []
        done = subprocess.run(
            [*self._incr, *options, "--", "sh", "-c", f"exec {self._command}"],
            stdout=subprocess.PIPE, text=True, check=False,
            env=dict(os.environ, STARPU_CALIBRATE_MINIMUM="3"),  # a sample on a core takes seconds
        )
        if done.returncode and ("incremental" in columns or not done.stdout):
            sys.exit(f"{self._name}: incr compare failed: {done.stdout}")
        for name, column in zip(columns, json.loads(done.stdout)["columns"]):
            self.figures[name] = column["median"] or math.inf
            self.process_seconds[name] = column["process_seconds"] or math.inf
            if not column["median"] and column["status"] != "stopped":
                print(f"{self._name}: {name}: {column['note']}", flush=True)

    def best(self, *policies: str) -> str:
        """The fastest column, of those policies if any are named, that is not ours."""
        columns = [name for name in self.figures if name != "incremental"]
        columns = [name for name in columns if not policies or name.split(":")[0] in policies]
        return min(columns, key=self.figures.__getitem__)

    def over(self, *policies: str) -> float:
        return self.figures["incremental"] / self.figures[self.best(*policies)]

    def measure(self, unit: str, *other_tiles: int) -> None:
        """Each peer runs once with each tile, and the best also with StarPU's cleaner on. The two
        best are then repeated beside ours, which keeps the program's default tile."""
        tiled = [f"{peer}:TILE=--tile={tile}" for tile in other_tiles for peer in PEERS]
        self.run(["incremental", *PEERS, *tiled, "dmdas-first", "cpus", "all-cores"], 1, 2)
        show_row(f"{self._name}, one run each", self.figures, unit)
        cleaned = f"{self.best(*PEERS)}:STARPU_MINIMUM_CLEAN_BUFFERS=5"
        self.run([cleaned], 1, 1)
        policies = sorted((*PEERS, "cpus"), key=lambda policy: self.figures[self.best(policy)])
        self.run(["incremental", *(self.best(policy) for policy in policies[:2])], REPEATS)

        shown = [self.best(policy) for policy in ("cpus", "all-cores", *PEERS, "dmdas-first")]
        shown.append("incremental")
        show_row(self._name, {name: self.figures[name] for name in shown}, unit)
        show_row("  whole process", {name: self.process_seconds[name] for name in shown}, "s")
