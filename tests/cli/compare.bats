#!/usr/bin/env bats
# incr compare. Most programs here run toy, then print a figure that the test chose.
# shellcheck disable=SC2016,SC2154 # the quoted commands are for another shell; bats sets $stderr
load helpers

setup() {
    common_setup
    mkdir tmp
    export TMPDIR=$PWD/tmp
}

# compare EXPECTED_STATUS SCRIPT [OPTION...]: shares one bus calibration between the tests. A run
# may take any time, unless an option says otherwise.
compare() {
    run "-$1" --separate-stderr incr compare --keep "$BATS_FILE_TMPDIR" --cutoff 0 "${@:3}" -- sh -c "$2"
}

column() {
    jq -c --arg name "$1" '.columns[] | select(.name == $name)' <<<"$output"
}

@test "every column runs its policy on its workers, and the user's models are left alone" {
    hybrid
    mkdir -p home/.starpu/sampling
    XDG_CACHE_HOME=$PWD/home STARPU_HOME=$PWD/home run -0 --separate-stderr \
        incr compare --json --repeats 1 --calibration-runs 1 --cutoff 0 -- \
        sh -c 'toy --anywhere >out 2>>errors; sed -n "s/^policy: //p" out >>policies'
    assert_json "$output" '[.columns[] | [.name, .status, .cpu_workers, .device_workers]] | del(.[1]) ==
        [["cpus", "ok", 1, 0], ["device", "ok", 0, 1], ["eager", "ok", 1, 1], ["lws", "ok", 1, 1],
         ["dmdas-first", "ok", 1, 1], ["dmdas", "ok", 1, 1], ["modular-heft-prio", "ok", 1, 1],
         ["incremental", "ok", 1, 1]]'
    assert_json "$(column all-cores)" '.status == "ok" and .device_workers == 0'
    [ "$(xargs <policies)" = "lws incremental lws lws lws eager lws dmdas dmdas dmdas modular-heft-prio" ]
    [ "$(grep -c 'calibrating\.\.\.' errors)" -eq 1 ]
    [ -z "$(find home tmp -type f)" ]
}

@test "dmdas-first starts without models every time, and dmdas with them" {
    export STARPU_HISTORY_MAX_ERROR=1000000000 # or StarPU drops a model whose times scatter
    use_policy dmdas
    STARPU_CALIBRATE=1 toy # the user's own models know the codelet
    compare 0 'toy 2>&1 | grep -c "not calibrated" | sed s/^/1/' --columns dmdas-first,dmdas \
        --repeats 2 --calibration-runs 2 --figure '^(.*)' --json
    assert_json "$(column dmdas-first)" '.figures == [11, 11]'
    assert_json "$(column dmdas)" '.figures == [10, 10]'
}

@test "columns alternate, and medians, spread and ratios come from the figure" {
    printf '%s\n' 9 2 1 >incremental
    printf '%s\n' 3 5 4 >eager
    compare 0 'toy; echo $STARPU_SCHED >>order; echo "took 99"; echo "took: $(sed -i -e "1w /dev/stdout" -e 1d $STARPU_SCHED) s"' \
        --columns eager,incremental --repeats 3 --no-warm-up --figure took --json
    [ "$(xargs <order)" = "incremental eager eager incremental incremental eager" ]
    assert_json "$(column incremental)" '[.figures, .median, .min, .max, .ratio] == [[9, 2, 1], 2, 1, 9, 1]'
    assert_json "$(column eager)" '.median == 4 and .ratio == 2 and .within_noise'
    assert_json "$output" '.best_other == "eager"'
}

@test "every run reads the input file whole" {
    echo 'size 7' >input
    compare 0 'toy; cat' --columns eager,incremental --repeats 2 --figure size --json <input
    assert_json "$output" 'all(.columns[]; .figures == [7, 7])'
}

@test "the table gives a verdict, for a rate too" {
    local script='toy; echo "rate=$RATE GFlop/s" >&2'
    local options=(--columns 'eager:RATE=100,lws:RATE=200,incremental:RATE=250' --figure 'rate=([0-9]+)')
    compare 0 "$script" "${options[@]}" --repeats 3 --higher-is-better
    assert_contains "$output" "incremental:RATE=250 is 1.25 x faster than the best other policy's column, lws:RATE=200."
    assert_contains "$output" "Winner: incremental:RATE=250, 1.25 x as fast as the next, lws:RATE=200."
    refute_contains "$output" noise
    compare 0 "$script" "${options[@]}" --repeats 1
    assert_contains "$output" "incremental:RATE=250 is 2.50 x slower than the best other policy's column, eager:RATE=100."
    assert_contains "$output" "may be noise"
}

@test "the winner is named among columns that differ only in a variable" {
    local script='toy; echo "t $T"'
    compare 0 "$script" --columns incremental:T=4,incremental:T=2,incremental:T=3,lws:T=2.5 \
        --figure '^t' --repeats 1
    assert_contains "$output" "Winner: incremental:T=2, 1.25 x as fast as the next, lws:T=2.5."
    assert_contains "$output" "incremental:T=2 is 1.25 x faster"
    assert_contains "$output" "means that incremental:T=4 did better"
    compare 0 "$script" --columns lws:T=3,lws:T=2,lws:T=2.0 --figure '^t' --repeats 3 --json
    assert_json "$output" '.winner == "lws:T=2" and .tied_with_winner == ["lws:T=2.0"]'
    compare 0 "$script" --columns lws:T=none,lws:T=2 --figure '^t' --repeats 1
    assert_contains "$output" "Winner: lws:T=2, the only column with a result."
}

@test "equal figures are within the noise, and a column far behind is not repeated" {
    compare 0 'toy; echo "t $T"' --columns eager:T=1,lws:T=350,incremental:T=1 --figure '^t' \
        --repeats 3 --cutoff 300
    assert_contains "$output" "eager:T=1, are within the noise"
    assert_contains "$output" "Its lead is within the noise over: incremental:T=1."
    grep -E '^lws:T=350 +2\+0 +1 .* 350.00  far behind, not repeated' <<<"$output"
}

@test "a failure, a crash and a policy that did not run each get their reason" {
    compare 0 'toy; case $STARPU_SCHED in eager) printf "caf\351 \"x\"\n" >&2; exit 3;; prio) kill -KILL $$;; esac' \
        --columns cpus,device,eager,prio,nosuch,incremental --repeats 2 --json
    assert_json "$(column eager)" '.status == "failed" and .median == null and
        .note == "a run exited with status 3: caf? \"x\""'
    assert_json "$(column prio)" '.status == "failed" and (.note | test("signal 9"))'
    assert_json "$(column nosuch)" '.status == "did not run"'
    assert_json "$(column device)" '.status == "skipped" and .note == "the program has no device"'
    assert_json "$(column incremental)" '.status == "ok" and .figures == .process_seconds'
}

@test "a contender is stopped at the cutoff, with all that it started" {
    compare 0 '[ $STARPU_SCHED != eager ] || { sleep 200 & echo $! >pid; wait; }; toy' \
        --columns eager,incremental --repeats 1 --cutoff 3 --json
    assert_json "$(column eager)" '.status == "stopped"'
    wait_for has_ended "$(<pid)"
}

@test "a program that hangs is tried twice, not once for each column" {
    compare 1 'echo >>runs; exec sleep 60' --timeout 1.5
    grep -E '^incremental +hung: .* 1.5 s' <<<"$output"
    [ "$(wc -l <runs)" -eq 2 ]
}

@test "a program without StarPU or without the figure gives no answer" {
    compare 1 true
    grep -E '^incremental +did not run' <<<"$output"
    compare 1 toy --figure seconds
    assert_contains "$output" "no line of output matches 'seconds'"
    run -1 incr compare -- ./missing
    assert_contains "$output" "cannot run './missing'"
    [ -z "$(ls -A tmp)" ]
}

@test "Ctrl-C leaves no child, no output and no temporary folder" {
    env --default-signal=INT incr compare -- sh -c 'sleep 200 & echo $! >pid; wait' >out 3>&- &
    wait_for test -s pid
    kill -INT $!
    status=0
    wait $! || status=$?
    [ "$status" -eq 130 ]
    wait_for has_ended "$(<pid)"
    [ ! -s out ]
    [ -z "$(ls -A tmp)" ]
}

@test "a wrong option is named before anything runs" {
    local option
    for option in --repeats=0 --timeout=-1 --cutoff=0.5 '--figure=(' --columns=lws,,eager \
        --columns=lws:TILE --higher-is-better; do
        run -2 incr compare "$option" -- touch ran
        assert_contains "$output" "${option%%=*}"
    done
    [ ! -e ran ]
}
