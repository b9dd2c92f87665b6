# Gathers the results of several test suites in $results, one `ok NAME`, `not ok NAME` or
# `ok NAME # SKIP REASON` a line.
# shellcheck disable=SC2154 # $build comes from steps.bash

results=$build/check.results

# record NAME COMMAND...: the whole command is one test.
record() {
    local verdict=ok
    "${@:2}" || verdict="not ok"
    echo "$verdict $1" | tee -a "$results"
}

# run_suite NAME: runs tests/NAME/check, which prints such lines, and exits with 77 to skip.
run_suite() {
    local log=$build/check-$1.log status=0
    "$root/tests/$1/check" | tee "$log" || status=$?
    grep -E '^(not )?ok ' "$log" >>"$results" || [ $status -ne 0 ] || status=1
    if [ $status -eq 77 ]; then
        echo "ok tests/$1/check # SKIP" | tee -a "$results"
    elif [ $status -ne 0 ] && ! grep -q '^not ok ' "$log"; then
        echo "not ok tests/$1/check: it broke off, or ran no test" | tee -a "$results"
    fi
}

# Prints what failed and what was skipped, then the totals. Fails unless all is well.
report_results() {
    local passed failed skipped
    echo
    grep -Ei '^not ok |# SKIP' "$results" || true
    passed=$(grep '^ok ' "$results" | grep -civ '# SKIP') || true
    skipped=$(grep '^ok ' "$results" | grep -ci '# SKIP') || true
    failed=$(grep -c '^not ok ' "$results") || true
    [ "$skipped" -eq 0 ] || echo "$skipped skipped"
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}
