#!/usr/bin/env bats
load helpers

@test "STARPU_SCHED_LIB loads the policy" {
    STARPU_SCHED=incremental STARPU_SCHED_LIB=$INCR_LIBRARY run -0 toy
    assert_contains "$output" "policy: incremental"
    assert_policy incremental
}

@test "a built-in policy still runs" {
    hybrid
    use_policy dmdas
    run -0 toy
    assert_policy dmdas
}
