#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets stderr

load helpers

setup() {
    common_setup
    need_program incr-cholesky
    # L is (2 0 0, 6 1 0, -8 5 3), so the determinant is 36.
    printf '4,12,-16\n12,37,-43\n-16,-43,98\n' >a.csv
}

# identity_but N PIVOT VALUE: the identity matrix, with another value at one place of its diagonal.
identity_but() {
    printf '%%%%MatrixMarket matrix coordinate real symmetric\n%d %d %d\n' "$1" "$1" "$1"
    seq "$1" | awk -v at="$2" -v value="$3" '{ print $1, $1, $1 == at ? value : 1 }'
}

@test "cholesky: a known matrix gives its factor and determinant, with any tile" {
    for tile in 1 2 100; do
        run -0 --separate-stderr incr-cholesky a.csv --tile "$tile" --json -o l.csv
        assert_json "$output" '(.logdet - (36 | log) | fabs) < 1e-12 and .gflops > 0'
        [ "$(xargs <l.csv)" = "2,0,0 6,1,0 -8,5,3" ]
    done
    assert_contains "$stderr" "read 3 rows x 3 columns"
    assert_policy incremental
}

@test "cholesky: --rhs solves for one or several right sides" {
    printf '%s\n' -20 -43 192 >b.csv
    run -0 --separate-stderr incr-cholesky a.csv --tile 2 --rhs b.csv --check --json
    assert_json "$output" '(.solution | map(. * 1e9 | round)) == [1e9, 2e9, 3e9]'
    assert_json "$output" '.solution_residual < 1e-15'

    run -0 incr-cholesky a.csv --tile 2 --rhs a.csv -o x.npy
    run -0 --separate-stderr incr-cholesky x.npy --json
    assert_json "$output" '.size == 3 and (.logdet | fabs) < 1e-12'

    run -1 incr-cholesky -n 4 --rhs b.csv
    assert_contains "$output" "is 3 x 1, but the matrix needs one of 4 rows"
}

@test "cholesky: the generated matrix is the same for any tile, precision and policy" {
    run -0 --separate-stderr incr-cholesky -n 301 --tile 301 --json
    local logdet
    logdet=$(jq .logdet <<<"$output")
    run -0 --separate-stderr incr-cholesky -n 301 --tile 70 --precision single --check --json
    assert_json "$output" "(.logdet - $logdet | fabs) < 1e-3 and .residual > 1e-9"
    assert_policy incremental

    use_policy dmdas
    run -0 --separate-stderr incr-cholesky -n 301 --tile 37 --check --json
    assert_json "$output" "(.logdet - $logdet | fabs) < 1e-10 and .policy == \"dmdas\""
    assert_policy dmdas
}

@test "cholesky: bcsstk13 gives the published determinant" {
    need_data bcsstk13.mtx
    run -0 --separate-stderr incr-cholesky "$INCR_TEST_DATA/bcsstk13.mtx" --check --json
    assert_json "$output" '(.logdet - 38330.044617 | fabs) < 1e-6 and .residual < 1e-14'
    assert_policy incremental
}

@test "cholesky: an unfit matrix is refused with the entry or pivot, and the old output stays" {
    echo old >l.csv
    sed 's/^-16,-43/-16,-42/' a.csv >asymmetric.csv
    run -1 incr-cholesky asymmetric.csv --tile 2 -o l.csv
    assert_contains "$output" "entry (3, 2) is -42, but entry (2, 3) is -43"

    identity_but 50 33 -1 >indefinite.mtx
    run -1 incr-cholesky indefinite.mtx --tile 20 -o l.csv
    assert_contains "$output" "not positive definite: pivot 33 of 50"

    # Singular, though rounding leaves its last pivot just above zero.
    printf '2,2\n2,2\n' >singular.csv
    run -1 incr-cholesky singular.csv -o l.csv
    assert_contains "$output" "pivot 2 of 2"

    run -1 incr-cholesky <(head -n 2 a.csv) -o l.csv
    assert_contains "$output" "2 x 3, not square"
    run -1 incr-cholesky -n 1000000 -o l.csv
    assert_contains "$output" "a matrix of order 1000000"
    [ "$(cat l.csv*)" = old ]
}

logdet_on_cpus() {
    (cpu_only && incr-cholesky -n "$1" --json | jq .logdet)
}

# Two tiles need no GEMM. Each has several blocks of 64 columns, and a ragged edge.
@test "cholesky: an OpenCL device runs our own kernels, and finds the same bad pivot" {
    opencl_only
    run -0 --separate-stderr incr-cholesky -n 500 --tile 270 --check --json
    assert_json "$output" "(.logdet - $(logdet_on_cpus 500) | fabs) < 1e-10 and .cpu_workers == 0"
    identity_but 200 170 0 >singular.mtx
    run -1 incr-cholesky singular.mtx --tile 100
    assert_contains "$output" "pivot 170 of 200"
    assert_policy incremental
}

@test "cholesky: an OpenCL device runs CLBlast's GEMM, alone and beside a core" {
    need_slow "CLBlast is slow to compile"
    local logdet
    logdet=$(logdet_on_cpus 650)

    opencl_only
    run -0 --separate-stderr incr-cholesky -n 650 --tile 270 --check --json
    assert_json "$output" "(.logdet - $logdet | fabs) < 1e-10 and .cpu_workers == 0"

    hybrid
    run -0 --separate-stderr incr-cholesky -n 650 --tile 90 --check --json
    assert_json "$output" "(.logdet - $logdet | fabs) < 1e-10 and .opencl_workers == 1"
    assert_policy incremental
}

@test "the matrix and the right side each have an option for a header in doubt" {
    printf '%s\n' 0,1 4,0 0,16 >matrix.csv
    printf '%s\n' 0 8 16 >side.csv
    run -1 incr-cholesky matrix.csv --header 1 --rhs side.csv
    assert_contains "$output" "side.csv: cannot tell whether line 1 is a header or data; give --rhs-header 1"
    run -0 --separate-stderr incr-cholesky matrix.csv --header 1 --rhs side.csv --rhs-header 1 --json
    assert_json "$output" '.solution == [2, 1]'
    assert_policy incremental
}
