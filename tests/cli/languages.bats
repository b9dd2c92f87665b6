#!/usr/bin/env bats
# docs/languages.md: its commands are run as they stand, and its code is the examples' code.
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load helpers

page=$INCR_SOURCE/docs/languages.md

# block_of SECTION KIND: the text of that section's code block of that kind.
block_of() {
    awk -v title="## $1" -v fence="\`\`\`$2" '
        /^## / { in_section = $0 == title }
        /^```/ { in_block = $0 == fence; next }
        in_section && in_block' "$page"
}

# follow SECTION KIND FILE
follow() {
    local line code
    [ -e "$INCR_BUILD/.libs/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
    hybrid
    cp "$INCR_SOURCE/examples/languages/$3" .
    code=$(block_of "$1" "$2")
    [ -n "$code" ]
    while read -r line; do
        assert_contains "$(cat "$3")" "$line"
    done <<<"$code"
    PKG_CONFIG_PATH=$INCR_BUILD run -0 --separate-stderr bash -ec "$(block_of "$1" sh)"
    [ "$output" = "5 5" ]
    assert_contains "$stderr" opencl0
    assert_policy incremental
}

@test "a loop runs under the policy from C++" {
    need_program c++
    follow C++ cpp saxpy.cpp
}

@test "a loop runs under the policy from Fortran" {
    need_program gfortran
    follow Fortran fortran saxpy.f90
}

@test "a loop runs under the policy from Python" {
    need_python
    follow Python python saxpy.py
}
