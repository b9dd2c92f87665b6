#!/usr/bin/env bats
# The Debian packages.
load ../packaging/helpers

setup_file() {
    local package
    export ROOT=$BATS_FILE_TMPDIR/root
    env -u CFLAGS make -C "$INCR_BUILD" deb
    for package in "$INCR_BUILD"/debian/*.deb; do
        dpkg-deb --extract "$package" "$ROOT"
    done
}

setup() {
    common_setup
    export STARPU_HOSTNAME=debian
    LD_LIBRARY_PATH=$(dirname "$ROOT"/usr/lib/*/pkgconfig)
    export LD_LIBRARY_PATH
}

@test "lintian has no error or warning" {
    lintian --allow-root --fail-on error,warning "$INCR_BUILD"/debian/*.changes
}

@test "one of Debian's StarPU examples runs under the packaged policy" {
    local example=(/usr/lib/*/starpu/examples/incrementer)
    [ -x "${example[0]}" ] || skip "needs starpu-examples"
    rm "$ROOT"/usr/lib/*/libstarpu-incremental.so # as without the -dev package
    "$ROOT/usr/bin/incr" run --strict -- "${example[0]}"
    assert_policy incremental
}

@test "the packaged Python module runs the packaged example" {
    PYTHONPATH=$ROOT/usr/lib/python3/dist-packages run -0 --separate-stderr \
        /usr/bin/python3 "$ROOT/usr/share/doc/starpu-incremental/examples/languages/heat.py"
    assert_contains "$output" "heat 100.000"
    assert_policy incremental
}
