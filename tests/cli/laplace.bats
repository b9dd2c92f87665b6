#!/usr/bin/env bats
# incr-laplace in one process. ranks.bats runs it under mpirun.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program incr-laplace
}

laplace() {
    run -0 --separate-stderr incr-laplace --json --check "$@"
    assert_json "$output" '.policy == "incremental" and .check == "passed"'
    assert_policy incremental
}

@test "two iterations give the values worked out on paper, and the edges stay" {
    printf '%s\n' 0,16,32,0 0,0,0,0 0,0,0,48 1,0,0,2 >grid.csv
    laplace grid.csv --iterations 2 --tile 3 -o out.csv
    assert_json "$output" '.iterations == 2 and .change == 4 and .tiles == [4] and .max == 48'
    printf '%s\n' 0,16,32,0 0,6,12,0 0,4,14,48 1,0,0,2 | diff - out.csv
}

@test "CPUs, a device and both write the same file" {
    for workers in cpu_only opencl_only hybrid; do
        $workers
        laplace --size 301 --tile 151 --iterations 13 -o "$workers.npy"
        cmp cpu_only.npy "$workers.npy"
        laplace --size 23 --tile 12 --max-error 0.01 -o "$workers-solved.npy"
        cmp cpu_only-solved.npy "$workers-solved.npy"
    done
}

@test "a written grid carries on where it stopped" {
    laplace --size 37 --iterations 5 --precision single -o half.npy
    laplace half.npy --iterations 4 --precision single --tile 10 -o resumed.npy
    laplace --size 37 --iterations 9 --precision single -o whole.npy
    cmp resumed.npy whole.npy
}

@test "--tolerance stops at the first iteration that meets it" {
    laplace --size 30 --tolerance 1e-5
    assert_json "$output" '.converged and .change <= 1e-5'
    run -1 --separate-stderr incr-laplace --json --size 30 --tolerance 1e-5 -o out.npy \
        --iterations $(($(jq .iterations <<<"$output") - 1))
    [ -s out.npy ]
    assert_json "$output" '.converged == false and .change > 1e-5'
    assert_contains "$stderr" "not converged"
}

# saddle ROWS COLUMNS OFFSET GUESS: the edges of x^2 - y^2 + OFFSET, which solves the grid's
# equations exactly, around a first guess that is an awk expression in x, y, exact and bump.
saddle() {
    awk -v rows="$1" -v columns="$2" -v offset="$3" 'BEGIN {
        for (y = 0; y < rows; y++) for (x = 0; x < columns; x++) {
            exact = x * x - y * y + offset
            bump = sin(3.14159265358979 * x / (columns - 1)) * sin(3.14159265358979 * y / (rows - 1))
            cell = y % (rows - 1) && x % (columns - 1) ? '"$4"' : exact
            printf "%.17g%s", cell, x + 1 < columns ? "," : "\n"
        } }'
}

@test "by default it stops on an estimate that is small, and not below the true error" {
    local rows columns offset guess options error
    while read -r rows columns offset guess options; do
        saddle "$rows" "$columns" "$offset" "$guess" >grid.csv
        # shellcheck disable=SC2086 # several words
        laplace grid.csv --header none -o out.csv $options
        error=$(paste <(tr , '\n' <out.csv) <(saddle "$rows" "$columns" "$offset" exact | tr , '\n') |
            awk '{ d = $1 - $2; if (d * d > most) most = d * d } END { print sqrt(most) }')
        assert_json "$output" ".converged and .method == \"chebyshev\" and .iterations < 10 * $rows
            and $error <= .estimated_error and .estimated_error <= ([.max, -.min] | max) *
            (if .precision == \"single\" then 3e-5 else 1e-6 end)"
    done <<'CASES'
60 50 0.5 0
60 60 0.5 exact+900*bump
40 70 1e5 rand()*1e7 --tile=30
9 300 0.5 0
3 3 0.5 7
50 50 0.5 0 --precision=single
CASES
    laplace --size 40 --max-error 1e-10
    assert_json "$output" '.converged and .estimated_error <= 1e-10'
}

@test "an error that cannot be reached gives the output, the cause and status 1" {
    run -1 --separate-stderr incr-laplace --json --size 30 --max-error 1e-9 --precision single -o a.npy
    assert_json "$output" '.converged == false and .estimated_error < 1e-4'
    assert_contains "$stderr" "rounding allows no less"
    run -1 --separate-stderr incr-laplace --json --size 30 --max-error 1e-9 --iterations 20 -o b.npy
    assert_json "$output" '.converged == false and .iterations == 20'
    [ -s a.npy ] && [ -s b.npy ]
}

@test "a grid that is all edge, or no iteration, changes nothing" {
    printf '%s\n' 1,2,3 4,5,6 >edge.csv
    laplace edge.csv --iterations 3 -o out.csv
    diff edge.csv out.csv
    run -0 --separate-stderr incr-laplace --size 9 --iterations 0 --check --json
    assert_json "$output" '.iterations == 0 and .change == 0 and .error == 0'
}

@test "a large grid's heat map is reduced" {
    for _ in 1 2 3 4 5 6 7; do seq -s, 5000; done >wide.csv
    laplace wide.csv --iterations 1 -o map.png
    # The header gives the width and the height: 1667 and 3.
    [ "$(od -An -j16 -N8 -tx1 map.png)" = " 00 00 06 83 00 00 00 03" ]
}

@test "beside a device, whole tiles stop crossing the bus" {
    hybrid
    laplace --size 64 --tile 32 --iterations 200
    # The 4 tiles may move at the start and at 6 reviews, and one may go there and back to probe.
    assert_json "$output" '.device_moves <= 4 * 7 + 4 * 6'
}

@test "tiles are cut to fit a device with little memory" {
    opencl_only
    STARPU_LIMIT_OPENCL_MEM=1 run -0 --separate-stderr \
        timeout 100 incr-laplace --size 400 --tile 400 --iterations 3 --check --json
    assert_json "$output" '.check == "passed" and .tiles[0] >= 10'
    assert_policy incremental
}

@test "bad input is named, and leaves no output" {
    printf '%s\n' 1,2,3 4,x,6 7,8,9 >word.csv
    printf '%s\n' 1e308,1e308,1e308{,,} >huge.csv
    while IFS='|' read -r wanted message arguments; do
        # shellcheck disable=SC2086 # several words
        run "-$wanted" --separate-stderr incr-laplace -o out.npy $arguments
        assert_contains "${stderr_lines[-1]}" "$message"
        [ -z "$output$(compgen -G 'out*')" ]
    done <<'CASES'
1|No such file|missing.npy
1|"x" is not a number|word.csv
1|too large to add|huge.csv
1|not enough memory|--size 16000000
2|must not be negative|--tolerance -1
2|not both|--tolerance 1 --max-error 1
2|one share for each rank|--split 1,2
CASES
}
