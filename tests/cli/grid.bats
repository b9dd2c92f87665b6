#!/usr/bin/env bats
# The halo grid library, through tests/programs/grid_cases.c.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program grid-cases
    use_policy incremental
}

@test "one process equals the serial reference on CPUs, a device and both" {
    for workers in cpu_only opencl_only hybrid; do
        $workers
        run -0 --separate-stderr grid-cases
        assert_json "$output" '.ranks == 1 and .cases == 8 and .migrations == 0'
        assert_policy incremental
    done
}

@test "two ranks with devices equal the serial reference, with forced migrations" {
    need_mpi
    opencl_only
    run -0 --separate-stderr on_ranks 2 grid-cases corners solid padded
    assert_json "$output" '.ranks == 2 and .cases == 3 and .migrations > 0'
    assert_policy incremental
}

@test "three ranks equal the serial reference, with forced migrations and with too few tiles" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 3 grid-cases corners solid-star one-tile all-fixed
    assert_json "$output" '.ranks == 3 and .cases == 4 and .migrations > 0'
    assert_policy incremental
}

@test "a grid runs under another policy" {
    use_policy dmdas
    run -0 --separate-stderr grid-cases corners solid
    assert_json "$output" '.cases == 2'
    assert_policy dmdas
}

@test "a wrong declaration is refused with its cause" {
    run -0 --separate-stderr grid-cases mistakes
    for cause in "\`halo\` must be" "\`cpu\` and \`source\`" "periodic axis" "\`shares\`" \
        "use larger tiles"; do
        assert_contains "$stderr" "$cause"
    done
}

@test "the manual's example builds through pkg-config, and keeps its heat" {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    sed -n '/^```c$/,/^```$/{/^```/d;p}' "$INCR_SOURCE/docs/grids.md" >heat.c
    # shellcheck disable=SC2046 # the flags are several words
    cc -Wall -Werror heat.c -o heat \
        $(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags --libs starpu-incremental-grid)
    run -0 --separate-stderr ./heat
    [ "$output" = "heat 1000, hottest cell 3.96" ]
    assert_policy incremental
}
