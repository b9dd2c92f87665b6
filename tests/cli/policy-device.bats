#!/usr/bin/env bats
# The policy on a core and an OpenCL device.
load scenarios

@test "a device-only codelet with no model finishes" {
    hybrid
    passes device-only
    assert_report '.codelets[] | select(.name == "device only") | [.devices[] | select(.tasks > 0).kind] == ["opencl"]'
}

@test "a long chain on the device finishes, and so does data with no home node" {
    hybrid
    passes chain homeless
}

@test "data is rewritten, invalidated, unregistered or partitioned right behind a device's write" {
    hybrid
    local behind
    for behind in rewrite invalidate unregister partition; do
        passes "$behind-behind"
    done
}

@test "no result is still on its way home after an asynchronous unregistration, or at shutdown" {
    hybrid
    passes unregister-after-wait
    passes shutdown-behind
}

@test "neither a pause nor a wait depends on a device that holds results" {
    hybrid
    passes pause-behind wait-beside
}

@test "a full device leaves partitioned data and its neighbours intact" {
    hybrid
    STARPU_LIMIT_OPENCL_MEM=2 passes partition-and-evict
}

@test "shutdown does not wait for a driver that the program has stopped" {
    hybrid
    passes own-driver
}

@test "unusual tasks are shared with a device" {
    hybrid
    passes pinned regenerated reduction commuting end-dep can-execute workerids pause
}

@test "setting each worker up leaves no task in the report, and no worker marked busy" {
    hybrid
    passes each-worker
}

@test "results stay right while the device is 100 times slower" {
    hybrid
    passes slow-spell
}

@test "results stay right when the data does not fit on the device" {
    hybrid
    STARPU_LIMIT_OPENCL_MEM=2 passes device-only tiles
    STARPU_LIMIT_OPENCL_MEM=2 STARPU_MINIMUM_CLEAN_BUFFERS=0 passes device-only tiles
}

@test "a task that does not fit on the device runs on a core" {
    hybrid
    STARPU_LIMIT_OPENCL_MEM=2 passes oversize
}

@test "a task that fits on none of its workers stops the program, with the cause" {
    hybrid
    ulimit -c 0
    local where
    for where in everywhere in-context; do
        STARPU_LIMIT_OPENCL_MEM=2 run ! timeout 120 scenario oversize-$where
        [ "$status" -ne 124 ] || fail "$where: it waits for ever"
        assert_contains "$output" "does not fit"
        assert_policy incremental
    done
}

@test "a kernel that is second in the device's pipeline finds its own sched_data" {
    [ -z "${INCR_TEST_BLOCKING:-}" ] || skip "blocking drivers have no pipeline"
    hybrid
    passes pipelined-sched-data
}

@test "an asynchronous kernel defers its end, which then comes from any thread" {
    hybrid
    STARPU_LIMIT_OPENCL_MEM=4 passes late-end
}

@test "a model's size_base and footprint wait for the task beside a device too" {
    hybrid
    passes late-size
}

@test "a disk is added in mid-run" {
    hybrid
    passes late-disk
}

@test "the device works with no core beside it" {
    opencl_only
    passes tiles each-worker
}

@test "without a report, brief tasks are shared with a device too" {
    hybrid
    unset STARPU_INCREMENTAL_REPORT
    run_scenario tiles threads pinned regenerated reduction commuting end-dep can-execute workerids
}
