#!/usr/bin/env bats
# The policy on cores, in every way that StarPU can be used.
load scenarios

@test "contexts are made, resized and deleted in mid-run" {
    passes contexts
}

@test "a context's queued tasks pass to the worker that replaces its only one" {
    passes handover
}

@test "a worker that is busy in another context holds no task back" {
    passes busy-elsewhere
}

@test "tasks reach a nested context, and get its cores" {
    passes nested
    passes nested-beside-disk
}

@test "an idle core can take any task that has not started" {
    passes meeting
}

@test "a busy core's next inputs are fetched from a disk meanwhile" {
    cpu_only 1
    passes prefetch-from-disk
}

@test "StarPU is started and shut down repeatedly, and the report is of the last start" {
    passes restart
}

@test "StarPU is paused and resumed" {
    passes pause
}

@test "many threads submit at once" {
    passes threads
}

@test "pinned, regenerated and commuting tasks run, and are timed" {
    passes pinned regenerated commuting
    assert_report '.tasks == ([.codelets[].tasks] | add)'
}

@test "a reduction runs, and StarPU's own tasks stay out of the report" {
    passes reduction
    assert_report '.codelets | length == 2'
}

@test "parallel tasks run on one core, or on the cores that the program names" {
    passes parallel
}

@test "a task whose end is held back is counted, but not timed" {
    passes end-dep
    assert_report '[.codelets[].tasks] | add <= 30' # a kernel's own hold may be released in time
}

@test "a failed attempt is counted, but not timed" {
    need_starpu_series 1.4
    passes failed
    assert_report '.tasks == 200 and ([.codelets[].tasks] | add == 100)'
}

@test "a kernel finds the sched_data that the program set" {
    passes sched-data
}

@test "a model's size_base is not asked before the task's prologue" {
    passes prologue
}

@test "a model's size_base and footprint are not asked before the task is ready" {
    passes late-size
}

@test "write-only operands make room for themselves in a small main memory" {
    local cores
    for cores in 1 2; do
        cpu_only $cores
        STARPU_LIMIT_CPU_MEM=1 passes out-of-core
    done
}

@test "a fresh nameless codelet for each task is one codelet" {
    passes fresh-codelets
    assert_report '.codelets | length == 1'
}

@test "can_execute and workerids decide the worker" {
    passes can-execute workerids
}

@test "the fastest of several implementations gets the tasks" {
    passes implementations
    assert_report '[.codelets[0].devices[0].sizes[].implementation] | unique == [0, 1, 2]'
}

@test "ready tasks run in order of priority" {
    cpu_only 1
    passes priorities
}

@test "a steady stream of urgent work does not starve an old task" {
    cpu_only 1
    passes starvation
}

@test "memory stays flat over many mixed tasks" {
    [ -z "${INCR_TEST_PROGRAMS:-}" ] || skip "a sanitizer keeps freed memory"
    passes pinned-soak
    passes short-soak
}

@test "a buffer that the program supplies takes none of StarPU's memory" {
    STARPU_LIMIT_CPU_MEM=1 passes own-buffer
}

@test "each NUMA node's cores are a device" {
    export HWLOC_SYNTHETIC='numa:2(memory=1GB) core:1 pu:1' STARPU_USE_NUMA=1 STARPU_HOSTNAME=numa
    export STARPU_WORKERS_GETBIND=0
    passes tiles homeless reduction
    assert_report '[.devices[] | [.name, .workers]] == [["cpu0", 1], ["cpu1", 1]]'
}

@test "without a report, when brief tasks get no record, all of that still holds" {
    unset STARPU_INCREMENTAL_REPORT
    local name
    for name in contexts handover nested pause threads pinned regenerated commuting reduction \
        end-dep sched-data can-execute workerids implementations; do
        run_scenario "$name"
    done
}
