#!/usr/bin/env bats
# What users stored still opens, and what reads our JSON keeps working. tests/release/ has files
# that release 0.1.0 wrote.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load helpers

kept=$BATS_TEST_DIRNAME/../release

setup() {
    common_setup
    use_policy incremental
}

# assert_fields_of OLD_FILE NEW_JSON: each field of the old is in the new, with the same type unless
# one of the two is null.
assert_fields_of() {
    local lost
    lost=$(jq -c --slurpfile old "$1" '
        def fields: [paths as $path | {path: $path | map(strings) | join("."),
            type: (getpath($path) | type)}] | unique;
        fields as $new | $old[0] | fields
        | map(. as $field | select($new | any(
            .path == $field.path and (.type == $field.type or any(.type, $field.type; . == "null")))
            | not))' <<<"$2")
    [ "$lost" = "[]" ] || fail "fields of ${1##*/} are gone: $lost"
}

@test "a report that the release wrote opens, with the same figures" {
    run -0 --separate-stderr incr report --json "$kept/report.json" -o page.html
    assert_fields_of "$kept/analysis.json" "$output"
    assert_json "$output" '.tasks == 24 and .elapsed_us == 16745.175'
    assert_json "$output" '[.codelets[] | [.name, .devices[].tasks]] | sort ==
        [["first", 10, 2], ["second", 8, 4]]'
    grep -q second page.html
    run -0 --separate-stderr incr predict "$kept/report.json" --scale 2 --json
    assert_json "$output" 'length > 0'
}

@test "a new report has every field of the release's" {
    hybrid
    incr run --report new.json -- paced --tasks=12 --cpu=2000 --opencl=500 first second
    assert_policy incremental
    assert_fields_of "$kept/report.json" "$(cat new.json)"
    assert_json "$(cat new.json)" '.format_version == 1'
}

@test "incr compare's JSON has every field of the release's" {
    unset STARPU_SCHED STARPU_SCHED_LIB LD_PRELOAD
    run -0 --separate-stderr incr compare --json --columns eager,incremental --repeats 1 \
        --no-warm-up --cutoff 0 -- toy
    assert_fields_of "$kept/compare.json" "$output"
    assert_json "$output" '.format_version == 1 and all(.columns[]; .status == "ok")'
}
