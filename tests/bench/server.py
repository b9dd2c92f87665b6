"""Drives plain/, which runs each workload on a freshly started StarPU inside one process."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

Variables = Mapping[str, object]

CALIBRATED = ("dmdas", "modular-heft-prio")
CALIBRATION_RUNS = 2


class Server:
    def __init__(self, build: Path) -> None:
        self._home = tempfile.TemporaryDirectory()
        environment = dict(os.environ, STARPU_PERF_MODEL_DIR=self._home.name, STARPU_SILENT="1")
        environment["STARPU_SCHED_LIB"] = str(build / ".libs/libstarpu-incremental.so")
        self._process = subprocess.Popen(
            ["timeout", "600", build / "tests/bench/plain/plain"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment,
        )
        self.cpus = self.devices = 0

    def run(self, workload: str, size: float, variables: Variables) -> float:
        """One run. It fails unless the results are right and STARPU_SCHED's policy ran."""
        assert self._process.stdin and self._process.stdout
        settings = " ".join(f"{name}={value}" for name, value in variables.items())
        print(workload, size, settings, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline().split()
        if len(answer) != 4 or answer[0] != variables["STARPU_SCHED"] or math.isnan(float(answer[1])):
            sys.exit(f"{workload} with {settings}: wrong policy, wrong results or no answer: {answer}")
        self.cpus, self.devices = int(answer[2]), int(answer[3])
        return float(answer[1])

    def calibrate(self, workload: str, size: float, variables: Variables) -> None:
        for _ in range(CALIBRATION_RUNS):
            self.run(workload, size, {**variables, "STARPU_SCHED": "dmdas", "STARPU_CALIBRATE": 1})

    def medians(
        self, workload: str, size: float, columns: Mapping[str, Variables], repeats: int
    ) -> dict[str, float]:
        """The columns take turns, so that a noisy spell hits them alike."""
        rounds = [
            {name: self.run(workload, size, variables) for name, variables in columns.items()}
            for _ in range(repeats)
        ]
        return {name: statistics.median(row[name] for row in rounds) for name in columns}
