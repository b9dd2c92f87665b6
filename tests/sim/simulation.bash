# Sourced by the scripts of this folder: builds the policy against the simulating StarPU, and runs
# one case on it. Simulated time is exact, so every figure repeats.
#
# INCR_SIMULATOR names that StarPU's prefix, with its build tree beside it in PREFIX-build.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$(cd "$here/../.." && pwd)
simulator=${INCR_SIMULATOR:-$root/.deps/starpu-sim}
sim_build=$root/build-sim
export simulator sim_build

build_for_simulator() {
    export PKG_CONFIG_PATH=$simulator/lib/pkgconfig
    [ -x "$root/configure" ] || "$root/autogen.sh" || return
    [ -f Makefile ] || "$root/configure" --disable-apps || return
    make -j "$(nproc)" libstarpu-incremental.la peers.la || return
    [ -d sampling ] || cp -r "$simulator/share/starpu/perfmodels/sampling" . || return
    [ ! workload -nt "$here/workload.c" ] || return 0
    rm -rf peers
    # shellcheck disable=SC2046
    cc -O2 -o workload "$here/workload.c" $(pkg-config --cflags --libs starpu-1.4) -lm
}

# Exits with 77 if there is no simulating StarPU.
prepare_simulator() {
    if [ ! -f "$simulator/lib/libstarpu-1.4.so" ]; then
        echo "there is no simulating StarPU: run scripts/setup --simgrid" >&2
        exit 77
    fi
    mkdir -p "$sim_build"
    if ! (cd "$sim_build" && build_for_simulator) >"$sim_build/make.log" 2>&1; then
        echo "building for the simulator failed: see $sim_build/make.log" >&2
        exit 1
    fi
    # In simulation, the performance models know every answer.
    if nm -D --undefined-only "$sim_build/.libs/libstarpu-incremental.so" |
        grep -E 'starpu_(task_(worker_|bundle_)?expected_(length|energy)|perfmodel_(load|history)|sched_(get_predefined|component_))'; then
        echo "the policy uses StarPU's performance models or policies" >&2
        exit 1
    fi
    mkdir -p "$sim_build/peers"
}

# simulate POLICY MACHINE [VARIABLE=VALUE...] PROGRAM [ARGUMENT...]
# Prints the program's output, and fails unless that policy ran. A peer's output is kept.
simulate() {
    local policy=$1 machine=$2 plugin=peers kept witness output
    kept=$sim_build/peers/$(echo "$*" | sha256sum | cut -c1-16)
    shift 2
    if [ "$policy" = incremental ]; then
        plugin=libstarpu-incremental
    elif [ -s "$kept" ]; then
        cat "$kept"
        return
    fi
    witness=$(mktemp)
    output=$(env STARPU_SCHED="$policy" STARPU_HOSTNAME="$machine" STARPU_SILENT=1 \
        STARPU_SCHED_LIB="$sim_build/.libs/$plugin.so" INCR_PRIVATE_WITNESS="$witness" \
        STARPU_PERF_MODEL_DIR="$sim_build/sampling" STARPU_WORKERS_NOBIND=1 MALLOC_PERTURB_=0 \
        LD_LIBRARY_PATH="$simulator/lib" timeout 300 env "$@" 2>/dev/null) &&
        grep -q "^started ${policy%-prio}" "$witness" || output=
    rm -f "$witness"
    [ -n "$output" ] || return 1
    [ "$policy" = incremental ] || echo "$output" >"$kept"
    echo "$output"
}

# scenario COLUMN NAME MACHINE OPTION...: prints "NAME COLUMN MILLISECONDS BOUND".
scenario() {
    local column=$1 name=$2 machine=$3 policy=$1 variables=() output
    shift 3
    [ "$column" != cpu-only ] || policy=eager variables=(STARPU_NCUDA=0)
    output=$(simulate "$policy" "$machine" "${variables[@]}" "$sim_build/workload" "$@") ||
        output="- failed"
    echo "$name $column ${output#* }"
}

# cholesky POLICY MACHINE BLOCKS plain|no-prio|window: prints "MACHINE-BLOCKS-WAY POLICY GFLOPS".
cholesky() {
    local policy=$1 machine=$2 blocks=$3 way=$4 variables=() options=() output
    case $way in
    no-prio) options=(-no-prio) ;;
    window) variables=(STARPU_LIMIT_MAX_SUBMITTED_TASKS=300 STARPU_LIMIT_MIN_SUBMITTED_TASKS=250) ;;
    esac
    output=$(simulate "$policy" "$machine" "${variables[@]}" \
        "$simulator-build/examples/cholesky/.libs/cholesky_implicit" \
        -size $((960 * blocks)) -nblocks "$blocks" "${options[@]}") || output=failed
    echo "$machine-$blocks-$way $policy ${output##*[[:space:]]}"
}

without_comments() {
    grep -hvE '^\s*(#|$)' "$@"
}

# Runs the calls of `scenario` and `cholesky` on standard input, on all cores.
run_cases() {
    export -f simulate scenario cholesky
    xargs -P "$(nproc)" -L 1 bash -c '"$@"' _
}
