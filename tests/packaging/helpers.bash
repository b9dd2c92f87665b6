# These tests build their own copy of the project, from the release tarball.

# shellcheck source=tests/cli/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../cli/helpers.bash"
# shellcheck disable=SC2034 # bats reads it
BATS_TEST_TIMEOUT=1200
unset MAKEFLAGS MAKELEVEL
# Only the plumbing is tested here, so the compiler need not optimise.
export CFLAGS=-O0

# unpack_release FOLDER
unpack_release() {
    local name
    name=$(build_variable PACKAGE_TARNAME)-$(build_variable PACKAGE_VERSION).tar.gz
    [ -e "$BATS_RUN_TMPDIR/$name" ] || {
        make -s -C "$INCR_BUILD" dist && mv "$INCR_BUILD/$name" "$BATS_RUN_TMPDIR"
    }
    mkdir "$1"
    tar -xf "$BATS_RUN_TMPDIR/$name" -C "$1" --strip-components=1
}
