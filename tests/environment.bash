# The environment of every test, unit or command: nothing of the user's, and shared caches.

INCR_SOURCE=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export INCR_SOURCE INCR_BUILD=${INCR_BUILD:-$INCR_SOURCE/build}
export INCR_TEST_CACHE=$INCR_BUILD/tests/cache

unset "${!STARPU_@}" LD_PRELOAD
export STARPU_HOME=$INCR_TEST_CACHE XDG_CACHE_HOME=$INCR_TEST_CACHE
export POCL_CACHE_DIR=$INCR_TEST_CACHE/pocl
# Asked for a program's binary, PoCL compiles every kernel. This makes it run that code, and not
# compile the kernel again for each size of work-group.
export POCL_WORK_GROUP_SPECIALIZATION=0
# Tests run side by side, so none may claim a core.
export STARPU_WORKERS_NOBIND=1
mkdir -p "$INCR_TEST_CACHE"

# StarPU measures the bus again whenever the devices differ from those it recorded for the host,
# and a program that reads those files meanwhile aborts. So each set of devices goes by its own host
# name, and a test that mixes them up needs a STARPU_HOME and an XDG_CACHE_HOME of its own.

# Measures the bus once for the current devices, and prints how many OpenCL workers there are.
calibrate_once() {
    local record=$INCR_TEST_CACHE/$STARPU_HOSTNAME.workers
    (
        flock 9
        [ -s "$record" ] || STARPU_NCPU=1 STARPU_HOME=$INCR_TEST_CACHE XDG_CACHE_HOME=$INCR_TEST_CACHE \
            "$INCR_BUILD/tests/programs/toy" >"$record" 2>/dev/null
    ) 9>"$record.lock"
    sed -n 's/^opencl workers: //p' "$record"
}

# use_cpus [WORKERS]
use_cpus() {
    export STARPU_HOSTNAME=cpus STARPU_NCPU=${1:-2} STARPU_NOPENCL=0 STARPU_NCUDA=0
    unset STARPU_OPENCL_ON_CPUS
}

# use_device CPU_WORKERS: one OpenCL device, which may be PoCL.
use_device() {
    export STARPU_HOSTNAME=device STARPU_NCPU=$1 STARPU_NOPENCL=1 STARPU_NCUDA=0
    export STARPU_OPENCL_ON_CPUS=1
}

# For random-program, whose seeds choose their own workers, among them up to two devices.
use_seeds() {
    use_device 1
    export STARPU_HOSTNAME=seeds POCL_DEVICES="pthread pthread" STARPU_SILENT=1
    # Most of a seed's time would go into hwloc's search for devices, timing a disk, and spinning.
    export HWLOC_PLUGINS_PATH=$INCR_TEST_CACHE/none HWLOC_COMPONENTS=-linuxio
    export STARPU_CALIBRATE_MINIMUM=1 STARPU_BACKOFF_MAX=2
}
