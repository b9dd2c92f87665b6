"""Writes a program in graph.c's format, and keeps what is needed to fit a machine to it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean

from replay import Kernel

URGENT = 1_000_000
Operands = Sequence[tuple[int, str]]


def between(draw: random.Random, low: float, high: float) -> float:
    """Each doubling is as likely as any other."""
    return float(low * (high / low) ** draw.random())


@dataclass
class Codelet:
    name: str
    core_us: float
    speedup: float  # of a GPU; 0 where none can run it
    spread: float  # its tasks differ by up to this factor, which neither peers nor we are told
    times_us: list[float] = field(default_factory=list)


@dataclass
class Traits:
    """What all the parts of a program share."""

    task_us: float
    tile_bytes: int
    speedup: float
    flops: bool
    wont_use: bool
    callbacks: bool  # whether they may submit tasks, which StarPU forbids with a window
    home: str


class Program:
    def __init__(self, draw: random.Random, traits: Traits) -> None:
        self.draw, self.traits = draw, traits
        self.lines: list[str] = []
        self.features: set[str] = set()
        self.codelets: list[Codelet] = []
        self.bytes: list[int] = []
        self.home_bytes = self.largest_task_bytes = self.task_count = 0
        self.ends_us: dict[object, float] = {}  # with no end of GPUs and cores: of each datum's value, and each name

    def chance(self, probability: float, feature: str = "") -> bool:
        happens = self.draw.random() < probability
        if happens and feature:
            self.features.add(feature)
        return happens

    def codelet(self, name: str, weight: float = 1, on_gpu: float = 0.9) -> Codelet:
        """`weight` is its usual time beside the program's main kernel, and `on_gpu` the chance that it has GPU code."""
        core_us = self.traits.task_us * weight * between(self.draw, 0.7, 1.4)
        speedup = self.traits.speedup * between(self.draw, 0.2, 1.5) * self.chance(on_gpu)
        spread = between(self.draw, 1.3, 4) if self.chance(0.2) else 1
        self.codelets.append(Codelet(f"{name}{len(self.codelets)}", core_us, speedup, spread))
        return self.codelets[-1]

    def data(self, tiles: float = 1, temporary: bool = False) -> int:
        self.bytes.append(max(8, int(tiles * self.traits.tile_bytes)))
        self.home_bytes += 0 if temporary else self.bytes[-1]
        self.say("data", len(self.bytes) - 1, self.bytes[-1], "temporary" if temporary else self.traits.home)
        return len(self.bytes) - 1

    def partition(self, whole: int, count: int) -> list[int]:
        first = len(self.bytes)
        self.bytes += [self.bytes[whole] // count] * count
        self.say("partition", whole, first, count)
        return list(range(first, first + count))

    def scratch(self) -> Operands:
        return [(self.data(temporary=True), "s")] if self.chance(0.25, "scratch") else []

    def say(self, *words: object) -> None:
        self.lines.append(" ".join(map(str, words)))

    def done_with(self, datum: int) -> None:
        if self.traits.wont_use:
            self.features.add("wont_use")
            self.say("wont_use", datum)

    def task(
        self,
        codelet: Codelet,
        operands: Operands,
        priority: int = 0,
        work: float = 1,
        declare: tuple[str, str] | None = None,
        needs: Sequence[int] = (),
    ) -> int:
        """Returns its number. `declare` is the pair of settings that name it, and the tasks that it `needs`."""
        self.task_count += 1
        us = codelet.core_us * work * between(self.draw, 1, codelet.spread)
        codelet.times_us.append(us)
        words = [f"{datum}:{mode}" for datum, mode in operands]
        if declare:
            words.append(f"{declare[0]}={self.task_count}")
            words += [f"{declare[1]}={','.join(map(str, needs))}"] if needs else []
        if self.traits.flops:
            words.append(f"flops={codelet.core_us * work * 2e4:.4g}")
        self.say("task", codelet.name, priority, *words, f"us={us:.1f}")
        if priority:
            self.features.add("priorities")
        self.largest_task_bytes = max(self.largest_task_bytes, sum(self.bytes[datum] for datum, _ in operands))
        before = [*(datum for datum, mode in operands if "r" in mode), *(("task", task) for task in needs)]
        end_us = max((self.ends_us.get(key, 0) for key in before), default=0) + us / max(codelet.speedup, 1)
        self.ends_us |= {datum: end_us for datum, mode in operands if mode in ("w", "rw")}
        self.ends_us["task", self.task_count] = end_us
        return self.task_count

    @contextmanager
    def nested(self, setting: str) -> Iterator[None]:
        """Ends the last line with `setting` and the number of lines that are written inside."""
        owner = len(self.lines) - 1
        yield
        self.lines[owner] += f" {setting}{len(self.lines) - owner - 1}"

    def used(self) -> list[Codelet]:
        return [codelet for codelet in self.codelets if codelet.times_us]

    def slowest_mean_us(self) -> float:
        return max(fmean(codelet.times_us) for codelet in self.used())

    def least_us(self, cores: int, gpus: int) -> float:
        """No run is shorter than its critical path, nor than its work at any price of a GPU's time in a core's."""
        work = [(sum(codelet.times_us), codelet.speedup) for codelet in self.used()]
        areas = (
            sum(us * min(1, price / speedup) if speedup else us for us, speedup in work) / (cores + price * gpus)
            for _, price in work
        )
        return max(*areas, *self.ends_us.values())

    def kernels(self) -> dict[str, Kernel]:
        return {
            c.name: Kernel(1, c.speedup and 1 / c.speedup, fmean(c.times_us) if c.spread > 1 else 0)
            for c in self.used()
        }
