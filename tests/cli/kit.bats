#!/usr/bin/env bats
# The kit's cache of compiled kernels, and what it does without a usable device.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program kit-scale
    opencl_only
    # StarPU's own files stay in the shared cache.
    export STARPU_PERF_MODEL_DIR=$INCR_TEST_CACHE/.starpu/sampling XDG_CACHE_HOME=$PWD/cache
    kernels=$XDG_CACHE_HOME/starpu-incremental/kernels
}

@test "a kernel is cached once by processes that race, reused, and rebuilt when damaged" {
    kit-scale 5 >first 2>/dev/null &
    kit-scale 5 >second 2>/dev/null
    wait $!
    [ "$(cat first second)" = $'20\n20' ]
    files=("$kernels"/*)
    [ ${#files[@]} -eq 1 ]

    before=$(stat -c '%i %y' "${files[0]}")
    [ "$(kit-scale 5)" = 20 ]
    [ "$(stat -c '%i %y' "${files[0]}")" = "$before" ]

    truncate -s 100 "${files[0]}"
    [ "$(kit-scale 5)" = 20 ]
    [ "$(stat -c %s "${files[0]}")" -gt 100 ]

    [ "$(kit-scale 7)" = 28 ]
}

@test "a kernel is never stale, however it includes a file" {
    echo '#define FACTOR 1' >k.h
    [ "$(kit-scale FACTOR '#  include "k.h"' "-I$PWD")" = 4 ]
    echo '#define FACTOR 2' >k.h
    [ "$(kit-scale FACTOR '#  include "k.h"' "-I$PWD")" = 8 ]
    for directive in $'%:/**/inc\\\nlude"k.h"' '#import "k.h"'; do
        [ "$(kit-scale FACTOR "$directive" "-I$PWD")" = 8 ]
    done
    [ ! -e "$kernels" ]
    [ "$(kit-scale 5 '/* nothing important is included */' "-I$PWD")" = 20 ]
    [ -d "$kernels" ]
}

@test "the cache stays below 128 MiB, and drops what was used longest ago" {
    [ "$(kit-scale 5)" = 20 ]
    reused=("$kernels"/*)
    touch -d '5 days ago' "${reused[0]}"
    for age in 1 2 3; do
        truncate -s 50M "$kernels/$age.bin"
        touch -d "$age days ago" "$kernels/$age.bin"
    done
    [ "$(kit-scale 5)" = 20 ]
    [ "$(kit-scale 7)" = 28 ]
    [ -e "${reused[0]}" ]
    [ -e "$kernels/2.bin" ]
    [ ! -e "$kernels/3.bin" ]
}

@test "a cache that cannot be written is no error" {
    touch cache
    [ "$(kit-scale 5)" = 20 ]
}

@test "a kernel that does not build gets the compiler's log, and the CPUs do the work" {
    hybrid
    run -0 --separate-stderr kit-scale misspelt_name
    [ "$output" = 12 ]
    assert_contains "$stderr" "scale runs without OpenCL"
    assert_contains "$stderr" misspelt_name
    INCR_STRICT=1 run -1 kit-scale misspelt_name
    assert_contains "$output" "stopping, since INCR_STRICT is 1"

    opencl_only
    run -1 kit-scale misspelt_name
    assert_contains "$output" "none of StarPU's workers can run it"
}

@test "without an OpenCL platform the CPUs do the work, and an application says so" {
    export STARPU_NCPU=1 STARPU_HOSTNAME=no-platform OCL_ICD_VENDORS=$PWD
    unset STARPU_NOPENCL OCL_ICD_FILENAMES
    [ "$(kit-scale 5)" = 12 ]

    need_program incr-mandelbrot
    run -0 --separate-stderr incr-mandelbrot --width 16 --json --check
    assert_json "$output" '.opencl_workers == 0 and .policy == "incremental"'
    assert_contains "$stderr" "no OpenCL device"
}
