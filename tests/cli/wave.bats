#!/usr/bin/env bats
# examples/wave, built as a user would, against tests/programs/grid/wave_serial.c.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program wave-serial
    use_policy incremental
    PATH=$BATS_FILE_TMPDIR:$PATH
    (cd "$BATS_FILE_TMPDIR" && build_wave CFLAGS=-Werror)
}

build_wave() {
    [ -e Makefile ] || cp "$INCR_SOURCE"/examples/wave/{Makefile,wave.*} .
    PKG_CONFIG_PATH=$INCR_BUILD make -s "$@"
}

# assert_is_serial SIDE STEPS: of the last run's output, and of its file tank.sav.
assert_is_serial() {
    local wanted
    wanted=$(wave-serial "$1" "$2" tank.sav)
    [ "${lines[-1]}" = "$wanted" ] || fail "expected: $wanted" "got: $output"
    assert_policy incremental
}

@test "the example has under 150 lines" {
    [ "$(cat "$INCR_SOURCE"/examples/wave/{Makefile,wave.*} | wc -l)" -lt 150 ]
}

# 400 cells a side make several tiles. In the small tank, the ripple meets every wall.
@test "the wave equals serial code on cores, a device and both" {
    for workers in cpu_only opencl_only hybrid; do
        $workers
        for run in "400 12" "24 90"; do
            read -r side steps <<<"$run"
            run -0 --separate-stderr wave "$side" "$steps" tank.sav
            assert_is_serial "$side" "$steps"
            rm tank.sav
        done
    done
}

@test "the wave goes on from one process to three ranks, two with devices, and one" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr wave 12 7 tank.sav
    assert_is_serial 12 7
    run -0 --separate-stderr on_ranks 3 wave 12 18 tank.sav
    assert_is_serial 12 18
    hybrid
    run -0 --separate-stderr on_ranks 2 wave 12 29 tank.sav
    assert_is_serial 12 29
    run -0 --separate-stderr on_ranks 1 wave 12 40 tank.sav
    assert_is_serial 12 40
}

# One copy of the program is killed at its second write. A limit on files stands in for the disk.
@test "a save that is killed, or finds the disk full, leaves the previous one whole" {
    cat >die.c <<'END'
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pwrite(int file, const void *bytes, size_t count, off_t start)
{
    static int calls;
    return ++calls == 2 ? raise(SIGKILL) : syscall(SYS_pwrite64, file, bytes, count, start);
}
END
    build_wave CFLAGS=die.c
    wave 200 5 tank.sav
    cp tank.sav before
    run -137 ./wave 200 8 tank.sav
    [ -s tank.sav.incr-0.lock.part ]
    cmp before tank.sav
    run -1 --separate-stderr bash -c 'ulimit -f 500; trap "" XFSZ; wave 200 8 tank.sav'
    assert_contains "$stderr" "cannot save the grid in tank.sav: File too large"
    [ "$(echo tank.sav*)" = tank.sav ]
    cmp before tank.sav
    run -0 --separate-stderr wave 200 9 tank.sav
    assert_is_serial 200 9
}

@test "the wave with its CUDA kernel equals serial code on cores, and on a GPU if there is one" {
    [ -n "$(build_variable CUDA_LIBS)" ] || skip "this StarPU has no CUDA"
    PATH=$(dirname "$(build_variable NVCC)"):$PATH build_wave wave-cuda
    run -0 --separate-stderr ./wave-cuda 24 9 tank.sav
    assert_is_serial 24 9
    [ -e /dev/nvidiactl ] || return 0
    cuda_device
    run -0 --separate-stderr ./wave-cuda 24 90 tank.sav
    assert_is_serial 24 90
}

@test "the wave refuses another tank's file, and wrong usage" {
    wave 12 2 tank.sav
    run -1 --separate-stderr wave 13 4 tank.sav
    assert_contains "$stderr" "it has 12 cells along x, but the grid has 13"
    wave-serial 12 2 tank.sav
    run -2 wave 12 1e3 tank.sav
    run -2 wave -4 10 tank.sav
}
