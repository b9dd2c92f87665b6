"""Builds the policy against the simulating StarPU, and runs one case on it.

Simulated time is exact, so every figure repeats, and those of StarPU's own policies are kept.
INCR_SIMULATOR names that StarPU's prefix, with its build tree beside it in PREFIX-build."""

import hashlib
import math
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PREFIX = Path(os.environ.get("INCR_SIMULATOR", ROOT / ".deps/starpu-sim"))
BUILD = ROOT / "build-sim"
OURS = "incremental"
# In simulation, the performance models know every answer.
FORBIDDEN = (
    r"starpu_(task_(worker_|bundle_)?expected_(length|energy)"
    r"|perfmodel_(load|history)|sched_(get_predefined|component_))"
)


@dataclass
class Run:
    policy: str
    command: Sequence[object]
    variables: Mapping[str, object]


@dataclass
class Case:
    name: str
    identity: str  # all that a peer's figure depends on, beside StarPU
    peers: Sequence[str]
    prepare: Callable[[str, Path], Run]  # for a column, in an empty folder
    figure: Callable[[list[str]], float] = lambda words: float(words[1])  # from the output


def build() -> None:
    """Exits with 77 if there is no simulating StarPU."""
    if not (PREFIX / "lib/libstarpu-1.4.so").exists():
        print("there is no simulating StarPU: run scripts/setup --simgrid", file=sys.stderr)
        sys.exit(77)
    (BUILD / "peers").mkdir(parents=True, exist_ok=True)
    variables = os.environ | {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "starpu-1.4"], env=variables, text=True)
    steps: list[list[object]] = [] if (ROOT / "configure").exists() else [[ROOT / "autogen.sh"]]
    if not (BUILD / "Makefile").exists():
        steps.append([ROOT / "configure", "--disable-apps"])
    steps.append(["make", "-j", os.cpu_count(), "libstarpu-incremental.la", "peers.la"])
    steps += [["cc", "-O2", "-o", name, HERE / f"{name}.c", *shlex.split(flags), "-lm"]
              for name in ("workload", "graph")]
    with (BUILD / "make.log").open("w") as log:
        for step in steps:
            if subprocess.call(list(map(str, step)), cwd=BUILD, env=variables, stdout=log, stderr=log):
                sys.exit(f"building for the simulator failed: see {log.name}")
    if not (BUILD / "sampling").exists():
        shutil.copytree(PREFIX / "share/starpu/perfmodels/sampling", BUILD / "sampling")
    symbols = subprocess.check_output(["nm", "-D", "--undefined-only", plugin(OURS)], text=True)
    if re.search(FORBIDDEN, symbols):
        sys.exit("the policy uses StarPU's performance models or policies")


def plugin(policy: str) -> Path:
    return BUILD / ".libs" / ("libstarpu-incremental.so" if policy == OURS else "peers.so")


def measure(case: Case, column: str) -> float:
    """Milliseconds, or NaN unless the policy asked for ran to the end."""
    kept = BUILD / "peers" / hashlib.sha256(f"{PREFIX} {column} {case.identity}".encode()).hexdigest()[:24]
    if column != OURS and kept.exists():
        return float(kept.read_text())
    with tempfile.TemporaryDirectory() as folder:
        run, witness = case.prepare(column, Path(folder)), Path(folder, "witness")
        witness.touch()
        variables = {
            "STARPU_SCHED": run.policy,
            "STARPU_SCHED_LIB": plugin(run.policy),
            "INCR_PRIVATE_WITNESS": witness,
            "STARPU_PERF_MODEL_DIR": BUILD / "sampling",
            "STARPU_SILENT": 1,
            "STARPU_WORKERS_NOBIND": 1,
            "MALLOC_PERTURB_": 0,
            "LD_LIBRARY_PATH": PREFIX / "lib",
            **run.variables,
        }
        done = subprocess.run(
            ["timeout", "300", *map(str, run.command)],
            env=os.environ | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
        )
        started = f"started {run.policy.removesuffix('-prio')}" in witness.read_text()
    if column == OURS and os.environ.get("VERBOSE"):
        print(case.name, done.stderr, sep="\n", file=sys.stderr)
    if done.returncode or not started:
        return math.nan
    figure = case.figure(done.stdout.split())
    if column != OURS:
        kept.write_text(str(figure))
    return figure


def rows(path: Path) -> list[list[str]]:
    return [words for line in path.read_text().splitlines() if (words := line.split("#")[0].split())]


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))
