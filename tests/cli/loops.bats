#!/usr/bin/env bats
# Self-sizing loops in whole programs: transfers, small devices, policies and the applications.
# shellcheck disable=SC2016,SC2154 # the quoted variables are jq's; bats sets $stderr
load helpers

setup() {
    common_setup
    need_program loop-repeat
}

@test "a device alone receives a kept array once" {
    opencl_only
    use_policy incremental
    run -0 --separate-stderr loop-repeat 4 5
    assert_json "$output" '.runs[0].moved >= 1 and [.runs[1:][].moved] == [0, 0, 0, 0]'
    assert_json "$output" '.on_devices == 1'
    assert_policy incremental
}

# How the split moves depends on measured times, so tests/unit/sizer.c tests that, on its own clock.
# Whatever the times, a loop's first run gives every worker a piece.
@test "a repeat on a core and a device moves only the items that change sides" {
    hybrid
    use_policy incremental
    run -0 --separate-stderr loop-repeat 4 40
    assert_json "$output" '.runs[0] | .on_devices > 0 and .on_devices < 1 and .moved >= .on_devices'
    assert_json "$output" '.runs as $runs | all(range(1; 40);
        $runs[.].moved <= ($runs[.].on_devices - $runs[. - 1].on_devices | fabs) + 1e-6)'
    assert_policy incremental
}

@test "data larger than the device's memory is partly kept and partly streamed" {
    opencl_only
    use_policy incremental
    STARPU_LIMIT_OPENCL_MEM=2 run -0 --separate-stderr loop-repeat 6 3
    # What is streamed goes there and back.
    assert_json "$output" '.on_devices == 1 and all(.runs[1:][].moved; . > 1.33 and . < 1.9)'
    assert_policy incremental
}

@test "a loop is correct under StarPU's own policies" {
    hybrid
    for policy in lws dmdas; do
        use_policy $policy
        run -0 --separate-stderr loop-repeat 1 3
        assert_json "$output" '.on_devices > 0'
        assert_policy $policy
    done
}

@test "a loop works beside a parallel worker, and under a limit on submitted tasks" {
    use_policy incremental
    run -0 loop-repeat 1 30 parallel
    STARPU_LIMIT_MAX_SUBMITTED_TASKS=1 STARPU_LIMIT_MIN_SUBMITTED_TASKS=1 run -0 loop-repeat 1 30
    assert_policy incremental
}

@test "random programs of loops that share arrays agree with plain C" {
    hybrid
    use_policy incremental
    run -0 --separate-stderr loop-mix 1 6
    assert_json "$output" '. > 0 and . < 1'
    STARPU_LIMIT_OPENCL_MEM=1 run -0 --separate-stderr loop-mix 11 6
    assert_json "$output" '. > 0 and . < 1'
    assert_policy incremental
    use_policy dmdas
    run -0 --separate-stderr loop-mix 21 2
    assert_policy dmdas
}

@test "they do so on two devices" {
    hybrid
    # PoCL 3.1 may abort when two devices of one driver run a kernel at once, one with an offset.
    export POCL_DEVICES='basic pthread' STARPU_HOSTNAME=two-devices STARPU_NOPENCL=2
    [ "$(calibrate_once)" = 2 ] || skip "needs PoCL, or two OpenCL devices"
    use_policy incremental
    run -0 --separate-stderr loop-mix 31 4
    assert_json "$output" '. > 0'
    assert_policy incremental
}

@test "many more of them do" {
    need_slow "150 random programs"
    hybrid
    use_policy incremental
    run -0 loop-mix 100 100
    STARPU_LIMIT_OPENCL_MEM=1 run -0 loop-mix 300 50
    assert_policy incremental
}

# solve_cg: sets $loops to the example's result, once it has matched that of serial code.
solve_cg() {
    use_policy incremental
    run -0 --separate-stderr "$INCR_BUILD/tests/bench/cg-contest" 20011 serial loops
    assert_policy incremental
    assert_json "$(jq -s . <<<"$output")" 'all(.residual < 2e-8) and
        (.[0].iterations - .[1].iterations | fabs) < 5 and (.[0].mean - .[1].mean | fabs) < 1e-6'
    loops=${lines[1]}
}

@test "the conjugate gradient is right on cores" {
    solve_cg
    assert_json "$loops" '.device_share == 0'
}

@test "on a device it moves only its two sums, there and back" {
    opencl_only
    solve_cg
    assert_json "$loops" '.device_share == 1 and .moved[0] > 1e6 and (.moved[5:] | max) <= 48'
}

@test "on a core and a device it moves those, the halo, and the rows that change sides" {
    hybrid
    solve_cg
    assert_json "$loops" '.device_share > 0 and .device_share < 1'
    # A row has at most 320 bytes, and each array follows it when a loop next uses that array.
    assert_json "$loops" '. as {$moved, $shifted} | all(range(1; .iterations);
        $moved[.] <= 48 + 2 * 1024 * 8 + 320 * ($shifted[.] + $shifted[. - 1]))'
}

@test "the benchmark's direct launches solve the same system" {
    opencl_only
    run -0 --separate-stderr "$INCR_BUILD/tests/bench/cg-contest" 2048 direct
    assert_json "$output" '.device == "OpenCL" and .residual < 2e-8'
}

# same_with_loop FIELDS PROGRAM ARG...: both ways pass --check, and agree on the fields.
same_with_loop() {
    local fields=$1 tiled
    shift
    need_program "$1"
    tiled=$(cpu_only && "$@" --json | jq -c "$fields")
    assert_policy incremental
    hybrid
    run -0 --separate-stderr "$@" --self-sizing --check --json
    assert_policy incremental
    assert_json "$output" "($fields) == $tiled and .check == \"passed\" and (has(\"tile\") | not)"
    assert_json "$output" '.pieces > 1 and .device_share > 0 and .device_share < 1'
    assert_json "$output" '.calibration_share > 0 and .calibration_share <= 1'
}

@test "incr-kmeans --self-sizing gives the tiles' clusters" {
    same_with_loop '[.inertia, .sizes, .iterations]' \
        incr-kmeans --points 5003 --dimensions 4 -k 5 --max-iterations 10
}

@test "incr-mandelbrot --self-sizing gives the tiles' picture" {
    same_with_loop '[.inside, .iterations]' incr-mandelbrot --width 211 --max-iterations 200
}

@test "incr-tridiag --self-sizing solves every system" {
    same_with_loop '[.systems, .size]' incr-tridiag --systems 1009 -n 37 --cyclic
}

@test "--self-sizing excludes --tile, and only applications with a loop have it" {
    need_program incr-mandelbrot
    run -2 incr-mandelbrot --self-sizing --tile 4
    assert_contains "$output" "cannot have --tile"
    need_program incr-cholesky
    run -2 incr-cholesky --self-sizing
    assert_contains "$output" "unrecognized option"
}

@test "incr run accepts a program whose only tasks are a loop's, and reports them" {
    STARPU_INCREMENTAL_REPORT=report.json run -0 --separate-stderr incr run -- loop-repeat 1 2
    refute_contains "$stderr" "ties its tasks"
    assert_policy incremental
    assert_json "$(cat report.json)" '.tasks > 2 and [.codelets[].name] == ["stir"]'
    assert_json "$(cat report.json)" '[.. | .unit? // empty] | unique == ["size_base"]'
}
