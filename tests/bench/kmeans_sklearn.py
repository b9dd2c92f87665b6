#!/usr/bin/python3
"""Compares incr-kmeans on CPUs with scikit-learn's Lloyd: time per iteration, and peak memory.

Both cluster the same file from the same centres. Each runs for few and for many iterations, and
the difference gives the time of one, without start-up. Exits with 1 if incr-kmeans is slower, peaks
above 1.3 times its data, or reaches another inertia.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

FEW_ITERATIONS = 2
MAX_PEAK_RATIO = 1.3
TYPES = {"double": np.float64, "single": np.float32}


class Run(NamedTuple):
    wall_s: float
    cpu_s: float
    iterations: int
    inertia: float
    peak_bytes: int = 0


def run_ours(options: argparse.Namespace, path: Path, precision: str, iterations: int) -> Run:
    usage = path.with_suffix(".usage")
    # A child of this process would inherit its peak, so GNU time takes the measurements.
    command = ["time", "-o", str(usage), "-f", "%U %M", options.program, str(path), "--json"]
    command += ["-k", str(options.clusters), "--init", "first", "--precision", precision]
    command += ["--max-iterations", str(iterations)]
    workers = {"STARPU_NCPU": str(options.threads), "STARPU_NOPENCL": "0", "STARPU_NCUDA": "0"}
    done = subprocess.run(command, env=os.environ | workers, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    result = json.loads(done.stdout)
    if result["policy"] != "incremental":
        sys.exit(f"the policy that ran was {result['policy']}")
    cpu_s, peak_kib = usage.read_text().split()
    return Run(
        result["seconds"], float(cpu_s), result["iterations"], result["inertia"], int(peak_kib) << 10
    )


def run_sklearn(options: argparse.Namespace, points: np.ndarray, iterations: int) -> Run:
    start = points[: options.clusters]
    model = KMeans(len(start), init=start, n_init=1, max_iter=iterations, tol=0, algorithm="lloyd")
    with threadpool_limits(options.threads):
        wall_s, cpu_s = time.perf_counter(), os.times().user
        model.fit(points)
        wall_s, cpu_s = time.perf_counter() - wall_s, os.times().user - cpu_s
    # In single precision, scikit-learn's own sum of the inertia keeps only three digits.
    offsets = points - model.cluster_centers_[model.labels_]
    return Run(wall_s, cpu_s, model.n_iter_, float(np.square(offsets).sum(dtype=np.float64)))


def measure(options: argparse.Namespace, run: Callable[[int], Run]) -> tuple[float, Run]:
    """Returns the milliseconds for one iteration, and the longer run."""

    def seconds(one: Run) -> float:
        return one.cpu_s if options.cpu_time else one.wall_s

    few, many = (
        min((run(iterations) for _ in range(options.repeats)), key=seconds)
        for iterations in (FEW_ITERATIONS, options.iterations)
    )
    return 1e3 * (seconds(many) - seconds(few)) / (many.iterations - few.iterations), many


def compare(options: argparse.Namespace, path: Path, precision: str) -> bool:
    shape = (options.points, options.dimensions)
    points = np.random.default_rng(0).random(shape, dtype=TYPES[precision])
    np.save(path, points)
    ours_ms, ours = measure(options, lambda count: run_ours(options, path, precision, count))
    theirs_ms, theirs = measure(options, lambda count: run_sklearn(options, points, count))
    peak_ratio = ours.peak_bytes / points.nbytes
    disagreement = abs(ours.inertia / theirs.inertia - 1)
    print(
        f"{precision}: incr-kmeans {ours_ms:.1f} ms, scikit-learn {theirs_ms:.1f} ms per iteration;"
        f" peak {peak_ratio:.2f} x the data; inertias differ by {disagreement:.0e}"
    )
    return ours_ms <= theirs_ms and peak_ratio <= MAX_PEAK_RATIO and disagreement < 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of incr-kmeans")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--dimensions", type=int, default=64)
    parser.add_argument("--clusters", type=int, default=64)
    parser.add_argument("--iterations", type=int, default=20)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, default=3, help="the best one counts")
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [compare(options, Path(folder, "points.npy"), precision) for precision in TYPES]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
