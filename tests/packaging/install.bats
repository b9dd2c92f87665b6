#!/usr/bin/env bats
# `make install` from the tarball. The tests run with the sources and the build moved away.
# shellcheck disable=SC2046 # compiler flags are lists of words
load helpers

setup_file() {
    export PREFIX=$BATS_FILE_TMPDIR/prefix SOURCES=$BATS_FILE_TMPDIR/sources
    unpack_release "$SOURCES"
    cd "$SOURCES" || return
    ./configure --prefix="$PREFIX" --with-starpu="$(starpu_series)" \
        PKG_CONFIG_PATH="$(build_variable STARPU_LIBDIR)/pkgconfig:${PKG_CONFIG_PATH:-}"
    make -j "$(nproc)"
    # Where release 0.1.0 has its module.
    mkdir -p "$PREFIX/share/modulefiles" && touch "$PREFIX/share/modulefiles/starpu-incremental"
    make install 2>"$BATS_FILE_TMPDIR/install.errors"
    mv "$SOURCES" "$SOURCES.away"
}

setup() {
    common_setup
    export PATH=$PREFIX/bin:$PATH PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
}

@test "the installed incr runs and compares programs" {
    run -0 incr run -- toy
    assert_policy incremental
    run -0 --separate-stderr incr compare --columns eager,incremental --repeats 1 --cutoff 0 \
        --json -- toy
    assert_json "$output" 'all(.columns[]; .status == "ok")'
    assert_contains "$(incr env)" "=$(realpath "$PREFIX")/lib/libstarpu-incremental.so"
}

@test "an installed application runs, its OpenCL kernels included" {
    [ -e "$INCR_BUILD/incr-mandelbrot" ] || skip "the applications are not built"
    opencl_only
    run -0 "$PREFIX/bin/incr-mandelbrot" --width 64 --check
    assert_policy incremental
}

@test "every installed program and subcommand has a man page that names it" {
    local name
    need_program help2man
    for name in $(ls "$PREFIX/bin") $(incr --help | sed -n '/Commands:/,/Options:/s/^  \([a-z][a-z-]*\) .*/incr-\1/p'); do
        grep -E "^$name \\\\- [a-zA-Z].{15}" "$PREFIX/share/man/man1/$name.1"
    done
    [ -e "$PREFIX/share/man/man1/incr-compare.1" ]
}

@test "pkg-config's flags alone link the policy in" {
    cc -o linked "$INCR_SOURCE/tests/programs/toy.c" $(pkg-config --cflags --libs starpu-incremental)
    STARPU_SCHED=incremental run -0 ./linked
    assert_policy incremental
}

@test "a CMake project finds the policy by pkg-config" {
    need_program cmake
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(INCR REQUIRED IMPORTED_TARGET starpu-incremental)
add_executable(user "$INCR_SOURCE/tests/programs/toy.c")
target_link_libraries(user PkgConfig::INCR)
END
    cmake -B out . && cmake --build out
    STARPU_SCHED=incremental run -0 out/user
    assert_policy incremental
}

@test "find_package gives the policy, and builds the installed examples with the kit and grids" {
    need_program cmake
    unset PKG_CONFIG_PATH
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.13)
project(user C)
find_package(starpu-incremental \${WANTED} REQUIRED)
add_executable(user "$INCR_SOURCE/tests/programs/toy.c")
target_link_libraries(user starpu-incremental::policy -Wl,--as-needed)
END
    run -1 cmake -B out . -DCMAKE_PREFIX_PATH="$PREFIX" -DWANTED=99
    run -1 cmake -B out . -DWANTED='COMPONENTS;nothing'
    assert_contains "$output" "no component 'nothing'"
    cmake -B out . -DWANTED=0.1 && cmake --build out
    export STARPU_SCHED=incremental
    run -0 out/user
    assert_policy incremental

    [ -e "$PREFIX/lib/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
    cmake -B examples "$PREFIX/share/doc/starpu-incremental/examples" -DCMAKE_PREFIX_PATH="$PREFIX"
    cmake --build examples
    hybrid
    run -0 examples/saxpy
    ldd examples/wave | grep -F "$PREFIX/lib/libstarpu-incremental-grid.so"
}

@test "the installed Python package needs no library path" {
    need_python
    unset PYTHONDONTWRITEBYTECODE LD_LIBRARY_PATH
    eval "$(incr env | grep PYTHONPATH)"
    assert_contains "$PYTHONPATH" "$(realpath "$PREFIX")/"
    run -0 --separate-stderr python3 "$PREFIX/share/doc/starpu-incremental/examples/languages/heat.py"
    assert_contains "$output" "heat 100.000"
    assert_policy incremental
}

@test "every link in the installed manual leads to an installed file" {
    local page target links=0
    for page in "$PREFIX"/share/doc/starpu-incremental/{,docs/}*.md; do
        while read -r target; do
            [ -e "${page%/*}/$target" ] || fail "$page links to $target"
            links=$((links + 1))
        done < <(grep -oP '\]\(\K(?!https?:)[^)# ]+(?=[)#])' "$page")
    done
    [ $links -gt 50 ]
    diff <(cd "$SOURCES.away" && find examples -type f ! -path '*/.*' ! -name '*.inc' ! -name local.mk | sort) \
        <(cd "$PREFIX/share/doc/starpu-incremental" && find examples -type f | sort)
}

@test "after loading the module, StarPU is found, and STARPU_SCHED alone selects the policy" {
    need_program modulecmd
    export MODULEPATH=$PREFIX/share/modulefiles
    eval "$(modulecmd bash load "starpu-incremental/$(build_variable PACKAGE_VERSION)")"
    cc -o plain "$INCR_SOURCE/tests/programs/toy.c" \
        $(pkg-config --cflags-only-I --libs "starpu-$(starpu_series)")
    [ -z "${STARPU_SCHED:-}${STARPU_MINIMUM_CLEAN_BUFFERS:-}" ]
    STARPU_SCHED=incremental run -0 ./plain
    assert_policy incremental
    eval "$(modulecmd bash unload starpu-incremental)"
    [ -z "${STARPU_SCHED_LIB:-}${LD_PRELOAD:-}" ]
}

@test "make install warns only when StarPU is inside the source folder" {
    refute_contains "$(<"$BATS_FILE_TMPDIR/install.errors")" "inside the source folder"
    mkdir -p "$SOURCES.away/.deps/starpu/lib"
    run -0 make -C "$SOURCES.away" install-data-hook STARPU_LIBDIR="$SOURCES.away/.deps/starpu/lib"
    assert_contains "$output" "inside the source folder"
}

@test "make uninstall removes every file" {
    mv "$SOURCES.away" "$SOURCES"
    make -C "$SOURCES" uninstall
    [ -z "$(find "$PREFIX" ! -type d)" ]
}
