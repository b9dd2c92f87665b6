#!/usr/bin/env bats
load helpers

@test "the tarball holds every file of the repository, and nothing that was built" {
    git -C "$INCR_SOURCE" ls-files >tracked || skip "not a git clone"
    unpack_release release
    run -1 grep -vxF -f <(cd release && find . ! -type d | cut -c 3-) \
        <(grep -vE '^\.(ci/|gitignore|gitattributes)' tracked)
    run -0 find release -name '*.o' -o -name '*.log' -o -name '*.trs' -o -name '*.inc'
    [ -z "$output" ]
}

# `make check` has run the whole suite already, so one file of it will do.
@test "make distcheck passes" {
    unpack_release release
    cd release
    ./configure --with-starpu="$(starpu_series)" \
        PKG_CONFIG_PATH="$(build_variable STARPU_LIBDIR)/pkgconfig:${PKG_CONFIG_PATH:-}"
    make -j "$(nproc)" distcheck TESTS=tests/cli/loading.bats
}
