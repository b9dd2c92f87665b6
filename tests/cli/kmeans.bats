#!/usr/bin/env bats
# incr-kmeans.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr

load helpers

setup() {
    common_setup
    need_program incr-kmeans
}

kmeans() {
    run -0 --separate-stderr incr-kmeans --json --check "$@"
    assert_json "$output" '.policy == "incremental" and .check == "passed"'
    assert_policy incremental
}

# Two squares of side 2, so each point is sqrt(2) from its centre. The first two are in one square.
write_squares() {
    local shift=${1:-0} point
    echo x,y >squares.csv
    for point in 0,0 2,0 2,2 10,0 10,2 12,0 12,2 0,2; do
        echo "$((${point%,*} + shift)),${point#*,}"
    done >>squares.csv
}

# fails_with STATUS MESSAGE ARGUMENTS...
fails_with() {
    run "-$1" --separate-stderr incr-kmeans -o labels.csv --centres centres.csv "${@:3}"
    assert_contains "${stderr_lines[-1]}" "$2"
    [ -z "$output" ]
    [ -z "$(compgen -G 'labels*' || compgen -G 'centres*')" ]
}

@test "digits give scikit-learn's answer on CPUs, a device and both" {
    need_data digits.csv
    for workers in cpu_only opencl_only hybrid; do
        $workers
        kmeans "$INCR_TEST_DATA/digits.csv" -k 10 --init first --tile 500
        assert_json "$output" '.inertia - 1167859.384 | fabs < 0.001'
        assert_json "$output" '.sizes == [179, 120, 89, 178, 163, 370, 181, 199, 164, 154]'
        assert_json "$output" '.converged and .iterations == 14'
    done
}

@test "labels and centres are written in the input's units" {
    write_squares
    kmeans squares.csv -k 2 --init first -o labels.csv --centres centres.csv
    assert_json "$output" '.inertia == 16 and .sizes == [4, 4] and .converged'
    [ "$(xargs <labels.csv)" = "0 0 0 1 1 1 1 0" ]
    [ "$(xargs <centres.csv)" = "1,1 11,1" ]
}

@test "single precision keeps its digits far from the origin" {
    write_squares 1000000
    kmeans squares.csv -k 2 --init first --precision single
    assert_json "$output" '.inertia == 16 and .sizes == [4, 4]'
}

# write_clusters FILE COUNT WIDTH CENTRE...: COUNT points on a line, evenly spread around each centre.
write_clusters() {
    awk -v count="$2" -v width="$3" -v centres="${*:4}" 'BEGIN {
        for (i = 0; i < count; i++)
            for (c = 1; c <= split(centres, centre); c++)
                printf "%.17e\n", centre[c] + width * ((i * 0.6180339887) % 1 - 0.5)
    }' >"$1"
}

# assert_true_result FILE: by the file's own values, labels.csv has the nearest of centres.csv, and
# the inertia in $output is right.
assert_true_result() {
    local truth
    truth=$(paste "$1" labels.csv | awk 'NR == FNR { centre[NR - 1] = $1; next } {
            own = ($1 - centre[$2]) ^ 2
            inertia += own
            for (c in centre) wrong += ($1 - centre[c]) ^ 2 < own
        } END { printf "{wrong: %d, inertia: %.9e}", wrong, inertia }' centres.csv -)
    assert_json "$output" "$truth as \$true | \$true.wrong == 0 and
        (.inertia / \$true.inertia - 1 | fabs < 1e-3)"
}

@test "close centres far from the median are told apart, on CPUs and a device" {
    local options=(-k 4 --init first --tile 150 -o labels.csv --centres centres.csv)
    write_clusters single.csv 100 0.3 0 1 10000 10001
    write_clusters double.csv 100 0.3 0 1 1e10 10000000001
    for workers in cpu_only opencl_only; do
        $workers
        for precision in single double; do
            kmeans $precision.csv --precision $precision "${options[@]}"
            assert_json "$output" '.sizes == [100, 100, 100, 100] and .converged'
            assert_true_result $precision.csv
        done
    done
}

@test "single precision keeps the seconds of Unix times" {
    write_clusters times.csv 100 50 1700000000 1700000100 1700086400
    kmeans times.csv -k 3 --init first --precision single -o labels.csv --centres centres.csv
    assert_true_result times.csv
}

@test "where floats are too coarse, double precision is asked for, and is right" {
    write_clusters blurred.csv 100 3 0 100 1e7
    write_clusters merged.csv 100 0.1 0 1 2 1e9 1000000001
    for check in --json --check; do
        fails_with 1 "the inertia would be given as" blurred.csv -k 3 --init first --precision single $check
        fails_with 1 "need double precision" merged.csv -k 5 --init first --precision single $check
    done
    kmeans merged.csv -k 5 --init first -o labels.csv --centres centres.csv
    assert_true_result merged.csv
}

@test "points too close for any float are refused in single precision" {
    write_clusters tiny.csv 20 1e-51 0 1e-50
    fails_with 1 "too small for single precision" tiny.csv -k 2 --precision single
    kmeans tiny.csv -k 2
    assert_json "$output" '.sizes == [20, 20]'
}

@test "clusters of repeated points have no inertia in single precision either" {
    printf '%s\n' 0.1 0.7 0.1 12.3 0.7 >repeats.csv
    kmeans repeats.csv -k 3 --precision single
    assert_json "$output" '.inertia == 0 and (.sizes | sort) == [1, 2, 2]'
}

@test "double precision clusters groups that are 10^17 times as far apart as they are wide" {
    write_clusters narrow.csv 100 1e-12 0 0 0 4e-12 1e5
    fails_with 1 "use --precision double" narrow.csv -k 3 --precision single
    kmeans narrow.csv -k 3 -o labels.csv --centres centres.csv
    assert_json "$output" '(.sizes | sort) == [100, 100, 300]'
    assert_true_result narrow.csv
}

@test "the result depends on neither the tiles nor where they run" {
    # Each shape takes another blocking on the device, and leaves every block partly filled.
    for shape in "-k 70 --dimensions 19 --precision single" "-k 3 --dimensions 2" \
        "-k 21 --dimensions 5 --precision single"; do
        read -ra options <<<"$shape --points 1001 --max-iterations 4"
        cpu_only 1
        kmeans "${options[@]}" -o expected.npy --centres expected.csv
        for workers in opencl_only hybrid; do
            $workers
            kmeans "${options[@]}" --tile 300 -o labels.npy --centres centres.csv
            cmp labels.npy expected.npy
            cmp centres.csv expected.csv
        done
    done
}

@test "it runs under dmdas" {
    hybrid
    write_squares
    use_policy dmdas
    run -0 --separate-stderr incr-kmeans squares.csv -k 2 --init first --tile 3 --json
    assert_json "$output" '.policy == "dmdas" and .inertia == 16'
    assert_policy dmdas
}

@test "--max-iterations stops a run, with labels that fit the last centres" {
    write_squares
    kmeans squares.csv -k 2 --init first --max-iterations 1
    assert_json "$output" '.iterations == 1 and (.converged | not) and .sizes == [4, 4]'
}

@test "k-means++ finds separate groups, and its seed decides the result" {
    for group in {1..12}; do
        for member in {1..40}; do echo "$((group * 1000 + member % 2)),$((group % 3))"; done
    done >groups.csv
    kmeans groups.csv -k 12 --seed 1 -o first.csv
    assert_json "$output" '.inertia == 120 and (.sizes | unique) == [40]'
    kmeans groups.csv -k 12 --seed 1 -o again.csv
    kmeans groups.csv -k 12 --seed 2 -o other.csv
    cmp first.csv again.csv
    run -1 cmp first.csv other.csv
}

@test "identical points leave a cluster empty, with a warning" {
    printf '%s\n' 7 7 7 >same.csv
    kmeans same.csv -k 2
    assert_json "$output" '.inertia == 0 and .sizes == [3, 0]'
    assert_contains "$stderr" "empty clusters: 1 of 2"
}

@test ".npy files and --columns are read" {
    write_squares
    kmeans squares.csv -k 8 --columns x --init first --centres points.npy
    kmeans points.npy -k 1
    assert_json "$output" '.dimensions == 1 and .inertia == 208'
}

@test "centres too large for the device leave the work to the CPUs, with one message" {
    hybrid
    export STARPU_LIMIT_OPENCL_MEM=1
    local large=(--points 1000 --dimensions 128 -k 1000 --max-iterations 2)
    kmeans "${large[@]}"
    [ "$(grep -c "do not fit in its memory" <<<"$stderr")" = 1 ]
    opencl_only
    run -1 incr-kmeans "${large[@]}"
    assert_contains "$output" "there is no CPU worker"
}

@test "bad input gets one line that names the cause, and no output" {
    write_squares
    printf '%s\n' 1,2 3,4 5 6,7 >ragged.csv
    printf '%s\n' 1,2 3,4 5,NaN >nan.csv
    printf '%s\n' 1 2 3 4 5 6 7 9.97e36 >marker.csv
    printf '%s\n' 1e300 -1e300 >vast.csv
    fails_with 1 "missing.csv: " missing.csv -k 1
    fails_with 1 " 3" ragged.csv -k 1
    fails_with 1 " 3" nan.csv -k 1
    fails_with 1 "missing value" marker.csv -k 2
    fails_with 1 "overflow" vast.csv -k 1
    fails_with 1 "-k 9 is more than the number of points, 8" squares.csv -k 9
    fails_with 1 "not enough memory" --points 1e13
    fails_with 1 "No space left" squares.csv -k 2 --centres /dev/full
    fails_with 2 "-k" squares.csv
    fails_with 2 "--clusters must be at least 1" squares.csv -k 0
    fails_with 2 "--init" squares.csv -k 2 --init random
    fails_with 2 "--points" squares.csv -k 2 --points 5
}

@test "a header of numbers is asked about, and then given" {
    printf '%s\n' town,1990,2005 Ash,1,10 Elm,2,20 Oak,3,30 >towns.csv
    kmeans towns.csv -k 1 --columns 2- --header 1 --centres centre.csv
    [ "$(<centre.csv)" = 2,20 ]
    rm centre.csv
    printf '%s\n' 0 1.5 2.5 >series.csv
    fails_with 1 "give --header 1 if it names the columns, or else --header none" series.csv -k 1
    kmeans series.csv -k 1 --header 1
    assert_json "$output" '.points == 2'
    kmeans series.csv -k 1 --header none
    assert_json "$output" '.points == 3'
    fails_with 2 "--header must be a line's number" series.csv -k 1 --header yes
}

@test "the best of several starts is kept, with its own labels and centres" {
    write_clusters many.csv 12 1.5 {0..58..2}
    local single options=(many.csv -k 30 -o labels.csv --centres centres.csv)
    kmeans "${options[@]}" --starts 1
    single=$(jq .inertia <<<"$output")
    kmeans "${options[@]}"
    assert_json "$output" ".starts == 20 and .inertia < 0.99 * $single"
    assert_true_result many.csv
    mv labels.csv best.csv
    hybrid
    kmeans "${options[@]}" --self-sizing
    cmp labels.csv best.csv
    kmeans many.csv -k 30 --init first
    assert_json "$output" '.starts == 1'
    rm labels.csv centres.csv
    fails_with 2 "--starts needs --init kmeans++" many.csv -k 2 --init first --starts 2
}
