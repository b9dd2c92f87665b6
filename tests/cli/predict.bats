#!/usr/bin/env bats
# incr predict.
# shellcheck disable=SC2016,SC2154 # the quoted variables are jq's; bats sets $stderr
load helpers
load reports

# cubic SIZE...: a table of 0.001 + (size / 1000)^3 seconds.
cubic() {
    need_part CSV
    echo device,kernel,size,seconds,remark
    printf '%s\n' "$@" | awk '{ print "gpu,\"a, b\"," $1 "," 0.001 + ($1 / 1000) ^ 3 ",x" }'
}

@test "a table gives the size asked for, inside a narrow interval" {
    cubic 100 200 400 600 800 1000 >times.csv
    run -0 incr predict times.csv --size 2000 --json
    assert_json "$output" 'length == 1 and (.[0] | .device == "gpu" and .kernel == "a, b"
        and .size == 2000 and .note == null and .interval[0] > 7.6 and .interval[1] < 8.4)'
    assert_near "$output" '.[0].seconds' 8.001
    run -0 incr predict - --size 2000 <times.csv
    assert_contains "$output" "8 s"
}

@test "a spike does not bend the curve" {
    { cubic 100 200 400 600 800 1000 && echo 'gpu,"a, b",900,0.2,x'; } >times.csv
    run -0 incr predict times.csv --size 2000 --json
    assert_near "$output" '.[0].seconds' 8.001
}

@test "too few points, or a far size, widen the interval and say so" {
    cubic 100 200 400 600 800 1000 >times.csv
    run -0 incr predict times.csv --size 2000,100000 --json
    assert_json "$output" 'map(.interval[1] / .interval[0]) | .[1] > 1.5 * .[0]'
    assert_json "$output" '.[1].note | test("far outside")'
    cubic 1000 >times.csv
    run -0 incr predict times.csv --size 2000 --json
    assert_json "$output" '.[0] | .interval[1] > 8 and .interval[0] < 2 and (.note | test("few"))'
}

@test "a spreadsheet's table gives the clean one's result" {
    need_part CSV
    printf 'device,kernel,size,seconds\ng,k,10,1.5\ng,k,20,3\n' >clean.csv
    printf '\xef\xbb\xbfTimes\r\n\r\nSeconds;Size;Kernel;Device\r\n1,5;10;k;g\r\n3;20;k;g\r\n' >saved.csv
    run -0 incr predict saved.csv --size 40
    [ "$output" = "$(incr predict clean.csv --size 40)" ]
    assert_contains "$output" "6 s"
}

@test "each of 30,000 kernels gets its answer, whatever its name starts with" {
    need_part CSV
    { printf '%s\n' device,kernel,size,seconds '# a note' && seq -f '#1,k%g,10,2' 30000; } >times.csv
    timeout 60 incr predict times.csv --size 10,20 >predicted
    [ "$(grep -c '^#1 .* 20 .* 4 s ' predicted)" = 30000 ]
}

@test "a bad table or command line is refused with the cause" {
    need_part CSV
    printf 'device,kernel,size,ms\ng,k,1,2\n' >times.csv
    run -1 incr predict times.csv --size 2
    assert_contains "$output" "no column is named 'seconds'"
    printf 'device,kernel,size,seconds\ng,k,1,2\ng,k,2,-1\n' >times.csv
    run -1 incr predict times.csv --size 2
    assert_contains "$output" "line 3: seconds must be a number above 0, not '-1'"
    printf 'device;kernel;size;seconds\ng;k;1.024;0,5\n' >times.csv
    run -1 incr predict times.csv --size 2
    assert_contains "$output" "decimals or thousands"
    printf 'device,kernel,size,seconds\ng,k,100,1,5\n' >times.csv
    run -1 incr predict times.csv --size 2
    assert_contains "$output" "line 2 has more cells than the header"
    make_report run.json
    run -1 incr predict - --size 2 <run.json
    assert_contains "$output" "give a report as a plain file"
    run -2 incr predict times.csv --size 0
    run -2 incr predict times.csv
    assert_contains "$output" "--size"
}

@test "the larger half of measured GPU series is predicted within 2%" {
    need_part CSV
    need_data gpu-kernel-times.csv
    local table=$INCR_TEST_DATA/gpu-kernel-times.csv sizes
    tail -n +2 "$table" | sort -t, -k3,3n | awk -F, '
        { row[NR] = $0; series[NR] = $1 "," $2; count[$1 "," $2]++ }
        END { print "device,kernel,size,seconds" >"small.csv"
              for (i = 1; i <= NR; i++)
                  print row[i] >(2 * ++seen[series[i]] <= count[series[i]] ? "small.csv" : "large.csv") }'
    sizes=$(cut -d, -f3 large.csv | sort -un | paste -sd,)
    incr predict small.csv --size "$sizes" --json >predicted.json
    run -0 jq -Rn --slurpfile predicted predicted.json '
        ($predicted[0] | INDEX("\(.device),\(.kernel),\(.size)")) as $by_key
        | [inputs | split(",") | (.[3] | tonumber) as $truth | $by_key[.[:3] | join(",")]
           | {error: (.seconds / $truth - 1 | fabs),
              inside: (.interval[0] <= $truth and $truth <= .interval[1])}]
        | {rows: length, error: (map(.error) | add / length),
           inside: ((map(select(.inside)) | length) / length)}' large.csv
    echo "# $(jq -c . <<<"$output")" >&3
    assert_json "$output" '.rows > 590 and .error <= 0.02 and .inside >= 0.9'
}

@test "the BSP model fits lambda on one GPU and carries it to another" {
    cat >model.json <<'END'
{"kernel": "product", "threads": "n^2", "compute_cycles": "2 * n", "local_accesses": "(n + n) / 2",
 "global_accesses": "3*log2(n)", "l2_hits": "log2(n)",
 "gpus": [{"name": "old", "clock_mhz": 1000, "cores": 1024},
          {"name": "new", "clock_mhz": 2000, "cores": 4096, "global_cycles": 100}],
 "measured": {"gpu": "old", "size": 1024, "seconds": 0.01}}
END
    run -0 incr predict --bsp model.json --size 1024,2048 --json
    # Cycles: 7 * 1024 + 10 * 250 + 20 * 500 on the old, and 7 * 2048 + 11 * 250 + 22 * 100 on the new.
    assert_near "$output" '.[0].seconds' 0.01
    assert_near "$output" '.[0].lambda' '(1024 * 19668 / 1e9 / 0.01)'
    assert_near "$output" '.[3].seconds' '(0.01 * 4 / 8 * 19286 / 19668)'

    local clean=$output
    run -0 incr predict --bsp <(printf '\xef\xbb\xbf' && cat model.json) --size 1024,2048 --json
    [ "$output" = "$clean" ]
    run -1 incr predict --bsp <(jq '.gpus[1].cores = "4096"' model.json) --size 1
    assert_contains "$output" "cores must be a number"
    run -1 incr predict --bsp <(jq '.measured.seconds = null' model.json) --size 1
    assert_contains "$output" "seconds must be a number"

    sed -i 's/2 \* n/2n/' model.json
    run -1 incr predict --bsp model.json --size 1
    assert_contains "$output" "compute_cycles must be a number or a formula"
    sed -i 's/l2_hits/l3_hits/' model.json
    run -1 incr predict --bsp model.json --size 1
    assert_contains "$output" "l3_hits"
}

@test "a whole run is predicted on each subset, with its split, speed-up and efficiency" {
    make_report run.json
    run -0 incr predict run.json --scale 10 --json
    assert_json "$output" 'map(.devices) == [["cpu"], ["opencl0"], ["cpu", "opencl0"]]'
    assert_near "$output" '.[0].seconds' 2
    assert_json "$output" '.[0].note | test("no report")'
    assert_near "$output" '.[2].seconds' 1
    assert_near "$output" '.[2].speedup' 2
    assert_near "$output" '.[2].efficiency' 1
    run -0 incr predict run.json --devices cpu:12,opencl0 --json
    assert_near "$output" '.[0].seconds' 0.05
    assert_near "$output" '.[0].split[] | select(.device == "cpu").share' 0.75
    run -2 incr predict run.json --devices cuda0
    assert_contains "$output" "they have cpu,opencl0"
}

@test "a run's time is the same if its work is spread over 5,000 codelets, some of one name" {
    make_report one.json
    jq '.codelets[0] as $one | .codelets = [range(5000) as $i | $one | .id = $i | .name = "k\($i % 4000)"
        | (.devices[] | .tasks, .sizes[].tasks) /= 5000]' one.json >many.json
    run -0 incr predict one.json --scale 10 --json
    local seconds
    seconds=$(jq -c 'map(.seconds)' <<<"$output")
    incr predict many.json --scale 10 --json >predicted.json
    jq -e --argjson one "$seconds" '([map(.seconds), $one] | transpose | all(.[0] / .[1] - 1 | fabs < 1e-6))
        and (.[0].split | length == 4000)' predicted.json
}

@test "transfers count, and two reports tell a fixed cost from a growing one" {
    make_report small.json cpu_tasks=0 gpu_tasks=100 wait_us=750 lost_us=50000
    make_report large.json cpu_tasks=0 gpu_tasks=400 wait_us=750 lost_us=50000
    run -0 incr predict small.json large.json --scale 10 --json
    assert_near "$output" '.[0].seconds' 4.05
    assert_json "$output" '.[0].note == null'
    run -0 incr predict small.json large.json --scale 10 --run-seconds 0.3,0.9 --json
    assert_near "$output" '.[0].seconds' 8.1
    # Twice the side took four times the tasks.
    run -0 incr predict small.json large.json --run-sizes 10,20 --size 60 --json
    assert_near "$output" '.[0].seconds' 3.65
    run -1 incr predict small.json large.json --run-sizes 10,20 --size 1e200
    assert_contains "$output" "too large to count"
    run -0 incr predict large.json --scale 10 --json
    assert_json "$output" '.[0] | .interval[0] < 4.05 and .interval[1] > 4.5 and .note != null'
}

@test "the policy's own report predicts its codelet" {
    incr run --report run.json -- paced --tasks=8 nap
    assert_policy incremental
    run -0 incr predict run.json --size 3e6 --json
    assert_json "$output" '.[0] | .device == "cpu" and .kernel == "nap" and .unit == "flops"'
    assert_near "$output" '.[0].seconds' "$(jq '.codelets[0].devices[0].learned_us * 3e-6' run.json)"
}

# tiled SIDE [KEY=JSON...]: SIDE.json, with 400 tiles on each device. Their bytes grow as the square
# of the side, and their times as its cube: the run takes (SIDE / 10)^3 * 0.1 s.
tiled() {
    make_report "$1.json" unit='"bytes"' size=$(($1 ** 2)) cpu_us=$(($1 ** 3)) \
        gpu_us="$(jq -n "$1 * $1 * $1 / 4")" "${@:2}"
}

@test "a program that keeps its tiles and grows them is predicted by their own curve" {
    tiled 10 && tiled 20 && tiled 30
    run -0 incr predict 10.json 20.json --run-sizes 10,20 --size 15,40 --devices cpu,opencl0 --json
    assert_json "$output" 'all(.growth == "larger_tasks")'
    assert_near "$output" '.[0].seconds' 0.3375
    assert_near "$output" '.[1].seconds' 6.4
    run -0 incr predict 30.json 10.json 20.json --scale 4 --json
    assert_near "$output" '.[0].seconds' 43.2
    assert_near "$output" '.[2].seconds' 21.6
    run -0 incr predict 10.json 20.json --size 1600 --json
    assert_near "$output" '.[0].seconds' 0.064
    run -0 incr predict 10.json 20.json --scale 4
    assert_contains "$output" "a larger run has larger tasks"
}

@test "tiles may grow in number and size at once, on a device that met only the small ones" {
    tiled 10 cpu_tasks=4 && tiled 20 cpu_tasks=0 gpu_tasks=1616
    run -0 incr predict 10.json 20.json --scale 16 --devices cpu --json
    assert_json "$output" '.[0].growth == "both"'
    assert_near "$output" '.[0].seconds' '(4 * 1616 * 0.064 / 4)'
}

@test "tasks that state no size are taken to grow with the problem" {
    tiled 10 size=1 && tiled 20 size=1
    run -0 incr predict 10.json 20.json --run-sizes 10,20 --size 40 --devices cpu,opencl0 --json
    assert_near "$output" '.[0].seconds' 6.4
}

@test "a rate that rose with the size is not averaged away" {
    make_report small.json cpu_tasks=100 gpu_tasks=0 cpu_us=700 # it fitted in a cache
    make_report large.json cpu_tasks=800 gpu_tasks=0
    run -0 incr predict small.json large.json --scale 1,10 --json
    assert_near "$output" '.[0].seconds' 0.2
    assert_json "$output" '.[1] | .growth == "more_tasks" and .interval[0] < 2 and .seconds > 2
        and (.note | test("grow faster"))'
}

@test "runs that are mostly fixed cost give a wide interval" {
    make_report small.json cpu_tasks=16 gpu_tasks=0 lost_us=200000
    make_report large.json cpu_tasks=128 gpu_tasks=0 lost_us=200000
    run -0 incr predict small.json large.json --scale 10 --json
    assert_near "$output" '.[0].seconds' 0.52
    assert_json "$output" '.[0] | .interval[1] > 0.7 and (.note | test("fixed cost"))'
}

@test "a fixed cost that hides the work does not flatten the prediction" {
    make_report small.json cpu_tasks=40 gpu_tasks=0 lost_us=90000
    make_report large.json cpu_tasks=320 gpu_tasks=0 lost_us=25000
    run -0 incr predict small.json large.json --scale 10 --json
    assert_json "$output" '.[0] | .seconds > 0.8 and .seconds < 1.05 and (.note | test("fixed cost"))'
}

@test "a larger run is never predicted to be shorter without the reason" {
    make_report cold.json cpu_tasks=100 gpu_tasks=0 lost_us=900000
    make_report large.json cpu_tasks=400 gpu_tasks=0
    run -0 incr predict cold.json large.json --scale 1.5 --json
    assert_json "$output" '.[0] | .seconds >= 0.1 and (.note | test("report 1 .925 ms., which took longer"))'
    run -0 incr predict large.json --scale 1.5 --devices cpu:16 --json
    assert_json "$output" '.[0].note | test("report 1 .100 ms., which had other workers")'
    # A line through these three passes below the last.
    make_report middle.json cpu_tasks=200 gpu_tasks=0
    run -0 incr predict cold.json middle.json large.json --run-seconds 1,1.1,3 --scale 1.01 --json
    assert_json "$output" '.[0].seconds >= 3'
    cubic 100 200 400 600 800 1000 | sed '$s/,1.001,/,9,/' >times.csv
    run -0 incr predict times.csv --size 1100 --json
    assert_json "$output" '.[0] | .seconds < 9 and (.note | test("shorter than a time measured"))'
}
