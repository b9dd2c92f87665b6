"""Programs drawn from all of StarPU's interface, each on a machine drawn for it."""

import random
from dataclasses import replace

import replay
from program import Program, Traits, between
from replay import Machine
from shapes import SHAPES, Shape, urgent_requests
from simulator import Case

PEERS = ("dmdas", "lws", "prio", "modular-heft-prio")
# A run outlasts this many mean tasks of its slowest codelet on a core. In a shorter one, a single probe decides.
LEAST_TASKS_LONG = 20
LEAST_TASKS, MOST_TASKS = 400, 1800
MIB = 2**20
# StarPU itself hangs unless a memory holds the operands of all the tasks that are being fetched or run.
TASKS_IN_A_GPU, TASKS_FOR_A_WORKER, LEAST_MEMORY_BYTES = 12, 2, 192 * MIB


def draw_machine(draw: random.Random, gpus: int, limit: str) -> Machine:
    link = draw.choice([12, 25, 50])
    return replay.DEFAULTS | {
        "cores": draw.choice([3, 4, 6, 8] if limit == "disk" else [4, 6, 8, 12, 16, 24]),
        "gpus": gpus,
        "gpu_gib": 64,
        "link": link,
        "peer": link * draw.choice([0.8, 4]),
        "host": link * draw.choice([1, 2]),
        "first_call_us": draw.choice([0, 2000, 10_000]),
        "seed": draw.randrange(1000),
        "disk": draw.choice([1, 3, 7]) if limit == "disk" else 0,
    }


def draw_traits(draw: random.Random, m: Machine, limit: str) -> Traits:
    task_us = between(draw, 4000 if limit else 1000, 60_000)
    tile_bytes = task_us * m["link"] * 1e3 * between(draw, 0.002, 0.06)
    return Traits(
        task_us=task_us,
        tile_bytes=4096 * int(min(max(tile_bytes, 2 * MIB if limit else 0x4000), 16 * MIB) / 4096),
        speedup=between(draw, 3, 60) if m["gpus"] else 0,
        flops=draw.random() < 0.3,
        wont_use=draw.random() < 0.4,
        callbacks=draw.random() < 0.7,
        home="disk" if limit == "disk" else "home",
    )


def write_program(seed: float, m: Machine, traits: Traits, shapes: list[Shape], size: int) -> Program:
    p = Program(random.Random(seed), traits)
    workers = int(m["cores"] + m["gpus"])
    window = int(between(p.draw, 6, 30) * workers)
    urgent, phases = p.chance(0.35), p.chance(0.3)
    if not traits.callbacks:
        p.features.add("window")
        p.say("window_min", window * 4 // 5)
        p.say("window_max", window)
    for shape in shapes:
        shape(p, size // len(shapes), workers)
        if phases:
            p.say("wait")
    if urgent:
        urgent_requests(p, 0.7 * p.least_us(int(m["cores"]), int(m["gpus"])))
    return p


def long_program(seed: float, m: Machine, traits: Traits, shapes: list[Shape]) -> Program | None:
    """None if it would take too many tasks to be long enough."""
    size = LEAST_TASKS
    while size <= MOST_TASKS:
        p = write_program(seed, m, traits, shapes, size)
        shortfall = LEAST_TASKS_LONG * p.slowest_mean_us() / p.least_us(int(m["cores"]), int(m["gpus"]))
        if shortfall <= 1:
            return p
        size = int(size * shortfall * 1.15)
    return None


def limit_memory(p: Program, m: Machine, limit: str) -> Machine | None:
    """None unless the program's data is well beyond the least memory in which it can run."""
    share = p.draw.uniform(0.2, 0.6) * p.home_bytes
    if limit == "disk":
        least = TASKS_FOR_A_WORKER * (m["cores"] + 4 * m["gpus"]) * p.largest_task_bytes
        return m | {"ram_mib": share // MIB} if share >= max(least, LEAST_MEMORY_BYTES) else None
    if limit == "small-gpu":
        share /= m["gpus"]
        least = TASKS_IN_A_GPU * p.largest_task_bytes
        return m | {"gpu_gib": round(share / 2**30, 2)} if share >= max(least, LEAST_MEMORY_BYTES) else None
    return m


def draw_case(seed: int, number: int) -> Case:
    """The first shape, the number of GPUs and the kind of limit stay while the rest is drawn again, so that those
    which seldom fit are no rarer for it. Only a limit that a shape cannot meet is given up."""
    draw = random.Random(f"{seed} {number}")
    first, gpus = SHAPES[(seed + number) % len(SHAPES)], draw.choice([0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 4])
    limit = draw.choice(["", "", "", "", "disk", "small-gpu" if gpus else "disk"])
    attempts = 0
    while True:
        attempts += 1
        limit = limit if attempts < 20 else ""
        machine, program_seed = draw_machine(draw, gpus, limit), draw.random()
        traits, shapes = draw_traits(draw, machine, limit), [first, *draw.sample(SHAPES, draw.choice([0, 0, 1]))]
        p = long_program(program_seed, machine, traits, shapes)
        if p and (m := limit_memory(p, machine, limit)):
            name = f"{seed}.{number}: {'+'.join(shape.__name__ for shape in shapes)} {m['cores']}c{gpus}g"
            name = " ".join([name, *sorted(p.features | {limit} - {""})])
            return replace(replay.case(name, "\n".join([*p.lines, ""]), m, p.kernels(), PEERS), cpu_limit_s=20)


def cases(seed: int, count: int) -> list[Case]:
    return [draw_case(seed, number) for number in range(1, count + 1)]
