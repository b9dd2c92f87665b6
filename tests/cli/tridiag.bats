#!/usr/bin/env bats

load helpers

setup() {
    common_setup
    need_program incr-tridiag
}

# npy SHAPE VALUE...: a .npy file of integers from 0 to 255.
npy() {
    printf '\x93NUMPY\1\0\x76\0%-117s\n' "{'descr': '|u1', 'fortran_order': False, 'shape': $1, }"
    shift
    printf '%b' "$(printf '\\x%02x' "$@")"
}

# A table's numbers, rounded, on one line.
rounded() {
    awk -F, '{ for (i = 1; i <= NF; i++) printf "%.9g%s", $i, i < NF ? " " : "|" }' "$1"
}

@test "tridiag: a batch gives its known solutions, with and without the corners" {
    local matrices=(2 1 1 3 2 2 4 4 4 9 9 9 1 1 3 1 1 2)
    npy '(4, 2, 3)' "${matrices[@]}" 6 12 14 29 25 13 >open.npy
    run -0 --separate-stderr incr-tridiag open.npy --check --json -o x.csv
    assert_json "$output" '.systems == 2 and .size == 3 and .residual < 1e-15'
    [ "$(rounded x.csv)" = "1 2 3|3 2 1|" ]

    npy '(4, 2, 3)' "${matrices[@]}" 12 12 17 32 25 19 >cyclic.npy
    run -0 incr-tridiag cyclic.npy --cyclic --tile 1 -o x.csv
    [ "$(rounded x.csv)" = "1 2 3|3 2 1|" ]
    assert_policy incremental
}

@test "tridiag: one system may be a table of equations" {
    printf 'i;a;b;c;d\n1;0;4;1;6\n2;1;4;1;12\n3;1;4;0;14\n' >system.csv
    run -0 incr-tridiag system.csv --columns a,b,c,d -o x.csv
    [ "$(rounded x.csv)" = "1 2 3|" ]
    cut -d';' -f2- system.csv | tail -n +2 >bare.csv
    run -0 incr-tridiag bare.csv -o x.csv
    [ "$(rounded x.csv)" = "1 2 3|" ]
    run -1 incr-tridiag <(tail -n +2 system.csv)
    assert_contains "$output" "the shape is (3, 5), not (4, systems, n)"
}

@test "tridiag: names say which column or row is which, or the table is refused" {
    local header
    for header in upper,diagonal,lower,right '# Super-diagonal,Main,sub_diag,RHS' c,b,a,d du,d,dl,b; do
        printf '%s\n' "$header" 1,4,0,6 2,4,1,15 1,4,2,20 0,4,1,19 >system.csv
        run -0 incr-tridiag system.csv -o x.csv
        [ "$(rounded x.csv)" = "1 2 3 4|" ]
    done
    printf '%s\n' ,0,1,2 right,6,15,16 upper,1,2,0 lower,0,1,2 diagonal,4,4,4 >rows.csv
    run -0 incr-tridiag rows.csv --header 1 -o x.csv
    [ "$(rounded x.csv)" = "1 2 3|" ]
    for header in oben,mitte,unten,rechts '# upper,centre,lower,y'; do
        printf '%s\n' "$header" 1,4,0,6 2,4,1,15 0,4,2,16 >system.csv
        run -1 incr-tridiag system.csv
        assert_contains "$output" "the header does not say which columns"
    done
}

@test "tridiag: a zero pivot is reported with its system and row, and nothing is written" {
    npy '(4, 2, 3)' 0 1 1 0 1 1 4 4 4 1 1 4 1 1 0 1 1 0 1 1 1 1 1 1 >bad.npy
    for workers in cpu_only opencl_only; do
        $workers
        run -1 incr-tridiag bad.npy -o x.npy
        assert_contains "$output" "system 1, row 1 (counting from 0): the pivot is zero"
        [ -z "$(find . -name '*x.npy*')" ]
    done
}

@test "tridiag: a NaN is placed by the file's own three indices" {
    {
        printf '\x93NUMPY\1\0\x76\0%-117s\n' \
            "{'descr': '>f2', 'fortran_order': False, 'shape': (4, 2, 3), }"
        printf '\x3c\0%.0s' {1..17} && printf '\x7e\0' && printf '\x3c\0%.0s' {1..6}
    } >nan.npy
    run -1 incr-tridiag nan.npy
    assert_contains "$output" "read 4 planes x 2 rows x 3 columns"
    assert_contains "$output" "plane 3, row 2, column 3: nan"
}

@test "tridiag: generated batches pass the check under any policy and precision" {
    run -0 --separate-stderr incr-tridiag --systems 1001 -n 77 --precision single --check --json
    assert_json "$output" '.residual > 1e-9 and .residual < 1e-6'
    assert_policy incremental
    use_policy dmdas
    run -0 --separate-stderr incr-tridiag --systems 1001 -n 77 --cyclic --tile 100 --check --json
    assert_json "$output" '.residual < 1e-15 and .tile == 100'
    assert_policy dmdas
}

@test "tridiag: an OpenCL device solves every shape" {
    opencl_only
    for shape in "-n 1 --cyclic" "-n 8" "-n 17 --cyclic"; do
        # shellcheck disable=SC2086 # several options
        run -0 --separate-stderr incr-tridiag --systems 200 --tile 70 $shape --check --json
        assert_json "$output" '.residual < 1e-15 and .cpu_workers == 0'
    done
    hybrid
    run -0 --separate-stderr incr-tridiag --systems 5000 -n 50 --tile 99 --check --json
    assert_json "$output" '.residual < 1e-15 and .opencl_workers == 1'
    assert_policy incremental
}
