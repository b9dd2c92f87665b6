#!/usr/bin/env bats
# What was built against the first release keeps working. Its programs and headers come from the
# repository's history, so those tests are skipped in a tarball or a shallow clone. tests/release/
# has the symbols that it exported, and JSON that it wrote.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load helpers

release=974b196
kept=$BATS_TEST_DIRNAME/../release

setup() {
    common_setup
    use_policy incremental
}

need_kit() {
    [ -e "$INCR_BUILD/.libs/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
}

# Unpacks the release into old/, with empty libraries that have its sonames and symbols. A program
# that is linked to those asks the loader for just what one built at the time does.
unpack_first_release() {
    local part
    need_kit
    pkg-config --exists cmocka || skip "needs cmocka"
    git -C "$INCR_SOURCE" cat-file -e "$release:./codelets" 2>/dev/null ||
        skip "needs a git clone that has commit $release"
    mkdir old
    git -C "$INCR_SOURCE" archive $release apps/common codelets/include tests/{programs,unit} |
        tar -xC old
    # The words of a message may change, and so may what is refused.
    sed -i '/cmocka_unit_test(\(names\|refuses\)_/d' old/tests/unit/{kit,loop}.c
    # No program of the release's tests calls this one.
    sed -i 's/^    compare(grid, &reference);/incr_grid_wait(grid); &/' old/tests/programs/grid_cases.c
    for part in kit grid; do
        sed 's/.*/void &(void) {}/' "$kept/$part.symbols" |
            cc -shared -fPIC -x c - -o "old/$part.so" -Wl,-soname,libstarpu-incremental-$part.so.0
    done
}

# build_programs COMPILER_FLAG...
build_programs() {
    local flags=(-w -std=c11 -D_GNU_SOURCE -Iold "$@" -lcmocka -lm -lpthread)
    cc -o kit old/tests/unit/kit.c "${flags[@]}"
    cc -o loop old/tests/unit/loop.c "${flags[@]}"
    cc -o repeat old/tests/programs/loop_repeat.c "${flags[@]}"
    cc -o grid old/tests/programs/grid_cases.c old/apps/common/{error,memory,output,progress}.c \
        "${flags[@]}"
}

# Each checks its own results.
run_programs() {
    local program
    hybrid
    for program in ./kit ./loop "./repeat 1 2" "./grid corners solid"; do
        # shellcheck disable=SC2086 # a program and its arguments
        LD_BIND_NOW=1 LD_LIBRARY_PATH=$INCR_BUILD/.libs:$(build_variable STARPU_LIBDIR) \
            run -0 $program
        refute_contains "$output" SKIPPED
        assert_policy incremental
    done
    assert_contains "$output" '"cases": 2'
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

@test "the release's sonames still give every symbol that it exported" {
    local part
    need_kit
    for part in kit grid; do
        nm -D --defined-only "$INCR_BUILD/.libs/libstarpu-incremental-$part.so.0" |
            awk '{ sub(/@.*/, "", $3); print $3 }' >present
        run -1 grep -vxFf present "$kept/$part.symbols"
    done
    run -0 nm -D --defined-only "$INCR_BUILD/.libs/libstarpu-incremental.so.0"
    assert_contains "$output" "starpu_get_sched_lib_policy@@STARPU_INCREMENTAL_0"
    assert_contains "$output" "starpu_get_sched_lib_policies@@STARPU_INCREMENTAL_0"
}

@test "codelets, loops and grids that were built against the release run on these libraries" {
    local flags
    unpack_first_release
    read -ra flags < <(starpu_flags --cflags --libs)
    flags+=(-Iold/codelets/include -DCL_TARGET_OPENCL_VERSION=120)
    cc -w -c -D_GNU_SOURCE "$kept/guard.c" "${flags[@]}"
    build_programs guard.o -Wl,--wrap=incr_{codelet_create,for,loop_create,grid_create} \
        old/{grid,kit}.so "${flags[@]}" -lOpenCL
    nm -u kit loop repeat grid | awk '{ print $2 }' >used
    run -1 grep -vxFf used "$kept"/*.symbols
    run_programs
}

@test "the release's programs also build with these headers, and run" {
    local flags
    unpack_first_release
    read -ra flags < <(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags --libs \
        starpu-incremental-grid)
    build_programs "${flags[@]}"
    run_programs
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
        --no-warm-up -- toy
    assert_fields_of "$kept/compare.json" "$output"
    assert_json "$output" '.format_version == 1 and all(.columns[]; .status == "ok")'
}
