#!/usr/bin/env bats
# incr report.
# shellcheck disable=SC2016 # the quoted variables are jq's
load helpers
load reports

advice_for() {
    make_report run.json "$@"
    incr report --json run.json | jq -r '[.advice[].kind] | unique | join(",")'
}

# open_page FILE: leaves the finished page in dom.html, and the browser's messages in log.
open_page() {
    HOME=$PWD chromium --headless --no-sandbox --disable-gpu --user-data-dir="$PWD/profile" \
        --disable-background-networking --enable-logging=stderr --dump-dom "file://$PWD/$1" \
        >dom.html 2>log
    grep -q '<body class="complete">' dom.html
}

@test "the lower bound is the best split at the measured speeds" {
    make_report run.json cpu_tasks=600 gpu_tasks=200
    run -0 incr report --json run.json
    assert_near "$output" .elapsed_us 150000
    assert_near "$output" .lower_bound_us 100000
    assert_near "$output" '.devices[1].idle_us' 100000
    [ ! -e report.html ]
}

@test "a report that does not say what limited it gets advice where its figures call for it" {
    [ "$(advice_for)" = "" ]
    [ "$(advice_for gpu_us=30 gpu_tasks=9000)" = small_tiles ]
    [ "$(advice_for wait_us=900)" = transfers ]
    [ "$(advice_for lost_us=300000 backlog=0.1)" = few_ready_tasks ]
    [ "$(advice_for lost_us=300000 backlog=0.95)" = "" ]
}

@test "ranks are merged, and two runs are not" {
    make_report run.0.json rank=0
    make_report run.1.json rank=1 gpu_tasks=0 cpu_tasks=1200
    run -0 incr report --json run.1.json run.0.json
    assert_json "$output" '[.devices[].name] == ["rank 0 cpu", "rank 0 opencl0", "rank 1 cpu"]'
    assert_json "$output" '.tasks == 2000 and [.codelets[].devices[].share] == [0.2, 0.2, 0.6]'
    run -1 incr report run.0.json run.0.json
    assert_contains "$output" "not two ranks of one run"
}

@test "a truncated, newer or damaged report is refused, and the old page stays" {
    make_report run.json
    echo old >page.html
    head -c 300 run.json >bad.json
    run -1 incr report bad.json -o page.html
    assert_contains "$output" "truncated"
    jq '.format_version = 2' run.json >bad.json
    run -1 incr report bad.json -o page.html
    assert_contains "$output" "newer"
    jq '.codelets[0].devices[0].mean_us = "x"' run.json >bad.json
    run -1 incr report bad.json -o page.html
    assert_contains "$output" "damaged"
    [ "$(cat page.html)" = old ]
    run -2 incr report run.json -o run.json
}

@test "a million tasks give a page under 5 MB" {
    cpu_only 1
    incr run --report run.json -- paced --cpu=0 --tasks=250000 a b c d
    assert_policy incremental
    assert_json "$(cat run.json)" '.tasks == 1000000'
    incr report run.json -o page.html
    [ "$(wc -c <page.html)" -lt 5000000 ]
}

@test "in a browser the page draws its charts, and names stay text" {
    need_program chromium
    need_part CHARTJS
    incr run --report run.json -- paced --chain --tasks=4 --cpu=300000 '</script><img src=x><!-- @CHART@'
    assert_policy incremental
    incr report run.json -o page.html
    open_page page.html
    run -1 grep CONSOLE log
    [ "$(grep -c '<canvas [^>]*height="[1-9]' dom.html)" = 3 ]
    grep -qF '<td>&lt;/script&gt;&lt;img src=x&gt;&lt;!-- @CHART@</td>' dom.html
    grep -q '<h2 id="verdict">Limited by [a-z ]*: [a-z]' dom.html
    grep -q '<h3>Submit tasks faster</h3>' dom.html
    grep -qF '<td>&lt;/script&gt;&lt;img src=x&gt;&lt;!-- @CHART@, 1 task</td>' dom.html
    run -1 grep -E '<img|<link|<script src' dom.html
}

@test "the chart and the table give one time for one size, in the report's own unit" {
    need_program chromium
    need_part CHARTJS
    make_report full.json unit='"size_base"'
    # Both devices ran an edge tile, 25 times slower for its size, and the GPU ran nothing else.
    jq '{size: 1000, unit: "size_base", tasks: 1, learned_us: 25, uncertainty: 0.5} as $edge
        | .codelets[0].devices |= [(.[0] | .sizes += [$edge]), (.[1] | .sizes = [$edge] | .learned_us = null)]
        | .timeline = ([{device: "cpu", at_us: 10, size: 1e6, learned_us: 1100},
                        $edge + {device: "cpu", at_us: 20}, $edge + {device: "opencl0", at_us: 30}]
                       | map({event: "estimate", codelet: 0, uncertainty: 0.1} + .))' full.json >run.json
    incr report run.json -o page.html
    cat >>page.html <<'END'
<script>document.title = Chart.getChart("estimate-chart").data.datasets.filter((set) => set.inLegend)
  .map((set) => `${set.label}: ${set.data.map((point) => point.y)}`).join("; ");</script>
END
    open_page page.html
    grep -qF '<title>cpu, 1,000,000 units: 1100,1000; opencl0, 1,000 units: 25,25</title>' dom.html
    grep -qF '>1,000,000 units</td><td class="number">1 ms ± 1%<' dom.html
    grep -qF '>1,000 units</td><td class="number">25 µs ± 50%<' dom.html
    grep -qF '<span id="units">' dom.html
}

@test "a rank that ran only small tiles gets no time for a full one" {
    make_report run.0.json rank=0
    make_report run.1.json rank=1 size=1000 cpu_us=25
    run -0 incr report --json run.0.json run.1.json
    assert_json "$output" '.codelets[0].devices[2]
        | .learned_us == null and .typical.size == 1000 and .typical.learned_us == 25'
}
