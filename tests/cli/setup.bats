#!/usr/bin/env bats
# scripts/setup's decisions. It runs in a stand-in project, where apt, sudo, curl and both
# configure scripts are stand-ins too, which note their arguments in $CALLS.
# shellcheck disable=SC2016 # the quoted commands are for the stand-ins
load helpers

# stand_in PATH COMMANDS
stand_in() {
    printf '#!/bin/bash\necho "%s $*" >>"$CALLS"\n%s\n' "${1##*/}" "$2" >"$1"
    chmod +x "$1"
}

# pretend_starpu PREFIX VERSION [MAX_CPUS]
pretend_starpu() {
    local series=${2%.*}
    mkdir -p "$1/lib/pkgconfig" "$1/include/starpu/$series"
    printf 'libdir=%s\nincludedir=%s\nName: starpu\nDescription: x\nVersion: %s\nLibs: -lstarpu-%s\n' \
        "$1/lib" "$1/include" "$2" "$series" >"$1/lib/pkgconfig/starpu-$series.pc"
    [ "$series" = 1.3 ] || cp "$1/lib/pkgconfig/"starpu-{"$series",1.3}.pc
    echo "#define STARPU_MAXCPUS ${3:-4096}" >"$1/include/starpu/$series/starpu_config.h"
}

# A source archive whose `make install` installs a pretend StarPU.
pretend_tarball() {
    mkdir -p starpu/include starpu/src/{datawizard,core/dependencies}
    touch starpu/include/starpu.h starpu/src/{datawizard/memalloc,core/dependencies/cg}.c
    stand_in starpu/configure 'printf "all:\ninstall:\n\tbash source/install ${1#*=}\n" >Makefile'
    echo "$(declare -f pretend_starpu); pretend_starpu \$1 1.4.9; mkdir -p \$1/share/starpu" >starpu/install
    tar -czf "$1" starpu
}

setup() {
    common_setup
    cd -P . || return
    export CALLS=$PWD/calls PKG_CONFIG_LIBDIR=$PWD/system/lib/pkgconfig PATH=$PWD/bin:$PATH
    unset PKG_CONFIG_PATH
    mkdir bin project
    touch "$CALLS"
    cp -r "$INCR_SOURCE/scripts" project
    chmod -R u+w project
    stand_in project/configure 'echo "all clean:" >Makefile; echo "  applications  no: needs X" >config.summary'
    stand_in bin/id 'echo "${USER_ID:-0}"'
    stand_in bin/sudo 'exit 1'
    stand_in bin/curl 'echo "no network"; exit 6'
    stand_in bin/apt-get 'echo "no network"; exit 100'
    printf '#!/bin/sh\necho "  Candidate: 1.3.10"\n' >bin/apt-cache
    printf '#!/bin/sh\n[ "$4" = "${MISSING:-}" ] || echo installed\n' >bin/dpkg-query
    chmod +x bin/*
}

@test "setup uses the StarPU that the user names, and a second run configures nothing" {
    pretend_starpu "$PWD/system" 1.4.3
    pretend_starpu "$PWD/mine" 1.4.7 0
    export PKG_CONFIG_PATH=$PWD/mine/lib/pkgconfig
    run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.4.7 in $PWD/mine/lib (from PKG_CONFIG_PATH)"
    assert_contains "$output" "at most 0 CPU workers"
    assert_contains "$output" "needs X"
    run -0 project/scripts/setup
    [ "$(cut -d ' ' -f 1,2 "$CALLS")" = "configure --with-starpu=1.4" ]

    PKG_CONFIG_PATH='' run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.4.3"
    [ "$(grep -c ^configure "$CALLS")" -eq 2 ]
}

@test "setup builds a tarball once, in the prefix, and remembers both" {
    pretend_tarball starpu.tar.gz
    run -0 project/scripts/setup --tarball starpu.tar.gz --prefix=here
    assert_contains "$output" "Using StarPU 1.4.9 in $PWD/here/lib (built from starpu.tar.gz)"
    run -0 project/scripts/setup --tarball starpu.tar.gz --prefix=here
    run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.4.9"
    [ "$(grep -c -- "^configure .*--prefix=$PWD/here " "$CALLS")" -eq 2 ] # StarPU's and ours
    [ "$(wc -l <"$CALLS")" -eq 2 ]
}

@test "setup --cuda builds a StarPU for the toolkit, and later runs keep it" {
    pretend_starpu "$PWD/system" 1.4.7
    mkdir -p cuda/bin starpu/src/drivers/cuda
    stand_in cuda/bin/nvcc ''
    stand_in bin/nvidia-smi 'echo "GPU 0: H100"'
    export CUDA_HOME=$PWD/cuda
    run -0 project/scripts/setup
    assert_contains "$output" "For CUDA kernels: scripts/setup --cuda"

    echo 'if (props[devid].computeMode == cudaComputeModeExclusive)' >starpu/src/drivers/cuda/driver_cuda.c
    pretend_tarball without.tar.gz
    run -1 project/scripts/setup --cuda --tarball without.tar.gz
    assert_contains "$output" "StarPU could not use the CUDA in $PWD/cuda"

    echo 'grep -Fx "if (0)" source/src/drivers/cuda/driver_cuda.c &&
        echo "#define STARPU_USE_CUDA 1" >>$1/include/starpu/1.4/starpu_config.h' >>starpu/install
    tar -czf with.tar.gz starpu
    run -0 project/scripts/setup --cuda --tarball with.tar.gz
    grep -F -- "--with-cuda-dir=$PWD/cuda " "$CALLS"
    assert_contains "$output" "has no cuSOLVER"
    run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.4.9"
    refute_contains "$output" "--cuda"

    run -2 project/scripts/setup --cuda --simgrid
}

@test "setup --cuda finds the toolkit behind an nvcc that only runs the real one" {
    mkdir -p cuda/bin starpu/src/drivers/cuda
    touch starpu/src/drivers/cuda/driver_cuda.c
    stand_in cuda/bin/nvcc "echo '#\$ TOP=$PWD/cuda/bin/..' >&2"
    stand_in bin/nvcc "exec $PWD/cuda/bin/nvcc"
    pretend_tarball starpu.tar.gz
    CUDA_HOME='' run -1 project/scripts/setup --cuda --tarball starpu.tar.gz
    grep -F -- "--with-cuda-dir=$PWD/cuda " "$CALLS"
}

@test "setup --for builds for the StarPU that the program links" {
    pretend_starpu "$PWD/system" 1.4.7
    pretend_starpu "$PWD/theirs" 1.3.10
    cc -shared -o theirs/lib/libstarpu-1.3.so -x c /dev/null
    cc -o program -x c - -Wl,--no-as-needed -Ltheirs/lib -Wl,-rpath,"$PWD/theirs/lib" -lstarpu-1.3 \
        <<<'int main(void) {}'
    run -0 project/scripts/setup --for ./program
    grep -F "configure --with-starpu=1.3 PKG_CONFIG_PATH=$PWD/theirs/lib/pkgconfig" "$CALLS"
    run -0 project/scripts/setup --for theirs/lib/libstarpu-1.3.so
    assert_contains "$output" "Using StarPU 1.3.10"
    run -1 project/scripts/setup --for bash
    assert_contains "$output" "links no shared StarPU"
}

@test "setup takes a StarPU 1.5 wherever it takes a 1.4" {
    pretend_starpu "$PWD/system" 1.5.0
    cp system/lib/pkgconfig/starpu-1.{5,4}.pc
    run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.5.0 in $PWD/system/lib (the system's)"
    grep -F "configure --with-starpu=1.5 " "$CALLS"

    pretend_starpu "$PWD/old" 1.4.7
    pretend_starpu "$PWD/new" 1.5.1
    PKG_CONFIG_PATH=$PWD/old/lib/pkgconfig:$PWD/new/lib/pkgconfig run -0 project/scripts/setup
    assert_contains "$output" "Using StarPU 1.5.1"

    cc -shared -o system/lib/libstarpu-1.5.so -x c /dev/null
    run -0 project/scripts/setup --for system/lib/libstarpu-1.5.so
    assert_contains "$output" "Using StarPU 1.5.0"
}

@test "setup says what it installs, and as root needs no sudo" {
    pretend_starpu "$PWD/system" 1.4.7
    MISSING=libcsv-dev run -0 project/scripts/setup
    assert_contains "$output" "To install with apt: libcsv-dev"
    grep '^apt-get .* install .* libcsv-dev$' "$CALLS"
    assert_contains "$output" "its log is $PWD/project/.deps/logs/apt-install-libcsv-dev.log"
    refute_contains "$(<"$CALLS")" sudo
}

@test "without root, or with --no-packages, setup builds what it can and lists the rest" {
    pretend_starpu "$PWD/system" 1.4.7
    USER_ID=1000 MISSING=libcsv-dev run -0 project/scripts/setup
    assert_contains "$output" "Building starpu-incremental... done"
    [ "${lines[-1]}" = "    libcsv-dev" ]
    MISSING=libcsv-dev run -0 project/scripts/setup --no-packages
    [ "${lines[-1]}" = "    libcsv-dev" ]
    refute_contains "$(<"$CALLS")" apt-get
}

@test "without a network setup does not settle for StarPU 1.3, and says what to do" {
    pretend_starpu "$PWD/system" 1.3.10
    run -1 project/scripts/setup
    assert_contains "$output" "use --tarball FILE"
    refute_contains "$(<"$CALLS")" configure
}

@test "setup refuses a download with the wrong checksum" {
    pretend_tarball starpu.tar.gz
    stand_in bin/curl "cp '$PWD/starpu.tar.gz' \"\${*: -2:1}\""
    run -1 project/scripts/setup
    assert_contains "$output" "did NOT match"
    refute_contains "$(<"$CALLS")" configure
}

@test "a step that fails names itself and its log" {
    pretend_starpu "$PWD/system" 1.4.7
    stand_in project/configure 'echo "no hwloc"; exit 1'
    run -1 project/scripts/demo
    assert_contains "$output" 'the step "Configuring starpu-incremental" failed'
    [ "$(<"${output##*its log is }")" = "no hwloc" ]
}

@test "setup names a wrong option before it does anything" {
    run -2 project/scripts/setup --prefix
    assert_contains "$output" "--prefix needs a value"
    run -2 project/scripts/setup --bogus
    assert_contains "$output" "unknown option '--bogus'"
    run -1 project/scripts/setup --tarball missing.tar.gz
    assert_contains "$output" "no file '$PWD/missing.tar.gz'"
    [ ! -e project/.deps ]
}
