#!/usr/bin/env bats
# A home folder that cannot be written, as on many compute nodes.
load helpers

setup() {
    common_setup
    mkdir home
    chmod a-w home
    export HOME=$PWD/home
    unset STARPU_HOME XDG_CACHE_HOME POCL_CACHE_DIR
    picture=(incr-mandelbrot --width 16 --height 16)
}

teardown() {
    chmod -R u+w home
}

# Root would write there all the same.
as_user() {
    if [ "$(id -u)" = 0 ]; then setpriv --bounding-set=-dac_override "$@"; else "$@"; fi
}

@test "an application names the folder and the variable, and runs once that is set" {
    need_program incr-mandelbrot
    run -1 as_user "${picture[@]}"
    assert_contains "$output" "cannot write to $HOME/.starpu/sampling (Permission denied)"
    assert_contains "$output" "set XDG_CACHE_HOME"
    STARPU_HOME=$HOME/other run -1 as_user "${picture[@]}"
    assert_contains "$output" "$HOME/other/.starpu/sampling"
    XDG_CACHE_HOME=$PWD/cache run -0 as_user "${picture[@]}"
    refute_contains "$output" "cannot write"
    assert_policy incremental
}

@test "a read-only home that has this host's measurements still serves" {
    need_program incr-mandelbrot
    chmod u+w home
    "${picture[@]}"
    chmod -R a-w home
    run -0 as_user "${picture[@]}"
    assert_policy incremental
    assert_contains "$output" "aborts if"
}

@test "when StarPU aborts in a user's program, incr says why" {
    ulimit -c 0
    run -134 as_user incr run -- toy
    assert_contains "$output" "set XDG_CACHE_HOME"
    run -1 as_user incr devices -- toy
    assert_contains "$output" "set XDG_CACHE_HOME"
}

@test "incr devices blames the folders, not the driver" {
    need_part OPENCL
    XDG_CACHE_HOME=$PWD/cache run -0 as_user incr devices --json
    assert_json "$output" '.problems | all(.cause | test("could not start|no device") | not)'
    assert_contains "$output" "Portable Computing Language" || skip "needs PoCL"
    run -0 as_user incr devices
    assert_contains "$output" "$HOME/.starpu/sampling"
    assert_contains "$output" "PoCL needs a cache that it can write"
    refute_contains "$output" "kernel driver"
}
