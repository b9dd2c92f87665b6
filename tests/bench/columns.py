"""Times a whole program under every column, through `incr compare`."""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from targets import show_row

PEERS = ("device", "eager", "lws", "dmdas", "modular-heft-prio")
# Of the whole process, which leaves a contender at least 3 x the best timed part.
CUTOFF = 2
REPEATS = 3
DEFAULT = 0  # the program's own tile size


def with_tile(policy: str, tile: int) -> str:
    return f"{policy}:TILE=--tile={tile}" if tile != DEFAULT else policy


def policy_of(column: str) -> str:
    return column.split(":")[0]


class Comparison:
    """`command` is a shell command. It finds its tile option, if any, in $TILE."""

    def __init__(self, build: Path, name: str, command: str, figure: str) -> None:
        self._keep = tempfile.TemporaryDirectory()
        self._incr = [build / "incr", "compare", "--json", "--keep", self._keep.name]
        self._incr += ["--figure", figure, "--timeout", "60", "--cutoff", str(CUTOFF), "--no-warm-up"]
        self._name, self._command = name, command
        self.figures: dict[str, float] = {}  # by column; infinite if it was cut off
        self.process_seconds: dict[str, float] = {}
        self.run(["device"], 1)  # compiles the kernels, and brings the libraries into memory
        self.figures.clear()

    def run(self, columns: Sequence[str], repeats: int, calibration_runs: int = 0) -> None:
        options = ["--columns", ",".join(columns), "--repeats", str(repeats)]
        options += ["--calibration-runs", str(calibration_runs)]
        done = subprocess.run(
            [*self._incr, *options, "--", "sh", "-c", f"exec {self._command}"],
            stdout=subprocess.PIPE, text=True, check=False,
            env=dict(os.environ, STARPU_CALIBRATE_MINIMUM="3"),  # a sample on a core takes seconds
        )
        if done.returncode and ("incremental" in columns or not done.stdout):
            sys.exit(f"{self._name}: incr compare failed: {done.stdout}")
        for name, column in zip(columns, json.loads(done.stdout)["columns"]):
            self.figures[name] = column["median"] or math.inf
            self.process_seconds[name] = median(column["process_seconds"] or [math.inf])
            if column["note"] and column["status"] != "stopped":
                print(f"{self._name}: {name}: {column['note']}", flush=True)

    def best(self, *policies: str) -> str:
        """The fastest column of those policies, or else of all that are not ours."""
        policies = policies or tuple({policy_of(name) for name in self.figures} - {"incremental"})
        columns = [name for name in self.figures if policy_of(name) in policies]
        return min(columns, key=self.figures.__getitem__)

    def over(self, *policies: str) -> float:
        return self.figures["incremental"] / self.figures[self.best(*policies)]

    def show(self, columns: Sequence[str], unit: str) -> None:
        show_row(self._name, {name: self.figures[name] for name in columns}, unit)
        show_row("  whole process", {name: self.process_seconds[name] for name in columns}, "s")

    def measure(
        self, unit: str, tiles: Sequence[int] = (DEFAULT,), device_tiles: Sequence[int] = ()
    ) -> None:
        """Each peer runs once with each of `tiles`, and the best also with StarPU's cleaner on. The
        two best are then repeated beside ours, which keeps the program's default tile.

        `device_tiles` are for the device alone: one would keep a core for longer than a whole run,
        so the best that any peer could do with them is to leave the cores out."""
        columns = [with_tile(peer, tile) for tile in tiles for peer in PEERS]
        columns += [with_tile("device", tile) for tile in device_tiles]
        columns += [with_tile("dmdas-first", tiles[0]), "cpus", "all-cores"]
        self.run(["incremental", *columns], 1, 2)
        show_row(f"{self._name}, one run each", self.figures, unit)
        self.run([f"{self.best(*PEERS)}:STARPU_MINIMUM_CLEAN_BUFFERS=5"], 1, 1)
        policies = sorted((*PEERS, "cpus"), key=lambda policy: self.figures[self.best(policy)])
        self.run(["incremental", *(self.best(policy) for policy in policies[:2])], REPEATS)
        shown = ("cpus", "all-cores", *PEERS, "dmdas-first", "incremental")
        self.show([self.best(policy) for policy in shown], unit)
