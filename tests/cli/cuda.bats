#!/usr/bin/env bats
# The kit and the applications on a StarPU with CUDA. tests/cuda/check builds one and runs these.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load helpers

setup() {
    common_setup
    cuda_device
}

@test "a codelet runs its CUDA function, after one warm-up that needs no worker" {
    STARPU_NWORKER_PER_CUDA=2 run -0 --separate-stderr incr run -- kit-cuda cuda
    [ "$output" = "CUDA, 1 warm-ups" ]
    assert_policy incremental
    STARPU_NCUDA=0 run -0 --separate-stderr incr run -- kit-cuda cuda
    [ "$output" = "CPU, 0 warm-ups" ]
    assert_policy incremental
}

@test "a CUDA error is fatal in a task, and leaves CUDA out in a warm-up" {
    run ! incr run -- kit-cuda failing
    assert_contains "$output" "copy failed in CUDA: out of memory"
    run -0 --separate-stderr incr run -- kit-cuda failing-warm-up
    [ "$output" = "CPU, 0 warm-ups" ]
    assert_contains "$stderr" "copy runs without CUDA: its warm-up failed"
    assert_policy incremental
}

@test "a codelet with only OpenCL says why the GPU is idle" {
    run -0 --separate-stderr incr run -- kit-cuda opencl
    [ "$output" = "CPU, 0 warm-ups" ]
    assert_policy incremental
    if grep -q 'OpenCL yes' "$INCR_BUILD/config.summary"; then
        assert_contains "$stderr" "set STARPU_NCUDA=0"
    else
        assert_contains "$stderr" "this StarPU has no OpenCL"
    fi
}

@test "random programs of loops equal serial code on cores and a CUDA device" {
    [ -n "${LD_PRELOAD:-}" ] || skip "their CUDA function needs the mock device"
    use_policy incremental
    LOOP_MIX_CUDA=1 run -0 --separate-stderr loop-mix 1 6
    assert_json "$output" '. > 0 and . < 1'
    assert_policy incremental
}

@test "grids equal serial code on a GPU" {
    [ -e /dev/nvidiactl ] || skip "their kernels need a real GPU"
    use_policy incremental
    STARPU_NCPU=0 run -0 grid-cases
    assert_policy incremental
}

@test "an application without CUDA code leaves the GPU to OpenCL, unless told otherwise" {
    need_program incr-mandelbrot
    run -0 --separate-stderr incr-mandelbrot --width 16 --check --json
    assert_json "$output" '.cuda_workers == 1'
    assert_contains "$stderr" "runs without the GPU"
    unset STARPU_NCUDA
    run -0 --separate-stderr incr-mandelbrot --width 16 --check --json
    assert_json "$output" '.cuda_workers == 0 and .policy == "incremental"'
}

@test "incr-cholesky factorises on a GPU, and names a bad pivot" {
    need_program incr-cholesky
    [ -e /dev/nvidiactl ] || skip "cuBLAS needs a real GPU"
    export STARPU_NCPU=0
    for precision in single double; do
        run -0 --separate-stderr incr-cholesky -n 1000 --tile 256 --precision $precision --check --json
        assert_json "$output" '.cuda_workers == 1 and .policy == "incremental"'
    done
    printf '4,2,0\n2,-1,0\n0,0,1\n' >bad.csv
    run -1 incr-cholesky bad.csv
    assert_contains "$output" "pivot 2 of 3"
}

@test "loops that share arrays find them on a CUDA device, also when it is small" {
    [ ! -e /dev/nvidiactl ] || skip "its CUDA function runs on the host, so it needs the mock"
    export LOOP_MIX_CUDA=1
    run -0 --separate-stderr incr run -- loop-mix 1 6
    assert_json "$output" '. > 0 and . < 1'
    STARPU_LIMIT_CUDA_MEM=1 run -0 --separate-stderr incr run -- loop-mix 11 6
    assert_json "$output" '. > 0 and . < 1'
    assert_policy incremental
}

@test "the conjugate gradient builds with nvcc, and runs on the GPU if that is real" {
    cp "$INCR_SOURCE"/examples/cg/{Makefile,cg.c,cg.cl,cg.cu} .
    MAKEFLAGS='' LD_PRELOAD='' PKG_CONFIG_PATH=$INCR_BUILD make cg-cuda NVCCFLAGS=
    export STARPU_SCHED=incremental
    [ ! -e /dev/nvidiactl ] || export STARPU_NCPU=0
    [ -e /dev/nvidiactl ] || export STARPU_NCUDA=0
    run -0 --separate-stderr ./cg-cuda 2
    [ "$output" = "2 iterations; x[0] = 72.747525, x[1] = 73.202475" ]
    assert_policy incremental
}

@test "incr devices lists a CUDA device once, however many workers drive it" {
    STARPU_NWORKER_PER_CUDA=2 run -0 --separate-stderr incr devices --json
    assert_json "$output" '[.others[].name] == ["cuda0"] and .cpu.workers == 1'
}
