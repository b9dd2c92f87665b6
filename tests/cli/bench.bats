#!/usr/bin/env bats
# The benchmarks' harness. No speed is judged here, so a missed target passes.

load helpers

grain() {
    STARPU_NOPENCL=0 STARPU_NCUDA=0 STARPU_NCPU=1 REPEATS=1 \
        "$INCR_SOURCE/tests/bench/grain" "$INCR_BUILD" "$@"
}

@test "a benchmark's row has every column that ran" {
    PEERS=prio:1 run grain stencil:20000:4
    [[ ${lines[0]} =~ ^stencil:20000:4\ \(ms\):\ incremental\ [0-9.e+]+\ \ prio:1\ [0-9.e+]+$ ]]
    assert_contains "$output" "over the best peer, worst"
}

@test "a benchmark fails where StarPU falls back to another policy" {
    PEERS=no-such-policy run -1 grain nested:20000:0
    assert_contains "$output" "failed under no-such-policy: that policy"
}
