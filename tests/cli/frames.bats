#!/usr/bin/env bats
# Grids' time series, from examples/shallow and grid-cases, read with VTK and h5py.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

# Debian's modules are for its own Python, which may not be the first on PATH.
python=/usr/bin/python3

setup() {
    common_setup
    need_mpi
    need_part HDF5
    $python -c 'from importlib.util import find_spec; assert find_spec("h5py") and find_spec("vtkmodules")' ||
        skip "needs python3-h5py and python3-vtk9"
    use_policy incremental
    cpu_only 1
    PATH=$BATS_FILE_TMPDIR:$PATH
    (cd "$BATS_FILE_TMPDIR" && build_shallow CFLAGS=-Werror)
}

build_shallow() {
    [ -e Makefile ] || cp "$INCR_SOURCE"/examples/shallow/{Makefile,shallow.c,rusanov.cl} .
    PKG_CONFIG_PATH=$INCR_BUILD make -s "$@"
}

frames() {
    $python "$INCR_SOURCE/tests/programs/grid/frames.py" "$@"
}

@test "shallow water equals NumPy's on one rank, on three, and on a device" {
    mkdir one three device
    cd one
    run -0 --separate-stderr on_ranks 1 shallow 23 3
    local alone=$output
    [ "$(cut -d' ' -f6 <<<"$alone" | uniq -c | xargs)" = "4 106.805293," ]
    cd ../three
    run -0 --separate-stderr on_ranks 3 shallow 23 3
    [ "$output" = "$alone" ]
    cd ../device
    opencl_only
    run -0 --separate-stderr on_ranks 1 shallow 23 3
    [ "$output" = "$alone" ]
    assert_policy incremental
    [ "$(frames shallow ../{one,three,device}/tank.hdf.series | xargs)" = "4 4 4" ]
}

# In this copy of the program, the last rank dies in the middle of its part of the third file whose
# name has $DIE_IN.
@test "a kill spoils neither the series nor the save, and the run goes on from both" {
    cat >die.c <<'END'
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
static int files, is_last;
int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    is_last = strstr(name, getenv("DIE_IN")) && ++files == 3 && *getenv("OMPI_COMM_WORLD_RANK") == '2';
    return PMPI_File_open(comm, name, mode, info, file);
}
int MPI_File_write_at(MPI_File file, MPI_Offset at, const void *cells, int count, MPI_Datatype type,
                      MPI_Status *status)
{
    PMPI_File_write_at(file, at, cells, count, type, status);
    return is_last ? raise(SIGKILL) : MPI_SUCCESS;
}
END
    build_shallow CFLAGS=die.c
    DIE_IN=.hdf run ! on_ranks 3 ./shallow 23 6
    compgen -G 'tank.*.hdf.*.part'
    cp tank.hdf.series first.series
    DIE_IN=.sav run ! on_ranks 3 ./shallow 23 6
    compgen -G 'tank.sav.*.part'
    mkdir second
    cp tank.hdf.series tank.*.hdf second
    mkdir first
    cp tank.*.hdf first
    mv first.series first/tank.hdf.series
    run -0 --separate-stderr on_ranks 2 shallow 23 5
    assert_contains "${lines[0]}" "0.4 s"
    [ -z "$(compgen -G '*.part')" ]
    mkdir third
    cp tank.hdf.series tank.*.hdf third
    rm tank.sav
    on_ranks 1 shallow 23 1
    assert_policy incremental
    [ "$(frames shallow {first,second,third,.}/tank.hdf.series | xargs)" = "2 5 6 2" ]
}

@test "a solid grid of floats keeps its axes and its awkward names, alone and on three ranks" {
    mkdir one three
    run -0 --separate-stderr grid-cases frame 'one/a "run": 100%.vtkhdf.series' frame flat.vtkhdf.series
    assert_json "$output" '.cases == 2'
    run -0 --separate-stderr on_ranks 3 grid-cases frame three/run:1.hdf.series
    assert_json "$output" '.cases == 1'
    frames solid one/*.series flat.vtkhdf.series three/run:1.hdf.series
}

@test "a frame that cannot be written is an error with its cause, and leaves nothing" {
    run -0 --separate-stderr on_ranks 2 grid-cases frame run.h5 frame absent/run.vtkhdf.series
    assert_json "$output" '.cases == 0'
    assert_contains "$stderr" "run.h5: its name must end in .vtkhdf.series"
    assert_contains "$stderr" "absent/run.vtkhdf.series: No such file"
    run -0 --separate-stderr bash -c 'ulimit -f 2; trap "" XFSZ; grid-cases frame run.vtkhdf.series'
    assert_contains "$stderr" "run.vtkhdf.series: File too large"
    [ -z "$(ls)" ]
}

# In this copy of the program, one rank's disk fills in the second frame: $FULL is the rank, the
# call that fails, and how often it succeeds first.
@test "a full disk is an error on every rank, whenever it fills, and spoils no earlier frame" {
    cat >full.c <<'END'
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static int is_second, calls;
static int fails(const char *call)
{
    int rank, successes;
    char name[20];
    return is_second && sscanf(getenv("FULL"), "%d %19s %d", &rank, name, &successes) == 3 &&
           rank == atoi(getenv("OMPI_COMM_WORLD_RANK")) && strcmp(name, call) == 0 &&
           calls++ >= successes && (errno = EDQUOT);
}
int MPI_File_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file)
{
    is_second = strstr(name, ".hdf") && !strstr(name, ".000000.");
    return PMPI_File_open(comm, name, mode, info, file);
}
int MPI_File_write_at(MPI_File file, MPI_Offset at, const void *cells, int count, MPI_Datatype type,
                      MPI_Status *status)
{
    return fails("write") ? MPI_ERR_IO : PMPI_File_write_at(file, at, cells, count, type, status);
}
int MPI_File_close(MPI_File *file)
{
    const int status = PMPI_File_close(file);
    return fails("close") ? MPI_ERR_IO : status;
}
int fsync(int file)
{
    return fails("fsync") ? -1 : ((int (*)(int))dlsym(RTLD_NEXT, "fsync"))(file);
}
END
    build_shallow CFLAGS='-D_GNU_SOURCE full.c'
    local full
    for full in "0 write 0" "1 write 1" "0 close 0" "0 fsync 1"; do
        mkdir "$full"
        # shellcheck disable=SC2016 # for the ranks' shells
        FULL=$full run -0 --separate-stderr on_ranks 2 -wdir "$full" sh -c '../shallow 23 2; echo "exit $?"'
        [ "$(grep -cx 'exit 1' <<<"$output")" = 2 ]
        assert_contains "$stderr" "cannot write a frame of tank.hdf.series: Disk quota exceeded"
        [ "$(cd "$full" && echo tank.*hdf*)" = "tank.000000.hdf tank.hdf.series" ]
    done
    [ "$(frames shallow ./*/tank.hdf.series | xargs)" = "1 1 1 1" ]
}
