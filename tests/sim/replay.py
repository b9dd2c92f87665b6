"""A task graph on a described machine, as a case for graph.c."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from simulator import BUILD, Case, Figures, Run, source_of

# Bandwidths are in GB/s. With a `disk`, StarPU may use `ram_mib` of main memory.
Machine = dict[str, float]
DEFAULTS: Machine = {"first_call_us": 10_000.0, "launch_us": 10.0, "seed": 1.0, "tile": 0.0, "disk": 0.0}
DISK_LATENCY_US = 100


class Kernel(NamedTuple):
    core_us: float
    gpu_us: float  # 0 where a GPU cannot run it
    mean_work: float = 0  # all that the peers know of its tasks' `us`; 0 if they know each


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
    if m["disk"]:
        xml.insert(3 + len(network), '<host id="DISK0" speed="1f"/>')
        xml.insert(4 + len(network), f'<link id="Disk" bandwidth="{m["disk"]}GBps" latency="{DISK_LATENCY_US}us"/>')
        xml.append('<route src="RAM" dst="DISK0"><link_ctn id="Disk"/></route>')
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
    (folder / "bus").mkdir(exist_ok=True)
    for suffix, text in files.items():
        (folder / "bus" / f"simulated.{suffix}").write_text(text)


def prepare(program: str, m: Machine, kernels: dict[str, Kernel], column: str, folder: Path) -> Run:
    """The column gpu-first is dmdas with the cores kept to the kernels that only they can run."""
    write_machine(folder, m)
    lines = [f"{key} {m[key]}" for key in ("first_call_us", "launch_us", "seed")] + [f"machine_tile {m['tile']}"]
    for name, kernel in kernels.items():
        gpu_us = kernel.gpu_us if m["gpus"] else 0
        core_us = 0 if gpu_us and column == "gpu-first" else kernel.core_us
        lines.append(f"kernel {name} {core_us} {gpu_us} {kernel.mean_work}")
    variables = {"STARPU_PERF_MODEL_DIR": folder, "STARPU_HOSTNAME": "simulated", "STARPU_MINIMUM_CLEAN_BUFFERS": 0}
    if m["disk"]:
        lines.append(f"disk . {m['disk']} {DISK_LATENCY_US}")
        variables["STARPU_LIMIT_CPU_MEM"] = int(m["ram_mib"])
    (folder / "graph").write_text("\n".join([*lines, program]))
    return Run("dmdas" if column == "gpu-first" else column, [BUILD / "graph", "graph", "timeline.csv"], variables)


def read_figures(words: list[str]) -> Figures:
    if not words:
        raise ValueError("the replay printed nothing")
    return settings(words)


def settings(words: list[str]) -> dict[str, float]:
    return {key: float(value) for key, value in (word.split("=") for word in words)}


def case(name: str, program: str, m: Machine, kernels: dict[str, Kernel], peers: Sequence[str]) -> Case:
    identity = f"{m} {kernels} {program} {source_of('graph')}"
    return Case(name, identity, peers, partial(prepare, program, m, kernels), read_figures)
