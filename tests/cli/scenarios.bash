# For the tests that run tests/programs/scenarios under the policy.
# shellcheck disable=SC2154 # bats sets $output and $stderr

# shellcheck source=tests/cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/helpers.bash"

setup() {
    common_setup
    # The long suites run these tests again, on other builds.
    INCR_LIBRARY=${INCR_TEST_LIBRARY:-$INCR_LIBRARY}
    PATH=${INCR_TEST_PROGRAMS:+$INCR_TEST_PROGRAMS:}$PATH
    # hwloc's plugins are slow to load, and leak.
    export HWLOC_PLUGINS_PATH=$PWD/none
    use_policy incremental
    export STARPU_INCREMENTAL_REPORT=report.json
}

# run_scenario NAME...: the program's own checks pass, under our policy. A hang fails the test.
run_scenario() {
    run -0 --separate-stderr timeout 120 scenario "$@"
    assert_policy incremental
}

# passes NAME...: the same without a word from the policy, and the report counts every task once.
passes() {
    run_scenario "$@"
    refute_contains "$stderr" starpu-incremental:
    assert_report ".tasks == ${output#tasks: }"
}

assert_report() {
    assert_json "$(<report.json)" "$1"
}

# assert_told PART: the policy printed one message, and it holds that text.
assert_told() {
    [ "$(grep -c '^starpu-incremental:' <<<"$stderr")" -eq 1 ] || fail "not one message: $stderr"
    assert_contains "$stderr" "$1"
}
