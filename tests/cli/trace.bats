#!/usr/bin/env bats
# incr trace.
# shellcheck disable=SC2016 # the quoted commands are for another shell
load helpers

assert_vite_reads() {
    need_program vite
    need_program xvfb-run
    XDG_RUNTIME_DIR=$PWD run -0 xvfb-run -a vite "$1" -e picture.svg
    assert_contains "$output" $'\n0 errors and 0 warnings'
}

assert_pj_dump_reads() {
    need_program pj_dump
    run -0 pj_dump --user-defined "$1"
}

@test "the folder has the trace, StarPU's files and both reports, and the curves fit the tasks" {
    need_part FXT
    cpu_only 1
    run -0 incr trace -o 'new/50% run' -- paced --tasks=10 --cpu=50000 --slow-down
    refute_contains "$output" "warning: the"
    assert_policy incremental
    cd 'new/50% run'
    for file in tasks.rec dag.dot report.html prof_file_*_0; do [ -s "$file" ]; done
    [ -z "$(find . -name '.?*')" ]
    assert_json "$(cat report.json)" '.tasks == 10'
    grep -q '"Learned speed (GFlop/s)"' paje.trace
    grep -q 'incr_change.*"Speed change"' paje.trace
    # The probe is marked between the first task's start and the third's. A task has 1e6 flops.
    awk -v learned_us="$(jq '.codelets[0].devices[0].learned_us' report.json)" '
         $1 == 20 { start[++tasks] = $2 }
         $3 == "incr_probe" && !probe { probe = $2 }
         $4 == "incr_speed0" { speed = $5 }
         END { exit !(probe > start[1] && probe < start[3] && (speed * learned_us / 1e3 - 1) ^ 2 < 0.01) }' \
        paje.trace
}

@test "a folder with a long name gets its trace, and nothing is written beside it" {
    need_part FXT
    local folder
    folder=$(printf 'x%.0s' {1..255})
    incr trace -o "$folder" -- paced --tasks=2
    assert_policy incremental
    [ "$(ls -A)" = "$folder" ]
    [ "$(grep -c 'Why here' "$folder/paje.trace")" = 2 ]
}

@test "each task has its decision in the trace and in the CSV" {
    need_part FXT
    hybrid
    incr trace -- paced --tasks=30 --cpu=9000 --opencl=3000 --overlap 'a "b", c'
    assert_policy incremental
    [ "$(echo trace/*decisions*)" = trace/decisions.csv ]
    python3 - <<'END'
import csv, json
rows = {row["job"]: row for row in csv.DictReader(open("trace/decisions.csv"))}
tasks = [line.split("\t") for line in open("trace/paje.trace") if line.startswith("20\t")]
assert len(rows) == len(tasks) == 30
for task in tasks:
    row = rows[task[9]]
    assert row["codelet"] == 'a "b", c' and task[2] == "w" + row["worker"]
    assert f"Why here: {row['why']}." in task[6] and "," not in task[6]
    assert float(row["true_us"]) >= {"cpu": 9000, "opencl0": 3000}[row["device"]]
    assert row["alternative"] != row["device"] and bool(row["slack_us"]) == (row["reason"] != "pinned")
    assert not row["alternative"] or f"alternative: {row['alternative']} would" in task[6]
    assert row["reason"] not in ("soonest", "spares") or float(row["predicted_us"]) >= 3000
assert any(row["alternative"] for row in rows.values())
for device in json.load(open("trace/report.json"))["devices"]:
    true_us = sum(float(row["true_us"]) for row in rows.values() if row["device"] == device["name"])
    assert abs(true_us - device["compute_us"]) < 10
END
}

@test "a name is neither a formula nor an escape sequence in the CSV" {
    need_part FXT
    cpu_only 1
    incr trace -- paced --tasks=1 '=1+1' ' @SUM(A1)' '+x' $'a\e[2Jb\nc' $'d\xc2\x9b2Jé' 'a-b'
    assert_policy incremental
    diff <(tail -n +2 trace/decisions.csv | cut -d, -f3) - <<'END'
"'=1+1"
"' @SUM(A1)"
"'+x"
"a?[2Jb?c"
"d?2Jé"
"a-b"
END
}

@test "ViTE reads a hybrid trace with odd names, and a device left out is marked" {
    need_part FXT
    hybrid
    incr trace -- paced --tasks=1 --opencl=1000 --chain 'a b' $'x"y\nz' $'x"y\tz' "it's" '' \
        '#%s' $'é\\' $'t\tWS\tt' "$(printf 'long %.0s' {1..120})"
    assert_policy incremental
    [ "$(awk -F'\t' '$1 == 20 && NF == 17 { print $5 }' trace/paje.trace | sort -u | wc -l)" = 9 ]
    grep -q 'incr_left_out.*incr[0-9]*_[01].*"Left out"' trace/paje.trace
    assert_vite_reads trace/paje.trace
    assert_pj_dump_reads trace/paje.trace
}

@test "a task with the name of one of StarPU's states, or of a mended one, keeps its own" {
    need_part FXT
    cpu_only 1
    incr trace -- paced --tasks=1 A B B_x E '' unnamed
    assert_policy incremental
    [ "$(awk -F'\t' '$1 == 20 { print $5 }' trace/paje.trace | LC_ALL=C sort | xargs)" = \
        "A B (2) B_x E (2) unnamed (2) unnamed" ]
    assert_pj_dump_reads trace/paje.trace
    [ "$(grep -c '^State, .*, B (2)' <<<"$output")" = 1 ]
    grep -q '^State, .*, Overhead' <<<"$output"
    assert_vite_reads trace/paje.trace
}

@test "pj_dump reads transfers of data with no name, or an odd one" {
    need_part FXT
    opencl_only
    incr trace -- paced --tasks=2 --opencl=100 --data=
    assert_pj_dump_reads trace/paje.trace
    grep -q '^Link, .*unnamed' <<<"$output"
    incr trace -- paced --tasks=2 --opencl=100 --data=$'a "b"\tc\nd'
    assert_policy incremental
    assert_pj_dump_reads trace/paje.trace
    grep -q "^Link, .*a 'b' c d" <<<"$output"
    assert_vite_reads trace/paje.trace
}

@test "the labels of the learned rows differ in their first three letters" {
    need_part FXT
    opencl_only
    incr trace -- paced --tasks=2 --opencl=100 chol_gemm chol_trsm step1 step2 step solve
    assert_policy incremental
    [ "$(awk -F'\t' '$4 == "incr_codelet" { print $6 }' trace/paje.trace | LC_ALL=C sort | xargs)" = \
        "1 (step1) 2 (step2) gemm (chol_gemm) solve step trsm (chol_trsm)" ]
    [ "$(awk -F'\t' '$4 == "incr_row" { print $6 }' trace/paje.trace | sort -u)" = '"cl0"' ]
}

@test "a program that starts with tracing off is traced, and one that stops it is told" {
    need_part FXT
    run -0 incr trace -- paced --tracing=off --tasks=5
    [ "$(grep -c $'^20\t' trace/paje.trace)" = 5 ]
    run -0 incr trace -- paced --tracing=stop --tasks=5
    assert_contains "$output" "only 0 of the 5 tasks: the program switched tracing off"
    assert_policy incremental
}

@test "a run that fails or is interrupted leaves nothing, and spares an earlier trace" {
    need_part FXT
    run -3 incr trace -o fresh -- sh -c 'exit 3'
    assert_contains "$output" "there is no trace"
    run -1 incr trace -o fresh -- true
    [ ! -e fresh ]
    mkdir kept && echo old >kept/paje.trace
    run -143 incr trace -o kept -- sh -c 'kill $PPID; exec sleep 20'
    [ "$(ls -A kept)" = paje.trace ]
    [ "$(cat kept/paje.trace)" = old ]
}

@test "the recording and the report outlive a conversion that fails" {
    need_part FXT
    run -1 incr trace -- sh -c 'paced --tasks=2 && mkdir "$STARPU_FXT_PREFIX/paje.trace"'
    assert_contains "$output" "is kept in $(pwd -P)/trace/.incr-"
    assert_json "$(cat trace/.incr-*/report.json)" '.tasks == 2'
    [ -s "$(echo trace/.incr-*/prof_file_*)" ]
}

@test "a StarPU without FxT is told how to get one" {
    run -1 incr trace -- env STARPU_FXT_TRACE=0 paced --tasks=2
    assert_contains "$output" "--with-fxt"
}

@test "--open hands the trace to ViTE" {
    need_part FXT
    printf '#!/bin/sh\necho "opened $1"\n' >vite && chmod +x vite
    DISPLAY=none PATH=$PWD:$PATH run -0 incr trace --open -- paced --tasks=2
    assert_contains "$output" "opened $(pwd -P)/trace/paje.trace"
}

@test "the ranks of an MPI run are merged into one trace and one page" {
    need_part FXT
    need_mpi
    need_program incr-laplace
    cpu_only 1
    mkdir trace && touch trace/paje.trace trace/report.7.json
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
        run -0 incr trace -- mpirun -n 2 incr-laplace --size 64 --tile 32 --iterations 2
    refute_contains "$output" "warning: the"
    assert_policy incremental
    [ "$(echo trace/report*)" = "trace/report.0.json trace/report.1.json trace/report.html" ]
    grep -q '"rank 1 cpu"' trace/report.html
    [ "$(cut -d, -f1 trace/decisions.csv | uniq | xargs)" = "rank 0 1" ]
    [ "$(grep 'Why here' trace/paje.trace | cut -f3 | sort -u | xargs)" = "0_w0 1_w0" ]
    [ "$(grep -cE $'\t[01]_incr0_0\tincr_row' trace/paje.trace)" = 2 ]
    assert_vite_reads trace/paje.trace
    assert_pj_dump_reads trace/paje.trace
}
