"""Builds the policy against the simulating StarPU, and runs one case on it.

INCR_SIMULATOR names that StarPU's prefix, with its build tree beside it in PREFIX-build. Simulated time is exact, so
every figure repeats, and those of StarPU's own policies are kept, in INCR_SIM_CACHE or else build-sim/peers."""

import hashlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PREFIX = Path(os.environ.get("INCR_SIMULATOR", ROOT / ".deps/starpu-sim"))
BUILD = ROOT / "build-sim"
CACHE = Path(os.environ.get("INCR_SIM_CACHE", BUILD / "peers"))
OURS = "incremental"
OUR_PLUGIN = BUILD / ".libs/libstarpu-incremental.so"
SOURCES = {"workload": ("workload.c",), "graph": ("graph.c", "watch.c", "watch.h", "disk.c", "disk.h")}
# In simulation, the performance models know every answer.
FORBIDDEN = (
    r"starpu_(task_(worker_|bundle_)?expected_(length|energy)"
    r"|perfmodel_(load|history)|sched_(get_predefined|component_))"
)

# Always "ms"; a replayed graph also has those of watch.c. Empty unless the policy asked for ran to the end.
Figures = dict[str, float]


@dataclass
class Run:
    policy: str
    command: Sequence[object]
    variables: Mapping[str, object]


@dataclass
class Case:
    name: str
    identity: str  # all that a peer's figures depend on, beside StarPU
    peers: Sequence[str]
    prepare: Callable[[str, Path], Run]  # for a column, in an empty folder
    figures: Callable[[list[str]], Figures]  # from the words of the output
    averaged: bool = True  # whether it counts in its set's mean
    cpu_limit_s: int = 40  # a hang may poll for ever


@cache
def source_of(program: str) -> str:
    return "".join((HERE / name).read_text() for name in SOURCES[program])


def compile_step(program: str, flags: str) -> list[list[object]]:
    sources = [HERE / name for name in SOURCES[program]]
    if (BUILD / program).exists() and all(s.stat().st_mtime < (BUILD / program).stat().st_mtime for s in sources):
        return []
    return [["cc", "-O2", "-o", program, *(s for s in sources if s.suffix == ".c"), *shlex.split(flags), "-lm"]]


def build(plugin: Path = OUR_PLUGIN) -> None:
    """Exits with 77 if there is no simulating StarPU."""
    if not (PREFIX / "lib/libstarpu-1.4.so").exists():
        print("there is no simulating StarPU: run scripts/setup --simgrid", file=sys.stderr)
        sys.exit(77)
    for folder in (BUILD, CACHE):
        folder.mkdir(parents=True, exist_ok=True)
    variables = os.environ | {"PKG_CONFIG_PATH": str(PREFIX / "lib/pkgconfig")}
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "starpu-1.4"], env=variables, text=True)
    steps: list[list[object]] = [] if (ROOT / "configure").exists() else [[ROOT / "autogen.sh"]]
    if not (BUILD / "Makefile").exists():
        steps.append([ROOT / "configure", "--disable-apps"])
    if plugin == OUR_PLUGIN:
        steps.append(["make", "-j", os.cpu_count(), "libstarpu-incremental.la", "peers.la"])
    elif not (BUILD / ".libs/peers.so").exists():
        steps.append(["make", "peers.la"])
    steps += [step for program in SOURCES for step in compile_step(program, flags)]
    with (BUILD / "make.log").open("w") as log:
        for step in steps:
            if subprocess.call(list(map(str, step)), cwd=BUILD, env=variables, stdout=log, stderr=log):
                sys.exit(f"building for the simulator failed: see {log.name}")
    if not (BUILD / "sampling").exists():
        shutil.copytree(PREFIX / "share/starpu/perfmodels/sampling", BUILD / "sampling")
    if re.search(FORBIDDEN, subprocess.check_output(["nm", "-D", "--undefined-only", plugin], text=True)):
        sys.exit("the policy uses StarPU's performance models or policies")


def write_script(case: Case, column: str, plugin: Path, folder: Path) -> str:
    """Writes folder/run, whose arguments go before the program, as `gdb --args` would. Returns the policy's name."""
    run = case.prepare(column, folder)
    variables = {
        "STARPU_SCHED": run.policy,
        "STARPU_SCHED_LIB": plugin if column == OURS else BUILD / ".libs/peers.so",
        "INCR_PRIVATE_WITNESS": folder / "witness",
        "STARPU_PERF_MODEL_DIR": BUILD / "sampling",
        "STARPU_SILENT": 1,
        "STARPU_WORKERS_NOBIND": 1,
        "MALLOC_PERTURB_": 0,
        "LD_LIBRARY_PATH": PREFIX / "lib",
        **run.variables,
    }
    exports = "".join(f"export {name}={shlex.quote(str(value))}\n" for name, value in variables.items())
    command = shlex.join(map(str, run.command))
    (folder / "run").write_text(f'#!/bin/sh\ncd {shlex.quote(str(folder))} || exit\n{exports}exec "$@" {command}\n')
    (folder / "run").chmod(0o755)
    (folder / "witness").write_text("")
    return run.policy


def simulate(case: Case, column: str, plugin: Path, folder: Path) -> tuple[Figures, bool]:
    """Also says whether the outcome is the policy's own doing, and so would repeat."""
    policy = write_script(case, column, plugin, folder)
    limits = f"timeout --foreground 900 prlimit --core=0 --cpu={case.cpu_limit_s}:{case.cpu_limit_s + 5}".split()
    done = subprocess.run(["sh", folder / "run", *limits], capture_output=True, text=True, errors="replace")
    (folder / "stderr").write_text(done.stderr)
    if column == OURS and os.environ.get("VERBOSE"):
        print(case.name, done.stderr, sep="\n", file=sys.stderr)
    if f"started {policy.removesuffix('-prio')}" not in (folder / "witness").read_text():
        return {}, False
    if done.returncode == 0:
        try:
            return case.figures(done.stdout.split()), True
        except (IndexError, ValueError):  # SimGrid ends a deadlocked program with status 0
            return {}, True
    return {}, -done.returncode in (signal.SIGABRT, signal.SIGSEGV, signal.SIGXCPU)


def measure(case: Case, column: str, plugin: Path = OUR_PLUGIN, keep: Path | None = None) -> Figures:
    """With `keep`, it always runs, and leaves its files in keep/ROW/COLUMN."""
    if keep:
        folder = keep / re.sub(r"[^\w.=+-]+", "_", case.name.split(":")[0]) / column
        folder.mkdir(parents=True, exist_ok=True)
        return simulate(case, column, plugin, folder)[0]
    kept = CACHE / hashlib.sha256(f"{PREFIX} {column} {case.identity}".encode()).hexdigest()[:24]
    if column != OURS and kept.exists():
        return dict(json.loads(kept.read_text()))
    with tempfile.TemporaryDirectory() as name:
        figures, repeats = simulate(case, column, plugin, Path(name))
    if column != OURS and repeats:
        with tempfile.NamedTemporaryFile("w", dir=CACHE, delete=False) as file:
            json.dump(figures, file)
        Path(file.name).replace(kept)
    return figures


def rows(path: Path) -> list[list[str]]:
    return [words for line in path.read_text().splitlines() if (words := line.split("#")[0].split())]


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(sum(map(math.log, values)) / len(values))
