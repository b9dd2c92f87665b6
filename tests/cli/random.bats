#!/usr/bin/env bats
# Random StarPU programs, checked against a serial run. scripts/check --full runs many more.
load helpers

setup() {
    common_setup
    need_program random-program
    hybrid
    use_seeds
    seeds=$INCR_SOURCE/tests/conformance/seeds
}

# sabotage C_SOURCE: as sabotage.so, which stands in for a function of StarPU's.
sabotage() {
    cc -shared -fPIC -o sabotage.so -x c - <<<"$1"
}

# fails_under PATTERN [COMMAND]: a stand-in for random-program, whose seed 2 fails under those
# policies, after that command.
fails_under() {
    export INCR_TEST_PROGRAMS=$PWD
    cat >random-program <<END
#!/bin/bash
for seed in \$(seq "\$1" "\$2"); do
    echo "seed \$seed"
    printf '%s incremental\n' started ran >>"\${INCR_PRIVATE_WITNESS:-/dev/null}"
    [[ \$seed != 2 || ! \$STARPU_SCHED =~ $1 ]] || { ${2:-:}; exit 1; }
done
END
    chmod +x random-program
}

@test "random programs give the results of a serial run" {
    run -0 "$seeds" 1 40
    [ "${lines[-1]}" = "ok random: seeds 1 to 40" ]
}

@test "those seeds have every kind of step, and of machine" {
    local word
    random-program --print 1 40 | tr ' ' '\n' | sort -u >words
    for word in R W RW COMMUTE REDUX SCRATCH after_tag after_task from_callback explicit_only \
        tag_wait priority={-5,5} operands={1,10} \
        acquire acquire_cb prefetch wont_use invalidate invalidate_submit reregister \
        partition unpartition partition_plan partition_submit unpartition_submit partition_clean \
        pause synchronous asynchronous pinned blocking wait_beside_kernel abrupt_shutdown \
        sched_data size_base footprint oversize kernel_defers ended_by_{itself,task,thread} \
        cores=0 devices={0,1,2} small_devices small_host disk on_disk disk_home no_home; do
        grep -qx "$word" words || fail "no program has: $word"
    done
}

@test "a result that does not come home is noticed" {
    sabotage 'void starpu_data_unregister_no_coherency(void *);
        void starpu_data_unregister(void *data) { starpu_data_unregister_no_coherency(data); }'
    use_policy incremental
    LD_PRELOAD=${LD_PRELOAD:-}:$PWD/sabotage.so run -1 random-program 1 40
    assert_contains "$output" "ends with wrong values"
    assert_policy incremental
}

@test "a hang names its seed and its step" {
    sabotage 'int pause(void); void starpu_resume(void) { for (;;) pause(); }'
    local seed
    seed=$(random-program --print 1 40 | awk '$1 == "seed" { n = $2 } $3 == "resume" && !found++ { print n }')
    use_policy incremental
    random-program "$seed" "$seed" # fills the caches, so that the short limit is for the hang alone
    INCR_TEST_TIME_LIMIT=5 LD_PRELOAD=${LD_PRELOAD:-}:$PWD/sabotage.so run -1 random-program "$seed" "$seed"
    assert_contains "$output" "seed $seed: it hangs"
    assert_policy incremental
}

@test "a failing seed counts only if StarPU's own policies pass it" {
    fails_under incremental
    run -1 "$seeds" 1 3
    assert_contains "$output" "not ok random: seed 2 fails in this way under this policy alone"
    assert_contains "$output" "2 passed, 0 excused, 1 failed"
    fails_under 'incremental|lws'
    run -0 "$seeds" 1 3
    assert_contains "$output" "seed 2: excused, since it fails under lws too"
}

@test "a peer's failure is no excuse for another kind of failure" {
    # shellcheck disable=SC2016 # the stand-in expands these
    fails_under 'incremental|lws' 'echo "$STARPU_SCHED went wrong" >&2'
    run -1 "$seeds" 1 3
    assert_contains "$output" "2 passed, 0 excused, 1 failed"
    # shellcheck disable=SC2016
    fails_under 'incremental|lws' '[ $STARPU_SCHED = lws ] || exit 134'
    run -1 "$seeds" 1 3
    assert_contains "$output" "2 passed, 0 excused, 1 failed"
}

@test "seeds that ran under another policy do not pass" {
    INCR_TEST_LIBRARY=$INCR_BUILD/.libs/peers.so run -1 "$seeds" 1 1
    assert_contains "$output" "the policy did not run every seed"
}
