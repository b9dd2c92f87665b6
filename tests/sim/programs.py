"""Cases on the machines that StarPU has recorded: workload.c, and StarPU's own Cholesky example."""

import subprocess
from functools import partial
from pathlib import Path

from simulator import BUILD, HERE, PREFIX, Case, Figures, Run, source_of

MACHINES = ("mirage", "sirocco", "idgraf", "attila")
CHOLESKY_WAYS = ((10, "plain"), (20, "plain"), (30, "plain"), (20, "no-prio"), (20, "window"))


def prepare_scenario(machine: str, options: list[str], column: str, _: Path) -> Run:
    cpu_only = column == "cpu-only"
    variables = {"STARPU_HOSTNAME": machine} | ({"STARPU_NCUDA": "0"} if cpu_only else {})
    return Run("eager" if cpu_only else column, [BUILD / "workload", *options], variables)


def scenario_cases(lines: list[list[str]]) -> list[Case]:
    """Two for each line: the plain program, and (NAME+) one that calls starpu_data_wont_use."""
    return [
        Case(
            name + mark,
            f"{machine} {options + hint} {source_of('workload')}",
            ("cpu-only", "eager", "lws", "dmdas", "modular-heft"),
            partial(prepare_scenario, machine, options + hint),
            lambda words: {"ms": float(words[1])},
        )
        for name, machine, *options in lines
        for mark, hint in (("", []), ("+", ["hint=1"]))
    ]


def mixture_cases(seed: int, count: int) -> list[Case]:
    text = subprocess.check_output([HERE / "mixtures", str(seed), str(count)], text=True)
    return scenario_cases([line.split() for line in text.splitlines()])


def prepare_cholesky(machine: str, blocks: int, way: str, column: str, _: Path) -> Run:
    program = f"{PREFIX}-build/examples/cholesky/.libs/cholesky_implicit"
    window = {"STARPU_LIMIT_MAX_SUBMITTED_TASKS": "300", "STARPU_LIMIT_MIN_SUBMITTED_TASKS": "250"}
    return Run(
        column,
        [program, "-size", 960 * blocks, "-nblocks", blocks, *(["-no-prio"] if way == "no-prio" else [])],
        {"STARPU_HOSTNAME": machine} | (window if way == "window" else {}),
    )


def cholesky_figures(blocks: int, words: list[str]) -> Figures:
    """The example's last word is its speed in GFlop/s, which has more digits than its time."""
    return {"ms": (960 * blocks) ** 3 / 3e6 / float(words[-1])}


def cholesky_cases() -> list[Case]:
    return [
        Case(
            f"{machine}-{blocks}-{way}",
            f"cholesky {machine} {blocks} {way}",
            ("dmdas", "modular-heft-prio"),
            partial(prepare_cholesky, machine, blocks, way),
            partial(cholesky_figures, blocks),
            averaged=way == "plain",
        )
        for blocks, way in CHOLESKY_WAYS
        for machine in MACHINES
    ]
