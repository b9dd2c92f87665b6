#!/usr/bin/env bats
# incr report.
load helpers
load reports

advice_for() {
    make_report run.json "$@"
    incr report --json run.json | jq -r '[.advice[].kind] | unique | join(",")'
}

@test "the lower bound is the best split at the measured speeds" {
    make_report run.json cpu_tasks=600 gpu_tasks=200
    run -0 incr report --json run.json
    assert_near "$output" .elapsed_us 150000
    assert_near "$output" .lower_bound_us 100000
    assert_near "$output" '.devices[1].idle_us' 100000
    [ ! -e report.html ]
}

@test "advice appears where the figures show it, and only there" {
    [ "$(advice_for)" = "" ]
    [ "$(advice_for gpu_us=30)" = small_tiles ]
    [ "$(advice_for wait_us=900)" = transfers ]
    [ "$(advice_for lost_us=300000 backlog=0.1)" = few_ready_tasks ]
    [ "$(advice_for lost_us=300000 backlog=0.9)" = "" ]
}

@test "a real chain of tasks lacks ready ones, and a real batch does not" {
    incr run --report chain.json -- paced --chain --tasks=10 --cpu=20000
    incr run --report batch.json -- paced --tasks=20 --cpu=10000
    assert_policy incremental
    assert_json "$(incr report --json chain.json)" '.advice | any(.kind == "few_ready_tasks")'
    assert_json "$(incr report --json batch.json)" '.advice == []'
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
    incr run --report run.json -- paced --chain --tasks=4 '</script><img src=x><!-- @CHART@'
    assert_policy incremental
    incr report run.json -o page.html
    HOME=$PWD chromium --headless --no-sandbox --disable-gpu --user-data-dir="$PWD/profile" \
        --disable-background-networking --enable-logging=stderr --dump-dom "file://$PWD/page.html" \
        >dom.html 2>log
    grep -q '<body class="complete">' dom.html
    run -1 grep CONSOLE log
    [ "$(grep -c '<canvas [^>]*height="[1-9]' dom.html)" = 3 ]
    grep -qF '<td>&lt;/script&gt;&lt;img src=x&gt;&lt;!-- @CHART@</td>' dom.html
    grep -q '<h3>Too few tasks were ready</h3>' dom.html
    run -1 grep -E '<img|<link|<script src' dom.html
}
