"""The shapes of drawn programs. Each writes about `size` tasks, for a machine of `workers` workers."""

import itertools
from collections.abc import Callable

from program import URGENT, Operands, Program, between


def breadth(p: Program, size: int, workers: int, least_depth: int) -> int:
    """From too few for the workers to plenty. Out of core there are many more tiles than memory holds."""
    wanted = size if p.traits.home == "disk" else between(p.draw, 0.7, 12) * workers
    return max(2, min(int(wanted), size // least_depth))


def chains(p: Program, size: int, workers: int) -> None:
    """Tiles that each go through the same steps, one tile after the other or one step after the other."""
    width = breadth(p, size, workers, 4)
    steps = [p.codelet("step", between(p.draw, 0.3, 1)) for _ in range(p.draw.randint(1, 3))]
    extra = [*p.scratch(), *([(p.data(), "r")] if p.chance(0.4) else [])]
    uneven, by_tile, ranked = p.chance(0.3), p.chance(0.6), p.chance(0.25)
    sizes = [between(p.draw, 0.3, 2) if uneven else 1 for _ in range(width)]
    tiles, depth = [p.data(tiles) for tiles in sizes], size // width
    for t, s in sorted(itertools.product(range(width), range(depth)), key=lambda pair: pair[0 if by_tile else 1]):
        p.task(steps[s % len(steps)], [(tiles[t], "rw"), *extra], (width - t) * ranked, sizes[t])
        if s == depth - 1:
            p.done_with(tiles[t])


def stencil(p: Program, size: int, workers: int) -> None:
    """A time loop on a ring or a torus, which may save snapshots, test a residual, and swap halos with a rank."""
    width = breadth(p, size, workers, 6)
    row = p.draw.choice([1, int(width**0.5)])
    offsets = sorted({offset % width for offset in (0, 1, -1, row, -row)})
    update, copy, save = p.codelet("update", on_gpu=1), p.codelet("copy", 0.1), p.codelet("save", 0.6, on_gpu=0)
    pack, norm = p.codelet("pack", 0.1), p.codelet("norm", 0.2)
    grids = [[p.data() for _ in range(width)] for _ in range(2)]
    save_every = p.draw.randint(1, 4) * p.chance(0.5, "temporaries")
    test_every = p.draw.randint(2, 5) * p.chance(0.4, "reductions")
    message_us = between(p.draw, 0.1, 2) * p.traits.task_us * p.chance(0.4, "messages")
    residual, sent, received, edge_first = p.data(0), p.data(0.05), p.data(0.05), p.chance(0.7)
    for step in range(1, size // width + 1):
        old, new = grids[step % 2], grids[1 - step % 2]
        if message_us:
            p.task(pack, [(old[-1], "r"), (sent, "w")], 2 * edge_first)
            p.say("hold", f"{message_us:.0f} {sent}:r {received}:w")
        for t in range(width):
            edge = bool(message_us) and t == width - 1
            reads = [(old[(t + offset) % width], "r") for offset in offsets] + [(received, "r")] * edge
            p.task(update, [(new[t], "w"), *reads], int(edge and edge_first))
            if save_every and step % save_every == 0:
                snapshot = p.data(temporary=True)
                p.task(copy, [(new[t], "r"), (snapshot, "w")])
                p.task(save, [(snapshot, "r")])
                p.say("unregister", snapshot)
        if test_every and step % test_every == 0:
            for tile in new:
                p.task(norm, [(tile, "r"), (residual, "x")])
            p.say("acquire_w", residual)


def tree(p: Program, size: int, workers: int) -> None:
    """Divide and conquer, depth first. Each node merges its children's temporaries, and frees them."""
    fan = p.draw.randint(9, 14) if p.chance(0.3, "many-operands") else p.draw.randint(2, 4)
    leaf, merge, growth = p.codelet("leaf"), p.codelet("merge", 0.4, on_gpu=0.7), between(p.draw, 1, 1.3)
    merge.spread = 1  # its sizes show how its tasks differ
    scratch, ranked = p.scratch(), p.chance(0.4)
    p.features.add("temporaries")

    def solve(leaves: int) -> int:
        if leaves == 1:
            source, result = p.data(), p.data(0.5, temporary=True)
            p.task(leaf, [(source, "r"), (result, "w"), *scratch])
            p.done_with(source)
            return result
        cuts = [0, *sorted(p.draw.sample(range(1, leaves), min(fan, leaves) - 1)), leaves]
        children = [solve(end - start) for start, end in itertools.pairwise(cuts)]
        level = (leaves - 1).bit_length()
        result = p.data(0.5 * growth**level, temporary=True)
        p.task(merge, [(result, "w"), *((child, "r") for child in children)], level * ranked, growth**level)
        for child in children:
            p.say("unregister", child)
        return result

    p.say("acquire_r", solve(max(2, size * 2 // 3)))


def pipeline(p: Program, size: int, workers: int) -> None:
    """Items that are read, go through stages, and are written, in fresh buffers or in a ring of them."""
    stages = [p.codelet("stage", between(p.draw, 0.3, 1)) for _ in range(p.draw.randint(1, 4))]
    read, write = p.codelet("read", 0.1, on_gpu=0), p.codelet("write", 0.05, on_gpu=0)
    ring = int(between(p.draw, 2, 6) * workers) * p.chance(0.4, "invalidate")
    buffers = [[p.data(temporary=True) for _ in range(len(stages) + 1)] for _ in range(ring)]
    log, drain, scratch = [(p.data(0), p.draw.choice(["rw", "rwc"]))] * p.chance(0.5), p.chance(0.4), p.scratch()
    p.features.add("temporaries")
    for item in range(max(2, size // (len(stages) + 2))):
        own = buffers[item % ring] if ring else [p.data(temporary=True) for _ in range(len(stages) + 1)]
        p.task(read, [(p.data(0.25), "r"), (own[0], "w")])
        for s, stage in enumerate(stages):
            p.task(stage, [(own[s], "r"), (own[s + 1], "w"), *scratch], (s + 1) * drain)
            p.say("invalidate" if ring else "unregister", own[s])
        p.task(write, [(own[-1], "r"), *log], (len(stages) + 1) * drain)
        p.say("invalidate" if ring else "unregister", own[-1])


def fork_join(p: Program, size: int, workers: int) -> None:
    """Rounds over the parts of an array. Between them comes a barrier, a reduction, or a task on the whole."""
    width = min(breadth(p, size, workers, 5), 96)
    join = p.draw.choice(["barriers", "reductions", "partitions", "many-operands"])
    p.features.add(join)
    work, serial = p.codelet("work", on_gpu=1), p.codelet("serial", 0.4, on_gpu=0.4)
    whole = p.data(width) if join == "partitions" else 0
    parts = p.partition(whole, width) if join == "partitions" else [p.data() for _ in range(width)]
    model, total = p.data(0.05), p.data(0.05)
    sums = [p.data(0.05) for _ in parts] if join == "many-operands" else []
    for _ in range(max(2, size // width)):
        for i, part in enumerate(parts):
            results: Operands = [(total, "x")] if join == "reductions" else [(datum, "w") for datum in sums[i:][:1]]
            p.task(work, [(part, "r" if results else "rw"), (model, "r"), *results])
        if join == "barriers":
            p.say("wait")
        else:
            gathered = {"partitions": [(whole, "r")], "reductions": [(total, "rw")]}.get(join, [(s, "r") for s in sums])
            p.task(serial, [(model, "rw"), *gathered])
    if join == "partitions":
        p.say("unpartition", whole, parts[0], width)


def wavefront(p: Program, size: int, workers: int) -> None:
    """Sweeps in which a tile follows those above it and to its left: by data, by tags, or by declaration."""
    side = max(3, min(int(size**0.5), 2 + breadth(p, size, workers, 4)))
    way = p.draw.choice(["", "tags", "declared"])
    declare = {"tags": ("tag", "after"), "declared": ("id", "follows")}.get(way)
    p.features |= {way} - {""}
    cell, ranked = p.codelet("cell"), p.chance(0.5)
    tiles = {place: p.data() for place in itertools.product(range(side), repeat=2)}
    for _ in range(max(1, round(size / side**2))):
        tasks: dict[tuple[int, int], int] = {}
        for i, j in tiles:
            before = [place for place in ((i - 1, j), (i, j - 1)) if place in tiles]
            reads = [] if declare else [(tiles[place], "r") for place in before]
            needs = [tasks[place] for place in before] if declare else []
            tasks[i, j] = p.task(cell, [(tiles[i, j], "rw"), *reads], (2 * side - i - j) * ranked, 1, declare, needs)


def requests(p: Program, size: int, workers: int) -> None:
    """Independent requests, of a few classes of priority. Each fans out, perhaps from a callback, and is answered."""
    parse, search, answer = p.codelet("parse", 0.2, on_gpu=0), p.codelet("search"), p.codelet("answer", 0.3, on_gpu=0.5)
    tables = [p.data() for _ in range(breadth(p, size, workers, 8))]
    classes, widest = p.draw.choice([1, 2, 4]), p.draw.randint(2, 12)
    from_callback = p.traits.callbacks and p.chance(0.6, "callbacks")
    p.features |= {"temporaries", "messages"}

    def serve(query: int, priority: int) -> None:
        found = [p.data(0.1, temporary=True) for _ in range(p.draw.randint(1, widest))]
        for result in found:
            p.task(search, [(query, "r"), (p.draw.choice(tables), "r"), (result, "w")], priority)
        p.task(answer, [(query, "rw"), *((result, "r") for result in found)], priority)
        for result in found:
            p.say("unregister", result)
        p.say("hold", f"{p.traits.task_us / 10:.0f} {query}:r")

    end = p.task_count + size
    while p.task_count < end:
        query, priority = p.data(0.1), p.draw.randrange(classes)
        p.task(parse, [(query, "rw")], priority)
        if from_callback:
            with p.nested("then="):
                serve(query, priority)
        else:
            serve(query, priority)


def interactions(p: Program, size: int, workers: int) -> None:
    """Steps of a particle code: neighbouring cells add to each other's forces in any order, and then move."""
    reach = p.draw.randint(2, 6)
    width = max(2 * reach + 1, 2 * breadth(p, size, workers, 4 * (reach + 2)))
    mode = "x" if p.chance(0.2, "reductions") else "rwc"
    p.features |= {"commute"} if mode == "rwc" else set()
    pair, inner, move = p.codelet("pair", on_gpu=1), p.codelet("inner", 0.5), p.codelet("move", 0.15, on_gpu=0.5)
    pair.spread = inner.spread = move.spread = 1  # their sizes show how their tasks differ
    uneven, ranked = p.chance(0.5), p.chance(0.4)
    sizes = [p.draw.choice([0.5, 0.7, 1, 1.4]) if uneven else 1 for _ in range(width)]
    cells, forces = [p.data(tiles) for tiles in sizes], [p.data(tiles / 2) for tiles in sizes]
    for _ in range(max(1, round(size / width / (reach + 2)))):
        for a in range(width):
            p.task(inner, [(cells[a], "r"), (forces[a], mode)], 0, sizes[a] ** 2)
            for b in range(a + 1, min(a + reach + 1, width)):
                operands = [(cells[a], "r"), (cells[b], "r"), (forces[a], mode), (forces[b], mode)]
                p.task(pair, operands, int(ranked), sizes[a] * sizes[b])
        for a in range(width):
            p.task(move, [(cells[a], "rw"), (forces[a], "rw")], 2 * ranked, sizes[a])


def factorization(p: Program, size: int, workers: int) -> None:
    """A tiled elimination of a band or of a full matrix, whose updates may commute."""
    band = p.draw.randint(5, 12) if p.chance(0.4) else size
    side = max(3, round((6 * size) ** (1 / 3)), 2 * size // band**2)
    panel, solve, update = p.codelet("panel", 0.3, on_gpu=0.3), p.codelet("solve", 0.5), p.codelet("update", on_gpu=1)
    ranked, mode = p.chance(0.7), "rwc" if p.chance(0.3, "commute") else "rw"
    tiles = {(i, j): p.data() for i in range(side) for j in range(max(0, i - band), i + 1)}
    for k in range(side):
        below = range(k + 1, min(side, k + band + 1))
        p.task(panel, [(tiles[k, k], "rw")], (3 * side - 3 * k) * ranked)
        for i in below:
            p.task(solve, [(tiles[k, k], "r"), (tiles[i, k], "rw")], (3 * side - 2 * k - i) * ranked)
        p.done_with(tiles[k, k])
        for j in below:
            for i in range(j, below.stop):
                reads = [(tiles[row, k], "r") for row in sorted({i, j})]
                p.task(update, [*reads, (tiles[i, j], mode)], (3 * side - k - i - j) * ranked)
            p.done_with(tiles[j, k])


def urgent_requests(p: Program, during_us: float) -> None:
    """A second thread, which now and then submits a short urgent chain and waits for its result."""
    p.features.add("urgent")
    reply, count, start = p.codelet("urgent", 0.3, on_gpu=0.5), p.draw.randint(3, 8), len(p.lines)
    p.say("thread")
    with p.nested(""):
        for _ in range(count):
            datum = p.data(0.1)
            p.say("sleep", f"{p.draw.uniform(0.2, 1) * during_us / count:.0f}")
            for _ in range(p.draw.randint(1, 2)):
                p.task(reply, [(datum, "rw")], URGENT)
            p.say("acquire_r", datum)
    p.lines[:] = p.lines[start:] + p.lines[:start]


Shape = Callable[[Program, int, int], None]
SHAPES: list[Shape] = [chains, stencil, tree, pipeline, fork_join, wavefront, requests, interactions, factorization]
