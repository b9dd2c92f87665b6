#!/usr/bin/env bats
# `incr new-codelet`, the tutorial and SAXPY, built through pkg-config as a user builds them.
# shellcheck disable=SC2046 # compiler flags are lists of words
load helpers

need_library() {
    [ -e "$INCR_BUILD/.libs/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
    export PKG_CONFIG_PATH=$INCR_BUILD STARPU_SCHED=incremental
    unset MAKEFLAGS
}

need_kit() {
    need_library
    hybrid
}

@test "a new codelet builds and runs, and its check notices an edit of the kernel" {
    need_kit
    unset STARPU_SCHED
    incr new-codelet step
    cd step
    make step check CFLAGS='-Wall -Wextra -Werror'
    assert_policy incremental
    run -0 --separate-stderr ./step
    [ "$output" = "out[0] = 1, out[4194303] = 8388607" ]
    assert_policy incremental

    sed -i 's/+ 1.0f/+ 2.0f/' step.cl
    run -2 make check
    assert_contains "$output" "item 0 is"
}

@test "a new codelet's check fails where there is nothing to compare" {
    need_kit
    incr new-codelet scale
    PKG_CONFIG_PATH='' PKG_CONFIG_LIBDIR=$PWD run -2 make -C scale
    assert_contains "$output" "set PKG_CONFIG_PATH"
    cpu_only
    STARPU_OPENCL_ON_CPUS=0 run -2 make -C scale check CFLAGS=
    assert_contains "$output" "no OpenCL device"
}

@test "a new CUDA codelet builds with nvcc and runs, and its check needs a GPU" {
    need_library
    need_program nvcc
    incr new-codelet step --cuda
    cd step
    make step step-check CFLAGS='-Wall -Wextra -Werror'
    run -0 --separate-stderr ./step
    [ "$output" = "out[0] = 1, out[4194303] = 8388607" ]
    assert_policy incremental
    run -2 make check
    assert_contains "$output" "no CUDA device"
    make clean
    [ "$(LC_ALL=C && echo *)" = "Makefile check.c codelet.c codelet.h main.c step.cu" ]
}

@test "new-codelet refuses to overwrite" {
    mkdir folder
    echo mine >file
    ln -s nowhere link
    for name in folder file link; do
        run -1 incr new-codelet $name
        assert_contains "$output" "$name already exists"
    done
    [ "$(find . | sort | xargs)" = ". ./file ./folder ./link" ]
    [ "$(cat file)" = mine ]
}

@test "new-codelet refuses what is no C identifier" {
    for name in '' 2d my-codelet 'a b' ../up a/b é int; do
        run -2 incr new-codelet "$name"
        assert_contains "$output" "not a C identifier"
    done
    run -2 incr new-codelet check
    run -2 incr new-codelet
    run -2 incr new-codelet one two
    [ -z "$(ls -A)" ]
}

@test "the hybrid SAXPY has at most 30 lines, and is right" {
    need_kit
    [ "$(wc -l <"$INCR_SOURCE/examples/saxpy.c")" -le 30 ]
    cc -Wall -Wextra -Werror -o saxpy "$INCR_SOURCE/examples/saxpy.c" \
        $(pkg-config --cflags --libs starpu-incremental)
    run -0 --separate-stderr ./saxpy
    [ "$output" = "y[1] = 3, y[999999] = 2999997" ]
    assert_policy incremental
}

energy_of() {
    "$@" | sed -n 's/^kinetic energy: //p'
}

@test "the tutorial's three programs agree" {
    need_kit
    cp "$INCR_SOURCE"/examples/nbody/{Makefile,*.[ch],*.cl} .
    make CFLAGS='-O1 -Wall -Wextra -Werror -fopenmp-simd'
    serial=$(energy_of ./serial 512)
    for workers in 1 0; do
        hybrid $workers
        for program in hybrid tiled; do
            assert_json "$(energy_of ./$program 512)" ". / $serial - 1 | fabs < 1e-4"
            assert_policy incremental
        done
    done
}

@test "the conjugate gradient builds, has under 150 lines, and solves its system" {
    need_kit
    cp "$INCR_SOURCE"/examples/cg/{Makefile,cg.c,cg.cl} .
    [ "$(wc -l <cg.c)" -lt 150 ]
    make CFLAGS='-O1 -Wall -Wextra -Werror'
    # Of two rows, 1.02 x0 - x1 = 1 and 1.02 x1 - x0 = 1.919.
    run -0 --separate-stderr ./cg 2
    [ "$output" = "2 iterations; x[0] = 72.747525, x[1] = 73.202475" ]
    assert_policy incremental
    run -2 ./cg 1e6
}

@test "the manual's code is the examples' code" {
    local examples line count=0
    examples=$(cat "$INCR_SOURCE"/examples/saxpy.c "$INCR_SOURCE"/examples/{nbody,cg}/*.c*)
    while read -r line; do
        assert_contains "$examples" "$line"
        count=$((count + 1))
    done < <(awk '/^```/ { in_c = /c$/; next } in_c' "$INCR_SOURCE/docs/tutorial.md")
    [ $count -gt 50 ]
}
