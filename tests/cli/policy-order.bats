#!/usr/bin/env bats
# The policy keeps the order that a program asks for.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load scenarios

@test "an urgent request is overtaken by only a few tasks for each core" {
    local cores
    for cores in 1 2 4; do
        cpu_only $cores
        passes urgent-request oldest-request
    done
}

@test "an urgent task goes before a stream of tasks that have successors" {
    passes urgent-in-stream
}

@test "a device keeps to priorities too" {
    opencl_only
    passes urgent-request oldest-request urgent-in-stream
}

@test "a task that another rank waits for runs early, if it is submitted first or is urgent" {
    need_mpi
    [ -z "${INCR_TEST_PROGRAMS:-}" ] || skip "MPI is not built with a sanitizer"
    [ -z "${INCR_TEST_BLOCKING:-}" ] || skip "StarPU-MPI is not built for blocking drivers"
    cpu_only 1
    local way
    for way in first urgent; do
        run -0 --separate-stderr on_ranks 2 send-first $way
        assert_policy incremental
        ((output <= 3)) || fail "$way: $output of 40 other tasks ran before it"
    done
}

@test "temporaries are saved and freed as the program goes, so a small memory is enough" {
    local cores
    for cores in 1 2; do
        cpu_only $cores
        passes temporaries
        STARPU_LIMIT_CPU_MEM=4 passes temporaries
    done
}

# tiles_read: by the last scenario.
tiles_read() {
    sed -n 's/^tiles read: //p' <<<"$stderr"
}

@test "out of core, at most a quarter more is read from the disk than under dmdas" {
    cpu_only 1
    export STARPU_LIMIT_CPU_MEM=1
    local shape ours
    for shape in chains pipelines; do
        use_policy incremental
        passes "disk-$shape"
        ours=$(tiles_read)
        use_policy dmdas
        run -0 --separate-stderr timeout 120 scenario "disk-$shape"
        assert_policy dmdas
        ((ours > 0 && 4 * ours <= 5 * $(tiles_read))) || fail "$shape: $ours tiles against $(tiles_read)"
    done
}
