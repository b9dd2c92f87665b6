"""What the benchmarks share: tables, and verdicts on targets."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import NoReturn

_missed: list[str] = []


def geometric_mean(values: Iterable[float]) -> float:
    logs = [math.log(value) for value in values]
    return math.exp(sum(logs) / len(logs))


def show_row(name: str, figures: Mapping[str, float], unit: str) -> None:
    cells = "  ".join(f"{column} {figure:.4g}" for column, figure in figures.items())
    print(f"{name} ({unit}): {cells}", flush=True)


def judge(name: str, figure: float, relation: str, target: float) -> None:
    met = {"<": figure < target, "<=": figure <= target, ">=": figure >= target}[relation]
    print(f"  {'met   ' if met else 'MISSED'} {name}: {figure:.3f} {relation} {target:.3g}", flush=True)
    if not met:
        _missed.append(name)


def finish() -> NoReturn:
    sys.exit(1 if _missed else 0)
