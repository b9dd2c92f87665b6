"""Recorded task graphs on described machines. INCR_TEST_GRAPHS names the folder of recordings."""

import os
import random
from pathlib import Path
from statistics import fmean

import replay
from replay import Kernel, Machine, settings
from simulator import HERE, Case, rows

PEERS = ("dmdas", "dmdar", "modular-heft-prio", "gpu-first", "lws")
DEFAULTS = replay.DEFAULTS | {"gpu_speed": 1.0, "peers_exact": 1.0}


def recordings() -> Path | None:
    return Path(name).resolve() if (name := os.environ.get("INCR_TEST_GRAPHS")) else None


def read_machines() -> dict[str, tuple[Machine, dict[str, Kernel]]]:
    machines: dict[str, tuple[Machine, dict[str, Kernel]]] = {}
    for name, *rest in rows(HERE / "graph-machines.txt"):
        if name == "machine":
            kernels: dict[str, Kernel] = {}
            machines[rest[0]] = DEFAULTS | settings(rest[1:]), kernels
        elif rest[0].startswith("x"):
            kernels[name] = Kernel(1, 1 / float(rest[0][1:]))
        else:
            kernels[name] = Kernel(float(rest[0]), 0 if rest[1] == "-" else float(rest[1]))
    return machines


def own_times_us(program: str) -> dict[str, list[float]]:
    """Of each kernel whose tasks carry their time."""
    times: dict[str, list[float]] = {}
    for words in (line.split() for line in program.splitlines() if " us=" in line):
        times.setdefault(words[1], []).append(float(words[-1].removeprefix("us=")))
    return times


def make_case(folder: Path, words: list[str]) -> Case:
    machine, listed = read_machines()[words[1]]
    machine |= settings(words[2:])
    program = (folder / f"{words[0]}.graph").read_text()
    times = own_times_us(program)
    kernels = {
        name: Kernel(
            kernel.core_us,
            kernel.gpu_us / machine["gpu_speed"],
            fmean(times[name]) if name in times and not machine["peers_exact"] else 0,
        )
        for name, kernel in (dict.fromkeys(times, Kernel(1, 0)) | listed).items()
    }
    peers = [peer for peer in PEERS if machine["gpus"] or peer != "gpu-first"]
    return replay.case(" ".join(words), program, machine, kernels, peers)


def named_cases(folder: Path, path: Path) -> list[Case]:
    return [make_case(folder, words) for words in rows(path)]


def random_cases(folder: Path, seed: int, count: int) -> list[Case]:
    draw, machines = random.Random(seed), read_machines()
    measured = sorted(name for name, (machine, _) in machines.items() if machine["gpus"] and machine["tile"])
    cases: list[Case] = []
    while len(cases) < count:
        graph = draw.choice(sorted(folder.glob("*.graph")))
        link = draw.choice([12, 25, 50])
        words = (
            f"{graph.stem} {draw.choice(measured)} cores={draw.choice([4, 8, 15, 30, 60])} "
            f"gpus={draw.choice([1, 1, 2, 4])} gpu_speed={2 ** draw.uniform(-2, 1):.2f} "
            f"link={link} host={link * draw.choice([1, 2])} "
            f"first_call_us={draw.choice([0, 10_000, 50_000])} seed={draw.randrange(1000)}"
        ).split()
        if {line[1] for line in rows(graph) if line[0] == "task"} <= machines[words[1]][1].keys():
            cases.append(make_case(folder, words))
    return cases
