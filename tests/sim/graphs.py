"""Recorded task graphs on made-up machines. INCR_TEST_GRAPHS names the folder of recordings."""

import os
import random
from functools import partial
from pathlib import Path

from simulator import BUILD, HERE, Case, Run, rows

# gpu-first is dmdas with the cores kept to the kernels that only they can run.
PEERS = ("dmdas", "dmdar", "modular-heft-prio", "gpu-first")
DEFAULTS = {"gpu_speed": 1.0, "first_call_us": 10_000.0, "seed": 1.0}

Machine = dict[str, float]
Kernels = dict[str, tuple[float, float]]


def recordings() -> Path | None:
    return Path(name).resolve() if (name := os.environ.get("INCR_TEST_GRAPHS")) else None


def settings(words: list[str]) -> Machine:
    return {key: float(value) for key, value in (word.split("=") for word in words)}


def read_machines() -> dict[str, tuple[Machine, Kernels]]:
    machines: dict[str, tuple[Machine, Kernels]] = {}
    for name, *rest in rows(HERE / "graph-machines.txt"):
        if name == "machine":
            kernels: Kernels = {}
            machines[rest[0]] = DEFAULTS | settings(rest[1:]), kernels
        else:
            kernels[name] = float(rest[0]), 0 if rest[1] == "-" else float(rest[1])
    return machines


def platform(m: Machine, gpus: list[str], speed: dict[tuple[str, str], float]) -> str:
    xml = [
        "<?xml version='1.0'?><!DOCTYPE platform SYSTEM 'http://simgrid.gforge.inria.fr/simgrid/simgrid.dtd'>",
        '<platform version="4"><config id="General">',
    ]
    network = {"TCP-gamma": -1, "latency-factor": 1, "bandwidth-factor": 1, "crosstraffic": 0, "weight-S": 0}
    xml += [f'<prop id="network/{key}" value="{value}"/>' for key, value in network.items()]
    xml.append('</config><AS id="AS0" routing="Full"><host id="MAIN" speed="1f"/><host id="RAM" speed="1f"/>')
    xml += [f'<host id="CPU{c}" speed="2000000000f"/>' for c in range(int(m["cores"]) + len(gpus))]
    xml += [
        f'<host id="{gpu}" speed="2000000000f"><prop id="memsize" value="{int(m["gpu_gib"] * 2**30)}"/>'
        '<prop id="memcpy_peer" value="1"/></host>'
        for gpu in gpus
    ]
    xml.append(f'<link id="Host" bandwidth="{m["host"]}GBps" latency="0s"/>')
    xml += [f'<link id="{a}-{b}" bandwidth="{gbs}GBps" latency="8us"/>' for (a, b), gbs in speed.items()]
    for (a, b), gbs in speed.items():
        host = "" if gbs > m["link"] else '<link_ctn id="Host"/>' * (1 if "RAM" in (a, b) else 2)
        xml.append(f'<route src="{a}" dst="{b}" symmetrical="NO"><link_ctn id="{a}-{b}"/>{host}</route>')
    return "\n".join([*xml, "</AS></platform>\n"])


def write_machine(folder: Path, m: Machine) -> None:
    """The files that StarPU would have recorded on such a machine."""
    gpus = [f"CUDA{g}" for g in range(int(m["gpus"]))]
    nodes = ["RAM", *gpus]
    speed = {(a, b): m["link"] if "RAM" in (a, b) else m["peer"] for a in nodes for b in nodes if a != b}

    def table(values: dict[tuple[str, str], float]) -> str:
        lines = ("".join(f"{values.get((a, b), 0):e}\t" for b in nodes) + "nan\n" for a in nodes)
        return "#\n" + "".join(lines) + "nan\n"  # StarPU drops the last row and column

    files = {
        "platform.v4.xml": platform(m, gpus, speed),
        "config": f"#\n{int(m['cores']) + len(gpus)} #\n1 #\n{len(gpus)} #\n0 #\n0 #\n0 #\n",
        "affinity": "#\n" + "".join(f"{g}\t0\t\n" for g in range(len(gpus))),
        "bandwidth": table({link: gbs * 1e3 for link, gbs in speed.items()}),
        "latency": table(dict.fromkeys(speed, 8)),
    }
    (folder / "bus").mkdir()
    for suffix, text in files.items():
        (folder / "bus" / f"simulated.{suffix}").write_text(text)


def prepare(graph: Path, m: Machine, kernels: Kernels, column: str, folder: Path) -> Run:
    write_machine(folder, m)
    lines = (f"{name} {core_us} {gpu_us / m['gpu_speed']}\n" for name, (core_us, gpu_us) in kernels.items())
    (folder / "kernels").write_text("".join(lines))
    gpu_first = column == "gpu-first"
    return Run(
        "dmdas" if gpu_first else column,
        [BUILD / "graph", graph, folder / "kernels", m["tile"], m["first_call_us"], int(gpu_first), int(m["seed"])],
        {"STARPU_PERF_MODEL_DIR": folder, "STARPU_HOSTNAME": "simulated", "STARPU_MINIMUM_CLEAN_BUFFERS": 0},
    )


def make_case(folder: Path, words: list[str]) -> Case:
    machine, kernels = read_machines()[words[1]]
    machine |= settings(words[2:])
    graph = folder / f"{words[0]}.graph"
    identity = f"{machine} {kernels} {graph.read_text()}"
    return Case(" ".join(words), identity, PEERS, partial(prepare, graph, machine, kernels))


def named_cases(folder: Path, path: Path = HERE / "graph-cases.txt") -> list[Case]:
    return [make_case(folder, words) for words in rows(path)]


def random_cases(folder: Path, seed: int, count: int) -> list[Case]:
    draw, machines = random.Random(seed), read_machines()
    cases: list[Case] = []
    while len(cases) < count:
        graph = draw.choice(sorted(folder.glob("*.graph")))
        link = draw.choice([12, 25, 50])
        words = (
            f"{graph.stem} {draw.choice(sorted(machines))} cores={draw.choice([4, 8, 15, 30, 60])} "
            f"gpus={draw.choice([1, 1, 2, 4])} gpu_speed={2 ** draw.uniform(-2, 1):.2f} "
            f"link={link} host={link * draw.choice([1, 2])} "
            f"first_call_us={draw.choice([0, 10_000, 50_000])} seed={draw.randrange(1000)}"
        ).split()
        if {line[1] for line in rows(graph) if line[0] == "task"} <= machines[words[1]][1].keys():
            cases.append(make_case(folder, words))
    return cases
