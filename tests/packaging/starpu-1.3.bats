#!/usr/bin/env bats
# A build for the system's StarPU 1.3, such as Debian 12's, made as our refusal says to make it.
# shellcheck disable=SC2046,SC2154 # compiler flags are lists of words; bats sets $stderr
load helpers

setup_file() {
    export OLD=$BATS_FILE_TMPDIR/project OLD_TOY=$BATS_FILE_TMPDIR/toy
    unset PKG_CONFIG_PATH
    [[ $(pkg-config --modversion starpu-1.3) == 1.3.* ]] || return 0
    cc -o "$OLD_TOY" "$INCR_SOURCE/tests/programs/toy.c" $(pkg-config --cflags --libs starpu-1.3)
    unpack_release "$OLD"
    "$OLD/scripts/setup" --no-packages --for "$OLD_TOY"
}

setup() {
    common_setup
    [ -e "$OLD_TOY" ] || skip "the system has no StarPU 1.3"
    need_starpu_series 1.4
    export STARPU_HOSTNAME=old
}

@test "a build for 1.4 declines a 1.3 program, and the command that it gives mends that" {
    STARPU_SCHED=incremental LD_PRELOAD=$INCR_LIBRARY run -0 --separate-stderr "$OLD_TOY"
    assert_contains "$stderr" "scripts/setup --for $(realpath "$OLD_TOY")"
    assert_policy ""
    run -0 --separate-stderr incr run -- "$OLD_TOY"
    assert_contains "$stderr" "scripts/setup --for $OLD_TOY"
    run -1 incr run --strict -- "$OLD_TOY"
    refute_contains "$output" counter:

    run -0 --separate-stderr "$OLD/build/incr" run -- "$OLD_TOY"
    assert_policy incremental
    refute_contains "${stderr,,}" warning
}

@test "a build for 1.3 declines a 1.4 program, as a plugin or preloaded" {
    local variable
    cpu_only
    for variable in STARPU_SCHED_LIB LD_PRELOAD; do
        run -0 --separate-stderr env STARPU_SCHED=incremental \
            "$variable=$OLD/build/.libs/libstarpu-incremental.so" toy
        assert_contains "$output" "policy: lws"
        assert_contains "$stderr" "built for another StarPU (1.3)"
    done
}

@test "loading, incr run and incr compare pass their tests on StarPU 1.3" {
    make -C "$OLD/build" -j "$(nproc)" check VERBOSE=1 \
        check_PROGRAMS="tests/programs/toy tests/programs/interpreter" \
        TESTS="tests/cli/loading.bats tests/cli/run.bats tests/cli/compare.bats"
}
