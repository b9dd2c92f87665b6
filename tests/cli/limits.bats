#!/usr/bin/env bats
# What limits a run, and the advice that follows. tests/bench/advice follows each piece.
# A run that must have a given limit sleeps for over a second, which no stall outweighs.
# shellcheck disable=SC2154,SC2016 # bats sets $stderr, and the quoted variables are jq's
load helpers
load reports

# analyse PROGRAM...: leaves the summary in $summary, and the page's figures in $output.
analyse() {
    run -0 --separate-stderr incr run --summary --report run.json -- "$@"
    assert_policy incremental
    summary=$stderr
    run -0 incr report --json run.json
    assert_json "$output" '.lower_bound_us <= .elapsed_us'
    assert_near "$output" '(.lower_bound_us + (.limits.above_bound | add)) / .elapsed_us' 1
    assert_contains "$summary" "limited by $(jq -r .limited_by run.json): "
}

# with_limits FILTER [KEY=JSON...]: advice for a made-up run of 1 s, limited by its work unless the
# filter, which edits the report, says otherwise.
with_limits() {
    make_report plain.json cpu_us=10000 gpu_us=2500 "${@:2}"
    jq '.limited_by = "work" | .limits = {lower_bound_us: 1e6, work_us: 1e6, critical_path_us: 1e4,
        links_us: 0, unsent_us: 0, links: [], critical_path: [{codelet: 0, tasks: 4, time_us: 1e4}],
        above_bound: {dependencies_us: 0, transfers_us: 0, submission_us: 0, overhead_us: 0,
                      placement_us: 0}} | '"$1" plain.json >run.json
    incr report --json run.json | jq -r '.advice[] | "\(.kind) \(.gain_us): \(.title). \(.text)"'
}

@test "a kernel that only cores can run, on the critical path, is named with its gain" {
    hybrid
    analyse limited sweeps=3 tiles=2 pivot=300000 cpu=-1 opencl=100000
    assert_contains "$summary" "limited by critical_path: "
    assert_contains "$summary" "of that path is pivot"
    assert_json "$output" '[.limits.critical_path[] | [.name, .tasks]] == [["pivot", 3], ["update", 3]]'
    assert_json "$output" '.limits.critical_path_us >= 1.2e6'
    assert_json "$output" '.elapsed_us as $all | .advice | any(.kind == "port_kernel" and
        .title == "Port pivot to opencl" and .gain_us >= 9e5 and .gain_us <= $all - 6e5)'
}

@test "a chain of tags, of declared dependencies or of data is named" {
    analyse limited tiles=8 cpu=150000 tags=1
    assert_contains "$summary" "in a chain of 8 tasks linked by tags"
    assert_json "$output" '.limits.critical_path_us >= 1.2e6 and any(.advice[]; .kind == "chain")'
    analyse limited tiles=8 cpu=50000 depend=1
    assert_json "$output" '.limits.chain == {tasks: 8, linked_by: "dependency", bytes: 0}'
    analyse limited sweeps=8 tiles=1 bytes=24 cpu=150000
    assert_json "$output" '.limits.chain == {tasks: 8, linked_by: "data", bytes: 24}'
    assert_contains "$summary" "Break the chain of update"
}

@test "a codelet with no name gets its kernel's, or that function's place" {
    cat >nameless.c <<'END'
#include <starpu.h>
static void my_kernel(void *buffers[], void *arg) {}
static struct starpu_codelet codelet = {.cpu_funcs = {my_kernel}};
int main(void)
{
    if (starpu_init(NULL) || starpu_task_insert(&codelet, 0) || starpu_task_wait_for_all())
        return 1;
    starpu_shutdown();
}
END
    # shellcheck disable=SC2046 # compiler flags are lists of words
    cc -g -o whole nameless.c $(starpu_flags --cflags-only-I --libs) \
        -Wl,-rpath,"$(starpu_flags --variable=libdir)"
    analyse ./whole
    assert_json "$output" '.codelets[0].name == "my_kernel"'
    strip -o stripped whole
    analyse ./stripped
    local name
    name=$(jq -r '.codelets[0].name' <<<"$output")
    [ "$(addr2line -fe whole "${name#stripped+}" | head -n 1)" = my_kernel ]
}

@test "a batch is limited by its work, and a program that dawdles by submission" {
    analyse limited tiles=12 cpu=200000
    assert_json "$output" '.limited_by == "work" and .lower_bound_us >= 1.2e6'
    assert_json "$output" '.advice | any(.kind == "faster_kernel")'
    analyse limited sweeps=3 tiles=2 cpu=1000 think=400000
    assert_json "$output" '.limited_by == "submission" and any(.advice[]; .kind == "few_ready_tasks")'
}

@test "the bytes on each link are counted, and results that were left on a device" {
    opencl_only
    analyse limited sweeps=3 tiles=2 bytes=1000000 cpu=-1 opencl=100 fetch=1
    assert_contains "$summary" "opencl0 received 6.0 MB and sent 6.0 MB"
    assert_json "$output" '[.limits.links[] | [.from, .to, .bytes]] | sort ==
        [["host", "opencl0", 6e6], ["opencl0", "host", 6e6]]'
    analyse limited tiles=4 bytes=1000000 cpu=-1 opencl=50000
    assert_json "$output" '.limits.unsent_us > 0'
    analyse limited tiles=4 bytes=1000000 cpu=-1 opencl=50000 wont_use=1
    assert_json "$output" '.limits.unsent_us == 0'
}

@test "the report knows a loop and sees it wait for data, and knows a grid" {
    need_program incr-tridiag
    need_program incr-laplace
    opencl_only
    analyse incr-tridiag --self-sizing --systems 512 --size 256
    assert_json "$(<run.json)" '.codelets[0] | .maker == "loop" and
        .devices[0].transfer_us > 0 and .devices[0].fetch_us > 0'
    assert_json "$(<run.json)" '.devices[0].transfer_us > 0 and ([.limits.links[].bytes] | add) > 1e6'
    cpu_only 1
    analyse incr-laplace --size 64 --tile 32 --iterations 2
    assert_json "$(<run.json)" 'any(.codelets[]; .maker == "grid")'
}

@test "each loss gets its advice, with its gain and its factor" {
    [ "$(with_limits . | cut -d: -f1)" = "faster_kernel 1000000" ]
    assert_contains "$(with_limits '.limits.above_bound.overhead_us = 4e5')" \
        "small_tiles 400000: Give each task about 8 times the work"
    assert_contains "$(with_limits '.limits.critical_path_us = 2e6')" \
        "large_tiles 1000000: Give each task about 1/4 of the work"
    assert_contains "$(with_limits '.limits.unsent_us = 3e5')" "wont_use 300000: "
    assert_contains "$(with_limits '.devices[0].preempted = 0.5')" "shared_cores 500000: "
    assert_contains "$(with_limits '.devices[1] += {preempted: 0.5, shares_core: true}')" \
        "driver_core 500000: Leave a core to the driver of opencl0"
    local link='.limits.above_bound.transfers_us = 4e5 | .limits.links =
        [{from: "host", to: "opencl0", bytes: 1e9, time_us: 0, slowdown: 1}]'
    run -0 with_limits "$link"
    assert_contains "$output" "transfers 400000: Move less than 1000 MB"
    refute_contains "$output" pinned_memory
    assert_contains "$(with_limits "$link | .limits.links[0].bytes = 1000")" "Move less data"
    assert_contains "$(with_limits "$link | .limits.links[0].slowdown = 4")" "pinned_memory 300000: "
}

@test "no advice on tiles is given that would lengthen the run" {
    local long='.limits.critical_path_us = 2e6' idle='.limits.above_bound.dependencies_us = 3e5'
    # Workers that wait beside a short path, as on a busy machine.
    refute_contains "$(with_limits "$idle")" large_tiles
    assert_contains "$(with_limits "$idle | .limits.critical_path_us = 6e5")" large_tiles
    # A program that could not submit more tasks in time.
    refute_contains "$(with_limits "$long | .limits.above_bound.submission_us = 6e5")" large_tiles
    refute_contains "$(with_limits "$long | .program_us = 4e5")" large_tiles
    assert_contains "$(with_limits "$long | .program_us = 2e5")" "about 1/2 of the work"
    # The worker that would go does more than the driver would gain.
    local driver='.devices[1] += {preempted: 0.15, shares_core: true}'
    refute_contains "$(with_limits "$driver")" driver_core
    assert_contains "$(with_limits "$driver" gpu_tasks=4000)" driver_core
    assert_contains "$(with_limits "$driver | .devices[0].preempted = 0.5" gpu_tasks=4000)" "cores of its own"
    # Larger tasks would leave workers idle, or the overhead is another process's time.
    local slow='.limits.above_bound.overhead_us = 4e5'
    refute_contains "$(with_limits "$slow | .limits.critical_path_us = 4e5")" small_tiles
    assert_contains "$(with_limits "$slow | .limits.critical_path_us = 2e5")" "about 2 times"
    refute_contains "$(with_limits "$slow | .devices[].preempted = 0.4")" small_tiles
}

@test "a chain that smaller tiles would not shorten is named, with what links it" {
    chain() {
        with_limits ".limits += {critical_path_us: 2e6, chain: {tasks: 400, linked_by: \"$1\", bytes: $2}}"
    }
    assert_contains "$(chain tag 0)" "chain 1000000: Break the chain of step. The critical path takes 2 s, in a chain of 400 tasks linked by tags."
    assert_contains "$(chain dependency 0)" "linked by declared dependencies"
    assert_contains "$(chain data 8)" "linked by data of 8 bytes. Give tasks data of their own"
    refute_contains "$(chain data 8)" large_tiles
    grep '^large_tiles .* linked by data of 2.0 MB' <<<"$(chain data 2e6)"
}

@test "workers that lost their cores are not called busy, and the program's thread is no neighbour" {
    assert_contains "$(with_limits '.devices[0].preempted = 0.2')" shared_cores
    refute_contains "$(with_limits '.devices[0].preempted = 0.2 | .program_us = 8e5')" shared_cores
    cpu_only 1
    local core
    core=$(taskset -cp $$ | grep -oE '[0-9]+$')
    timeout 60 taskset -c "$core" sh -c 'while :; do :; done' 3>&- &
    run -0 --separate-stderr taskset -c "$core" incr run --summary -- limited spin=1 tiles=20 cpu=10000
    kill $!
    assert_policy incremental
    grep -E 'cpu: .* off its cores [0-9]+% of the time' <<<"$stderr"
    refute_contains "$stderr" "busy computing"
    grep -E '^  [0-9]\. Give the process cores of its own \(gains at most' <<<"$stderr"
}

@test "incr run --summary and incr report print the same advice, and names stay text" {
    mkdir tmp
    TMPDIR=$PWD/tmp run -3 --separate-stderr incr run --summary --report run.json -- \
        sh -c 'paced --tasks=4 --cpu=600000 "$0"; exit 3' $'a\e[2Jb'
    assert_policy incremental
    [ -z "$(ls -A tmp)" ]
    assert_contains "$stderr" ". Speed up a?[2Jb (gains at most "
    local advice=${stderr#*incr: advice:}
    run -0 incr report run.json
    assert_contains "$output" "4 tasks ran in "
    assert_contains "$output" "Advice:$advice"
    refute_contains "$output" $'\e'
    [ "$(incr report run.json -o /dev/stdout | head -n 1)" = '<!DOCTYPE html>' ]
    run -3 incr run --summary -- sh -c 'echo { >"$INCR_PRIVATE_REPORTS/cut.json"; exit 3'
    assert_contains "$output" truncated
    TMPDIR=$PWD/missing run -0 incr run --summary -- toy
}

@test "the largest gain comes first, and advice without a figure last" {
    run -0 with_limits '.limits.unsent_us = 3e5 | .cleaner = true | .codelets[0].devices[1]
        += {fetch_us: 1, left_out: "transfers cost more than it gains"}'
    [ "$(cut -d' ' -f1 <<<"$output" | xargs)" = "faster_kernel wont_use transfers cleaner" ]
}

@test "a loop's or grid's user is told what they can change" {
    local losses='.limits.above_bound += {transfers_us: 4e5, submission_us: 2e5, overhead_us: 2e5}
        | .limits.unsent_us = 3e5 | .limits.critical_path_us = 2e6'
    run -0 with_limits "$losses"' | .codelets[0].maker = "loop"'
    assert_contains "$output" INCR_KEEP
    refute_contains "$output" " tile"
    refute_contains "$output" "starpu_"
    run -0 with_limits "$losses"' | .codelets[0].maker = "grid"'
    assert_contains "$output" "smaller tile in the grid's spec"
    refute_contains "$output" small_tiles
    refute_contains "$output" "starpu_"
}

@test "merged ranks take the limit of the one that the others wait for" {
    with_limits . rank=0 && mv run.json run.0.json
    with_limits '.limited_by = "critical_path" | .elapsed_us = 3e6
        | .limits += {lower_bound_us: 2e6, critical_path_us: 2e6}
        | .limits.critical_path[0].time_us = 2e6' rank=1
    run -0 incr report --json run.0.json run.json
    assert_json "$output" '.limited_by == "critical_path" and .limits.rank == 1'
    assert_json "$output" '.lower_bound_us == 2e6 and (.limits.above_bound | add) == 1e6'
    assert_json "$output" '.limits.critical_path == [{name: "step", tasks: 4, time_us: 2e6}]'
}

@test "damaged limits are refused, and a report without them names none" {
    with_limits .
    jq '.limits.above_bound = []' run.json >bad.json
    run -1 incr report bad.json
    assert_contains "$output" "damaged, in the time above the bound"
    assert_json "$(incr report --json plain.json)" '.limited_by == null and .limits == null'
}

@test "the summary and the page give the time of a full tile, not of the commoner edge tiles" {
    analyse limited tiles=2 bytes=100000 cpu=200000 edges=6
    assert_json "$output" '.codelets[0] | .size == 1000 and .devices[0].typical.size == 100000'
    local shown
    shown=$(awk '$1 == "update" { print $5 * ($6 == "s" ? 1e6 : 1e3) }' <<<"$summary")
    assert_near "$output" '.codelets[0].devices[0].typical.learned_us' "$shown"
}

@test "the summary cuts a long name between its letters, and keeps its columns" {
    analyse paced --tasks=1 "x$(printf 'é%.0s' {1..30})" plain
    assert_contains "$summary" "  x$(printf 'é%.0s' {1..19})$(printf '%22s' '')cpu "
    assert_contains "$summary" "  plain$(printf '%37s' '')cpu "
}
