#!/usr/bin/env bats
# The summary, the report and their variables, and what happens when disk or memory runs out.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets $stderr, and each test has its own shell
load scenarios

@test "without its variables the policy prints nothing and writes no file" {
    unset STARPU_INCREMENTAL_REPORT
    cp -r "$INCR_TEST_CACHE/.starpu" home 2>/dev/null || mkdir home
    rm -rf home/sampling/codelets
    STARPU_PERF_MODEL_DIR=home/sampling run -0 --separate-stderr toy
    assert_policy incremental
    refute_contains "$stderr" incremental
    [ "$(ls)" = home ]
    [ -z "$(find home -path '*codelets*' -type f)" ]
}

@test "the summary has a row for each codelet" {
    STARPU_INCREMENTAL_SUMMARY=1 run_scenario tiles regenerated
    grep -E '^ *increment +cpu +196 ' <<<"$stderr"
    grep -E '^ *nothing +cpu +100 ' <<<"$stderr"
}

@test "a program that starts StarPU again keeps the report of each start" {
    passes tiles restart
    assert_json "$(<report.json.1)" '.tasks == 96'
    assert_json "$(<report.json.2)" '.tasks == 0'
}

@test "the report has the fixed fields, and the time that the tasks took" {
    run -0 paced --tasks=10 --cpu=3000 'say "hi"'
    assert_policy incremental
    assert_report '.format_version == 1 and .policy == "incremental" and .tasks == 10'
    assert_report '.rank == null and [.codelets[].name] == ["say \"hi\""]'
    assert_report '.codelets[0].devices[0] | .kind == "cpu" and .tasks == 10 and .mean_us >= 3000'
    assert_report '.codelets[0].devices[0].mean_us * 10 <= .elapsed_us * 2'
}

@test "a run with no task has an empty report" {
    run -0 scenario
    assert_report '.tasks == 0 and .codelets == []'
}

@test "%r, %h, %p and %% in the report's name are filled in" {
    STARPU_INCREMENTAL_REPORT='%r-%h-%p-%%.json' OMPI_COMM_WORLD_RANK=3 scenario tiles &
    wait $!
    assert_policy incremental
    assert_json "$(<"3-$HOSTNAME-$!-%.json")" '.rank == 3'
}

@test "under an MPI launcher the rank is added to the report's name" {
    PMI_RANK=2 run_scenario tiles
    [ "$(ls)" = report.2.json ]
}

@test "a malformed or unknown variable is named, and ignored" {
    local assignment
    unset STARPU_INCREMENTAL_REPORT
    for assignment in SUMMARY=yes REPORT=a%x REPORT=a% SUMARY=1 "REPORT=$(printf %05000d 0)"; do
        run -0 --separate-stderr env "STARPU_INCREMENTAL_$assignment" toy
        assert_policy incremental
        assert_told "ignoring STARPU_INCREMENTAL_$assignment: "
    done
    [ -z "$(ls)" ]
}

@test "a report that cannot be written is told, and the program carries on" {
    STARPU_INCREMENTAL_REPORT=missing/report.json run_scenario tiles
    assert_told "missing/report.json: No such file or directory"
    STARPU_INCREMENTAL_REPORT=. run_scenario tiles
    assert_told "Is a directory"
    STARPU_INCREMENTAL_REPORT=/dev/full run_scenario tiles
    assert_told "No space left on device"
}

@test "a file size limit kills nothing, and leaves the earlier report whole" {
    echo earlier >report.json
    run -0 --separate-stderr prlimit --fsize=512 scenario tiles
    assert_policy incremental
    assert_told "report.json: File too large"
    [ "$(ls)" = report.json ]
    [ "$(<report.json)" = earlier ]
}

@test "the report is valid JSON under a decimal-comma locale" {
    printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep ""' 'grouping -1' 'END LC_NUMERIC' >source
    localedef --force -i source ./comma 2>/dev/null || true # it warns of the other categories
    export LOCPATH=$PWD LC_NUMERIC=comma LC_ALL='' LANG=C
    [ "$(locale decimal_point)" = , ] || skip "localedef cannot make a locale"
    passes tiles
    assert_report '[.. | numbers | select(. != floor)] | length > 0'
}

# run_short_of_memory FIRST LAST
run_short_of_memory() {
    rm -f report.json
    LD_PRELOAD="$PWD/scarce.so ${LD_PRELOAD:-}" SCARCE_FIRST=$1 SCARCE_LAST=$2 \
        run_scenario can-execute
    assert_contains "$output" "an allocation failed"
    [ ! -e report.json ] || assert_report '.policy == "incremental"'
}

@test "results stay right when the policy's allocations fail" {
    cc -D_GNU_SOURCE -shared -fPIC -o scarce.so "$INCR_SOURCE/tests/programs/scarce_memory.c" -ldl
    local first
    for first in {1..24}; do
        run_short_of_memory "$first" "$first"
        run_short_of_memory "$first" 1000000
        assert_contains "${stderr,,}" memory
        [ "$(grep -c 'out of memory: some tasks' <<<"$stderr")" -le 1 ]
        [ ! -e report.json ]
    done
    SCARCE_JSON_ONLY=1 run_short_of_memory 20 20
    assert_told "report.json: Cannot allocate memory"
}
