"""Turns the figures of a set's rows into scores, and holds each set's targets."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from simulator import Figures, geometric_mean

FEW = 3  # overtakings for each worker, beyond those under dmdas

# mean, worst: our time over the best peer's. memory, disk: the worst row's peak and traffic over those under dmdas.
# overtaken_most, overtaken_mean: the worst row's overtakings beyond those under dmdas, for each worker.
TARGETS: dict[str, dict[str, float]] = {
    "graphs": {"mean": 0.875, "worst": 1.07},
    "irregular": {"mean": 0.98, "worst": 1.10},
    "drawn": {"mean": 0.98, "worst": 1.15, "memory": 1.25, "disk": 1.25, "overtaken_most": FEW, "overtaken_mean": FEW},
    "random": {"mean": 0.97, "worst": 1.12},
    "scenarios": {"mean": 0.956, "worst": 1.05},
    "harder": {"mean": 1.14},
    "mixtures": {"mean": 1.05},
    "cholesky": {"mean": 0.986, "worst": 1.075},
}


@dataclass
class Score:
    figure: float
    row: str = ""  # the one that sets it


def baseline(peers: Mapping[str, Figures]) -> Figures:
    """The best peer's time, and the other figures of dmdas. Peers that failed are left out."""
    best_ms = min((figures["ms"] for figures in peers.values() if figures), default=math.nan)
    return peers.get("dmdas", {}) | {"ms": round(best_ms, 2)}


def compare(own: Figures, base: Figures) -> dict[str, float]:
    """One row. A time of infinity means that our run failed, and NaN that every peer's did."""
    ratios = {"time": own["ms"] / base["ms"] if own else math.inf}
    if own and "workers" in base:
        for name, key in (("memory", "peak_mib"), ("links", "link_mib"), ("disk", "disk_mib")):
            if own[key] or base[key]:
                ratios[name] = max(own[key], 1) / max(base[key], 1)
        for key in ("overtaken_most", "overtaken_mean"):
            ratios[key] = (own[key] - base[key]) / own["workers"]
    return ratios


def summarise(rows: Mapping[str, Mapping[str, float]], not_averaged: Collection[str] = ()) -> dict[str, Score]:
    """A set, from `compare` of each row. A row where we failed is its worst, and is in no mean."""

    def values(key: str) -> dict[str, float]:
        return {row: ratios[key] for row, ratios in rows.items() if not math.isnan(ratios.get(key, math.nan))}

    def mean(figures: Sequence[float]) -> Score:
        return Score(round(geometric_mean(figures), 3))

    times = {row: ratio for row, ratio in values("time").items() if ratio < math.inf} or {"": math.inf}
    scores = {"mean": mean([ratio for row, ratio in times.items() if row not in not_averaged] or [*times.values()])}
    for key in ("time", "memory", "disk", "overtaken_most", "overtaken_mean"):
        if column := values(key):
            row = max(column, key=column.__getitem__)
            scores["worst" if key == "time" else key] = Score(round(column[row], 3), row)
    for key in ("memory", "links", "disk"):
        if column := values(key):
            scores[f"{key}_mean"] = mean(list(column.values()))
    return scores
