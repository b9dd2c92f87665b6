#!/usr/bin/env bats
# The halo grid library, through tests/programs/grid/cases.c.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program grid-cases
    use_policy incremental
}

@test "one process equals serial code on cores" {
    run -0 --separate-stderr grid-cases
    assert_json "$output" '.ranks == 1 and .cases == 12 and .migrations == 0'
    assert_policy incremental
}

@test "one process equals serial code on a device, and on both" {
    opencl_only
    run -0 --separate-stderr grid-cases one-tile padded solid-walls mixed-sides floats
    assert_json "$output" '.cases == 5'
    hybrid
    run -0 --separate-stderr grid-cases corners solid walls
    assert_json "$output" '.cases == 3'
    assert_policy incremental
}

@test "one process equals serial code on a CUDA device" {
    [ -e /dev/nvidiactl ] || skip "needs an NVIDIA GPU"
    cuda_device 0
    run -0 --separate-stderr grid-cases
    assert_json "$output" '.cases == 12'
    assert_policy incremental
}

@test "two ranks with devices equal serial code, with forced migrations" {
    need_mpi
    opencl_only
    run -0 --separate-stderr on_ranks 2 grid-cases corners padded walls
    assert_json "$output" '.ranks == 2 and .cases == 3 and .migrations > 0'
    assert_policy incremental
}

@test "three ranks equal serial code, with forced migrations and with too few tiles" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 3 grid-cases corners mixed-sides one-tile all-fixed
    assert_json "$output" '.ranks == 3 and .cases == 4 and .migrations > 0'
    assert_policy incremental
}

@test "tiles leave an overloaded rank" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 2 grid-cases balance
    assert_json "$output" '.cases == 1 and .migrations > 0 and .halo_bytes > 0'
    assert_policy incremental
}

@test "a fast rank gets no more tiles than its memory holds, and a grid too large is refused" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 1 env STARPU_LIMIT_CPU_MEM=1 grid-cases crowded : \
        -np 1 grid-cases crowded
    assert_json "$output" '.ranks == 2 and .cases == 1'
    assert_contains "$stderr" "huge: not enough memory for the tiles"
    assert_policy incremental
}

@test "a grid is safe beside the program's own messages, or refuses MPI's thread level" {
    need_mpi
    cpu_only 1
    for start in library multiple; do
        run -0 --separate-stderr on_ranks 2 grid-mpi $start
        [ "$output" = "heat 1000" ]
        assert_policy incremental
    done
    run -0 --separate-stderr on_ranks 2 grid-mpi single
    [ "$output" = "error: Operation not supported" ]
    [ "$(grep -c "without MPI_THREAD_MULTIPLE" <<<"$stderr")" = 1 ]
}

@test "grids on different communicators run side by side, and some ranks may keep out" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 3 grid-mpi groups
    [ "$(sort <<<"$output" | xargs)" = "heat 1000 heat 1000 heat 1000" ]
    assert_contains "$stderr" "the ranks declare different grids"
    run -0 --separate-stderr on_ranks 3 grid-mpi some
    [ "$output" = "heat 1000" ]
    assert_contains "$stderr" "ranks that incr_grid_init() started"
    assert_policy incremental
}

@test "a second start works while the program keeps MPI, and is an error after MPI_Finalize" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 2 grid-mpi multiple again
    [ "$output" = $'heat 1000\nheat 1000' ]
    run -0 --separate-stderr on_ranks 1 grid-mpi library again
    assert_contains "${lines[1]}" "error: "
    assert_contains "$stderr" "MPI was finalised"
    assert_policy incremental
}

@test "a grid that declares no fields finds the previous level in out, wherever its tiles go" {
    hybrid
    run -0 --separate-stderr grid-cases leapfrog
    assert_json "$output" '.cases == 1 and .device_moves > 0'
    assert_policy incremental
}

@test "a grid is right under other policies, which send its tiles to and fro" {
    hybrid
    for policy in eager dmdas; do
        use_policy $policy
        run -0 --separate-stderr grid-cases leapfrog walls
        assert_json "$output" '.cases == 2'
        assert_policy $policy
    done
}

@test "a norm survives squares that overflow or underflow, and keeps a NaN" {
    for workers in cpu_only opencl_only; do
        $workers
        run -0 --separate-stderr grid-cases extremes
        assert_json "$output" '.cases == 5'
        assert_policy incremental
    done
}

@test "a wrong declaration or call is refused with its cause" {
    run -0 --separate-stderr grid-cases mistakes
    for cause in "\`halo\` must be" "one of \`cpu\`" "periodic axis must" "\`shares\`" \
        "use larger tiles" "periodic axis cannot" "side must be at least" "set \`cpu_fields\`" \
        "the same name" "must have a name" "all the fields are constant" "no field 5" \
        "no field -1" "heat lacks INCR_GRID_PREVIOUS" "\`arg\` is NULL" "\`path\` is empty" \
        "\`spacing\` not negative" "MPI_Comm_c2f" "no field -2" "not inside the grid" 'at "^ 2": expected'; do
        assert_contains "$stderr" "$cause"
    done
}

@test "a step that cannot be submitted is an error, which spoils no save" {
    run -0 --separate-stderr grid-cases fail grid.sav
    assert_json "$output" '.cases == 1'
    assert_contains "$stderr" "saved: cannot submit step 2: no worker can run it"
    assert_policy incremental
}

@test "so is a step that a device refuses to launch" {
    opencl_only
    run -0 --separate-stderr grid-cases refuse grid.sav
    assert_json "$output" '.cases == 1'
    assert_contains "$stderr" "saved: a device refused step 1: "
    assert_policy incremental
}

@test "every rank hears of a step that one of them cannot submit" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 2 grid-cases fail grid.sav
    assert_json "$output" '.ranks == 2 and .cases == 1'
    [ "$(grep -c "cannot submit step" <<<"$stderr")" = 1 ]
    assert_policy incremental
}

@test "a run that three ranks saved goes on in one process with a device, and on two ranks" {
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 3 grid-cases save grid.sav
    assert_json "$output" '.ranks == 3 and .cases == 1'
    run -0 --separate-stderr on_ranks 2 grid-cases load grid.sav
    assert_json "$output" '.ranks == 2 and .cases == 1'
    hybrid
    run -0 --separate-stderr grid-cases load grid.sav
    assert_json "$output" '.ranks == 1 and .cases == 1'
    assert_policy incremental
}

@test "tiles of several megabytes come back from a save, cut in another way" {
    run -0 --separate-stderr grid-cases large grid.sav
    assert_json "$output" '.cases == 2'
    assert_policy incremental
}

@test "a disk that is full for one rank fails a save or a frame on all, and keeps the earlier file" {
    need_mpi
    cpu_only 1
    echo old >grid.sav
    cat >full.c <<'END'
#include <errno.h>
#include <sys/types.h>
#define FULL(name) ssize_t name() { errno = ENOSPC; return -1; }
FULL(pwrite) FULL(pwritev) FULL(pwrite64) FULL(pwritev64)
END
    cc -shared -fPIC full.c -o full.so
    run -0 --separate-stderr on_ranks 1 grid-cases save grid.sav : \
        -np 1 env LD_PRELOAD="$PWD/full.so ${LD_PRELOAD:-}" grid-cases save grid.sav
    [ "$(grep -c "error: No space left" <<<"$output")" = 2 ]
    [ "$(cat grid.sav*)" = old ]
    need_part HDF5
    echo old >run.000000.hdf
    run -0 --separate-stderr on_ranks 1 grid-cases frame run.hdf.series : \
        -np 1 env LD_PRELOAD="$PWD/full.so ${LD_PRELOAD:-}" grid-cases frame run.hdf.series
    assert_contains "$stderr" "cannot write a frame of run.hdf.series: No space left"
    [ "$(cat run.*)" = old ]
}

@test "ranks that see different files load none" {
    need_mpi
    cpu_only 1
    grid-cases save grid.sav
    run -0 --separate-stderr on_ranks 1 grid-cases load absent.sav : -np 1 grid-cases load grid.sav
    assert_contains "$stderr" "the ranks do not all see the same file"
    assert_contains "$output" '"cases": 0'
}

# altered NAME BYTE TEXT: a copy of grid.sav, with TEXT from that byte on.
altered() {
    cp grid.sav "$1"
    printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a file that is no whole save of this grid is refused with its cause" {
    local file arguments=()
    grid-cases save grid.sav
    head -c -1 grid.sav >torn
    gzip -k grid.sav
    : >empty
    mkfifo pipe
    altered later 8 '\3'
    altered swapped 8 '\0\0\0\0\0\0\0\1'
    altered wider 24 '\x0a'
    altered floats 48 '\4'
    altered stateless 56 '\0'
    altered renamed 64 c
    for file in absent torn grid.sav.gz empty pipe . later swapped wider floats stateless renamed; do
        arguments+=(load "$file")
    done
    run -0 --separate-stderr grid-cases "${arguments[@]}"
    assert_contains "$output" '"cases": 0'
    assert_contains "$output" "error: No such file"
    refute_contains "$stderr" absent
    for cause in "torn: it has 7319 bytes, but a whole save has 7320" "gz: it is not a saved grid" \
        "empty: it is too short" "pipe: it is not a regular" ".: it is not a regular" \
        "format version 3" "other byte order" "10 cells along x, but the grid has 9" \
        "cells have 4 bytes" "0 bytes of state" 'field 0 is "cave"'; do
        assert_contains "$stderr" "$cause"
    done
}

@test "a change to any part of a save is found, and leaves the grid as it was" {
    local byte arguments=()
    grid-cases save grid.sav
    # The step count, a name's padding, the first and last cells, the state, and the trailer's two.
    for byte in 16 100 2112 7295 7296 7304 7319; do
        altered "at-$byte" "$byte" "\\x0$((1 + ($(od -An -tu1 -j "$byte" -N1 grid.sav) == 1)))"
        arguments+=(load "at-$byte")
    done
    { head -c 2112 grid.sav && tail -c +2185 grid.sav | head -c 72 &&
        tail -c +2113 grid.sav | head -c 72 && tail -c +2257 grid.sav; } >rows-swapped
    altered downgraded 8 '\1'
    run -0 --separate-stderr grid-cases "${arguments[@]}" load rows-swapped load downgraded
    assert_contains "$output" '"cases": 0'
    [ "$(grep -c "it is damaged: its checksum is wrong" <<<"$stderr")" = 8 ]
    need_mpi
    cpu_only 1
    run -0 --separate-stderr on_ranks 3 grid-cases load at-2112 load at-7295 load grid.sav
    assert_contains "$output" '"cases": 1'
    [ "$(grep -c "it is damaged" <<<"$stderr")" = 2 ]
}

@test "a save of format version 1, which release 0.1.0 wrote, loads whole" {
    [ "$(od -An -tu8 -j8 -N8 "$INCR_SOURCE/tests/release/grid.sav")" -eq 1 ] ||
        skip "the file has the other byte order"
    run -0 --separate-stderr grid-cases load "$INCR_SOURCE/tests/release/grid.sav"
    assert_json "$output" '.cases == 1'
    assert_policy incremental
}

@test "a save follows links, takes the longest name, and refuses what it would destroy" {
    mkdir scratch
    ln -s scratch/link link
    ln -s "$(printf %0255d 0)" scratch/link
    mkfifo pipe
    run -0 --separate-stderr grid-cases save link save link load link \
        save pipe save absent/grid.sav
    assert_contains "$output" '"cases": 3'
    assert_contains "$stderr" "pipe: it is not a regular file"
    assert_contains "$stderr" "absent/grid.sav: No such file"
    [ -L link ]
    [ -f "scratch/$(printf %0255d 0)" ]
    [ -p pipe ]
    need_mpi
    cpu_only 1
    mkdir "$(printf %0250d 0)"
    run -0 --separate-stderr on_ranks 2 grid-cases save 12:30.sav load 12:30.sav \
        save "$(printf %0250d 0)/deep.sav" save absent/grid.sav
    assert_contains "$output" '"cases": 3'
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
