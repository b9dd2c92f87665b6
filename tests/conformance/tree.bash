# One tree of StarPU's source gives its tests and examples, and a library with blocking drivers and
# bubbles.
# shellcheck disable=SC2154 # the variables come from the script `check`

tree=$deps/conformance
# shellcheck disable=SC2034 # for the script `check`
tree_flags=(-DSTARPU_BUBBLE -I"$tree/include" -I"$tree/source/include"
    -L"$tree/src/.libs" -lstarpu-1.4)

configure_tree() {
    local options=(--enable-build-tests --enable-quick-check --enable-blocking-drivers
        --disable-cuda --disable-icc CFLAGS=-O0 CXXFLAGS=-O0)
    if command -v mpicc >/dev/null; then options+=(--enable-mpi); else options+=(--disable-mpi); fi
    if pkg-config --exists fxt; then options+=(--with-fxt); fi
    unpack "$1" "$tree" && configure_starpu "$tree" "$tree/unused" "${options[@]}"
}

# Fails if the source cannot be had.
need_tree() {
    local tarball
    [ ! -e "$tree/tests/Makefile" ] || return 0
    tarball=$(get_tarball) && step conformance-configure "Configuring StarPU's tests" \
        configure_tree "$tarball"
}

# Only the library gets bubbles. They change a handle's layout, which some of the tests rely on.
build_tree_library() {
    make -C "$tree/src" -j "$(nproc)" DEFS='-DHAVE_CONFIG_H -DSTARPU_BUBBLE'
}

# tree_variable FOLDER NAME: its words, one a line.
tree_variable() {
    make -s -C "$tree/$1" --eval "print: ; @printf '%s\n' \$($2)" print
}

# build_tree_programs FOLDER PROGRAM...: they link the StarPU that the project was built for, and
# not the tree's, which is also why libtool can be left out.
build_tree_programs() {
    local libraries
    libraries="$(starpu_flags --libs) -Wl,-rpath,$libdir"
    [[ $1 != mpi/* ]] || libraries="-lstarpumpi-$series $libraries"
    libraries+=" $(tree_variable "$1" LIBS | grep -v '\.la$' | xargs)"
    # shellcheck disable=SC2016 # make fills these in
    make -k -C "$tree/$1" -j "$(nproc)" "${@:2}" LIBS="$libraries" \
        LINK='$(CC) $(AM_CFLAGS) -rdynamic -o $@' CXXLINK='$(CXX) -rdynamic -o $@'
}
