#!/usr/bin/env bats
# The Python package. Most cases are in tests/python/cases.py.
# shellcheck disable=SC2046,SC2154 # compiler flags are lists of words; bats sets $stderr
load helpers

cases=$INCR_SOURCE/tests/python/cases.py

setup() {
    common_setup
    need_python
    export PYTHONPATH=$INCR_BUILD/site-packages
}

@test "loops and grids match NumPy on cores, and wrong arguments raise" {
    cc -shared -fPIC -o compiled.so "$INCR_SOURCE/tests/python/compiled.c" \
        $(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags starpu-incremental)
    python3 "$cases"
    assert_policy incremental
}

@test "loops and grids match NumPy on a device" {
    opencl_only
    python3 "$cases" Loops Grids
    assert_policy incremental
}

@test "the report is a dictionary, and incr run gets its own too" {
    run -0 --separate-stderr incr run --summary --report run.json -- python3 -c '
import json, os, time, starpu_incremental as incr
for steps in (1, 2):
    with incr.Runtime(report=True) as runtime:
        incr.Grid((8, 8), halo=1, name="nap", cpu=lambda *_: time.sleep(1 / steps)).step(steps)
    assert runtime.report == json.load(open("run.json"))
    assert runtime.report["codelets"][0]["name"] == "nap"
assert "STARPU_NCUDA" not in os.environ or os.environ["STARPU_NCUDA"] == "0"
assert "STARPU_CATCH_SIGNALS" not in os.environ'
    assert_policy incremental
    [ "$(grep -c '^incr: advice' <<<"$stderr")" = 2 ]
}

@test "a runtime that is left open ends with the interpreter, and a loop needs one" {
    run -1 python3 -c 'import starpu_incremental as incr; incr.Loop([], items=1, cpu=print)'
    assert_contains "$output" "StarPU is not running"
    run -0 timeout 60 python3 -c '
import starpu_incremental as incr
incr.Runtime()
incr.Grid((8, 8), halo=1, cpu=lambda box, *_: print("step", box.step)).step(20)'
    assert_contains "$output" "step 19"
}

@test "a grid runs on two ranks, and one that fails alone ends the run" {
    need_mpi
    cpu_only 1
    on_ranks 2 python3 "$cases" Grids
    assert_policy incremental
    run -1 on_ranks 2 python3 -c '
import starpu_incremental as incr
with incr.Runtime() as runtime, incr.Grid((8, 8), halo=1, cpu=lambda *_: None) as grid:
    assert runtime.rank == 0, "alone"
    grid.reduce("sum")'
    assert_contains "$output" "AssertionError: alone"
}

@test "the heat example keeps its heat" {
    hybrid
    run -0 --separate-stderr python3 "$INCR_SOURCE/examples/languages/heat.py"
    assert_contains "$output" "heat 100.000, peak 0.538, limited by "
    assert_policy incremental
}

@test "grids join mpi4py's communicators, and write frames" {
    need_mpi
    need_part HDF5
    python3 -c 'import mpi4py' || skip "needs mpi4py"
    cpu_only 1
    on_ranks 2 python3 -c '
from mpi4py import MPI
import numpy as np, starpu_incremental as incr
rank = MPI.COMM_WORLD.rank
with incr.Runtime(communicator=MPI.COMM_WORLD.Dup()):
    grid = incr.Grid((4, 6), halo=1, communicator=MPI.COMM_WORLD.Split(rank), shares=[1], cpu=print)
    grid.fill(np.full((4, 6), rank + 1))
    assert grid.gather().sum() == grid.reduce("sum") == 24 * (rank + 1)
    grid.write_frame(f"{rank}.hdf.series", 0.5)
assert MPI.COMM_WORLD.allreduce(rank) == 1'
    [ -s 0.000000.hdf ]
    [ -s 1.000000.hdf ]
}
