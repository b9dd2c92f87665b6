# Shared by the command tests. A file starts with `load helpers`, and then each test
#   - runs in its own empty folder, with two CPU workers and no device;
#   - finds the built programs (incr, incr-kmeans, toy, ...) on PATH;
#   - may use $INCR_SOURCE, $INCR_BUILD and $INCR_LIBRARY (the policy's shared library).
# A file that defines its own setup() calls common_setup first.
# To run one file by hand: INCR_BUILD=$PWD/build bats tests/cli/NAME.bats

bats_require_minimum_version 1.5.0
# shellcheck source=tests/environment.bash
. "$(dirname "${BASH_SOURCE[0]}")/../environment.bash"
export INCR_LIBRARY=$INCR_BUILD/.libs/libstarpu-incremental.so
# shellcheck disable=SC2034 # bats reads it
BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-900}

setup() {
    common_setup
}

common_setup() {
    local folder
    for folder in "$INCR_BUILD" "$INCR_BUILD"/apps/*/ "$INCR_BUILD/tests/programs"; do
        PATH=${folder%/}:$PATH
    done
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
    # The library notes here which policy was given tasks: see scheduler/starpu/witness.h.
    export INCR_PRIVATE_WITNESS=$BATS_TEST_TMPDIR/witness
    : >"$INCR_PRIVATE_WITNESS"
    cpu_only
}

# cpu_only [WORKERS]
# shellcheck disable=SC2120
cpu_only() {
    use_cpus "$@"
    calibrate_once >/dev/null
}

# hybrid [CPU_WORKERS]: one CPU worker and one OpenCL device. Skips the test without a device.
hybrid() {
    use_device "${1:-1}"
    [ "$(calibrate_once)" = 1 ] || skip "no OpenCL device"
}

opencl_only() {
    hybrid 0
}

# cuda_device [CPU_WORKERS]: one CUDA device, a mock unless the machine has a GPU. Skips the test if
# StarPU has no CUDA.
# shellcheck disable=SC2120
cuda_device() {
    grep -q 'CUDA yes' "$INCR_BUILD/config.summary" || skip "this StarPU has no CUDA"
    use_cpus "${1:-1}"
    export STARPU_HOSTNAME=cuda STARPU_NCUDA=1
    [ -e /dev/nvidiactl ] || export LD_PRELOAD=$INCR_BUILD/tests/programs/.libs/mock-cuda.so
    calibrate_once >/dev/null
}

# need_program NAME: skips the test when configure left the program out, or it is not installed.
need_program() {
    command -v "$1" >/dev/null || skip "$1 is not available"
}

# need_part NAME: skips the test unless config.h defines INCR_HAVE_NAME.
need_part() {
    grep -q "^#define INCR_HAVE_$1 " "$INCR_BUILD/config.h" || skip "built without $1"
}

# need_python: makes python3 the interpreter that the package was built with.
need_python() {
    [ -d "$INCR_BUILD/site-packages" ] || skip "the Python package is not built"
    mkdir -p "$BATS_TEST_TMPDIR/bin"
    printf '#!/bin/sh\nexec %s "$@"\n' "$(build_variable PYTHON)" >"$BATS_TEST_TMPDIR/bin/python3"
    chmod +x "$BATS_TEST_TMPDIR/bin/python3"
    export PATH=$BATS_TEST_TMPDIR/bin:$PATH PYTHONDONTWRITEBYTECODE=1
}

# need_slow REASON: skips the test unless INCR_TEST_SLOW is set.
need_slow() {
    [ -n "${INCR_TEST_SLOW:-}" ] || skip "$1: scripts/check --full runs this"
}

# need_data NAME: skips the test unless "$INCR_TEST_DATA/NAME" exists.
need_data() {
    [ -f "${INCR_TEST_DATA:-}/$1" ] || skip "$1 is not in INCR_TEST_DATA"
}

# build_variable NAME: a value that configure chose.
build_variable() {
    sed -n "s/^$1 = //p" "$INCR_BUILD/Makefile"
}

starpu_series() {
    build_variable STARPU_SERIES
}

# need_starpu_series SERIES: that one or a later one.
need_starpu_series() {
    [[ ! $(starpu_series) < $1 ]] || skip "needs a build for StarPU $1 or later"
}

# starpu_flags OPTION...: asks pkg-config about the StarPU of this build.
starpu_flags() {
    PKG_CONFIG_PATH=$(build_variable STARPU_LIBDIR)/pkgconfig:${PKG_CONFIG_PATH:-} \
        pkg-config "$@" "starpu-$(starpu_series)"
}

# wait_for COMMAND...: until the command succeeds, for a minute at most.
wait_for() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true after a minute: $*" || return
        sleep 0.02
    done
}

# has_ended PID: a zombie counts, since nothing may reap orphans in a container.
has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# use_policy NAME: later programs run under that policy, ours or StarPU's, where assert_policy
# can see it. Ours is also seen when a program links it, or runs under `incr run`.
use_policy() {
    export STARPU_SCHED=$1 STARPU_SCHED_LIB=$INCR_BUILD/.libs/peers.so
    [ "$1" != incremental ] || STARPU_SCHED_LIB=$INCR_LIBRARY
    [ "$(starpu_series)" != 1.3 ] || export LD_PRELOAD=$INCR_LIBRARY
}

# assert_policy NAME: since the last call, that policy was given tasks and no other was.
assert_policy() {
    local ran
    ran=$(awk '$1 == "ran" { print $2 }' "$INCR_PRIVATE_WITNESS" | sort -u)
    : >"$INCR_PRIVATE_WITNESS"
    [ "$ran" = "$1" ] || fail "expected the policy '$1' to run, but saw '$ran'"
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] || fail "expected to find: $2" "in: $1"
}

# refute_contains TEXT PART
refute_contains() {
    [[ $1 != *"$2"* ]] || fail "did not expect to find: $2" "in: $1"
}

# assert_json JSON FILTER: the jq filter gives true.
assert_json() {
    jq -e "$2" <<<"$1" >/dev/null || fail "expected: $2" "of: $1"
}

need_mpi() {
    need_part MPI
    mpirun --version 2>/dev/null | grep -q 'Open MPI' || skip "needs Open MPI's mpirun"
}

# on_ranks COUNT COMMAND...: on this machine alone, through shared memory. Ranks that share cores
# spin, so keep the work tiny.
on_ranks() {
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo \
        timeout 120 mpirun --allow-run-as-root --oversubscribe --bind-to none -np "$@" </dev/null
}
