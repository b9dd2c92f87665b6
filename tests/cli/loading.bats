#!/usr/bin/env bats
# The ways to load the policy, and its refusal to run on another StarPU.
# shellcheck disable=SC2046,SC2086,SC2154 # compiler flags are lists of words; bats sets $stderr
load helpers

TOY=$INCR_SOURCE/tests/programs/toy.c

setup() {
    common_setup
    export STARPU_SCHED=incremental
}

# Builds toy.so, whose main() the program `interpreter` calls after loading it as Python would.
build_module() {
    cc -shared -fPIC -o toy.so "$TOY" $(starpu_flags --cflags-only-I --libs) "$@"
}

# Copies our StarPU to other/, as the same code under another soname.
copy_starpu_under_another_soname() {
    local library soname
    library=$(starpu_flags --variable=libdir)/libstarpu-$(starpu_series).so
    soname=$(objdump -p "$library" | awk '$1 == "SONAME" { print $2 }')
    mkdir other
    OTHER_STARPU=$PWD/other/${soname%?}X
    LC_ALL=C sed "s/${soname//./\\.}/${soname%?}X/g" "$library" >"$OTHER_STARPU"
    OTHER_FLAGS="$(starpu_flags --cflags-only-I) $OTHER_STARPU -Wl,-rpath,$PWD/other"
}

# assert_declined PROGRAM: toy finished under StarPU's default, and we said how to mend that.
assert_declined() {
    assert_contains "$output" "policy: lws"
    assert_contains "$output" "counter: 32"
    [ "$(grep -c 'built for another StarPU' <<<"$stderr")" -eq 1 ]
    grep -F -- "scripts/setup --for $1" <<<"$stderr"
    assert_policy ""
}

@test "STARPU_SCHED_LIB loads the policy" {
    need_starpu_series 1.4
    STARPU_SCHED_LIB=$INCR_LIBRARY run -0 toy
    assert_contains "$output" "policy: incremental"
    assert_policy incremental
}

@test "STARPU_SCHED=help lists the policy" {
    need_starpu_series 1.4
    STARPU_SCHED=help STARPU_SCHED_LIB=$INCR_LIBRARY run -0 toy
    grep -E '^incremental\s+-> ' <<<"$output"
}

@test "LD_PRELOAD loads the policy, and leaves other policies alone" {
    LD_PRELOAD=$INCR_LIBRARY run -0 toy
    assert_policy incremental
    STARPU_SCHED=eager LD_PRELOAD=$INCR_LIBRARY run -0 toy
    assert_contains "$output" "policy: eager"
}

@test "linking by pkg-config loads the policy, from the build tree" {
    cc -o linked "$TOY" -Wl,--as-needed \
        $(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags --libs starpu-incremental)
    run -0 ./linked
    assert_policy incremental
    STARPU_SCHED_LIB=/another/plugin.so run -0 ./linked
    assert_policy incremental
}

@test "a program loaded with RTLD_LOCAL gets the policy" {
    build_module -Wl,-rpath,"$(starpu_flags --variable=libdir)"
    run -0 incr run -- interpreter ./toy.so
    assert_policy incremental
}

@test "another soname is declined, whether the policy is a plugin or preloaded" {
    copy_starpu_under_another_soname
    cc -o "my toy" "$TOY" $OTHER_FLAGS
    run -0 --separate-stderr incr run -- "./my toy"
    assert_declined "'$(pwd -P)/my toy'"
    assert_contains "$stderr" "never ran"
    LD_PRELOAD=$INCR_LIBRARY run -0 --separate-stderr "./my toy"
    assert_declined "'$(pwd -P)/my toy'"
}

@test "a strict run stops before its first task if the policy declines, is not found or is overruled" {
    run -0 incr run --strict -- toy
    assert_policy incremental
    build_module -Wl,-rpath,"$(starpu_flags --variable=libdir)"
    run -0 incr run --strict -- interpreter ./toy.so
    assert_policy incremental
    run -1 incr run --strict -- env STARPU_SCHED=eager toy
    copy_starpu_under_another_soname
    cc -o foreign "$TOY" $OTHER_FLAGS
    INCR_STRICT=1 LD_PRELOAD=$INCR_LIBRARY run -1 ./foreign
    assert_contains "$output" "built for another StarPU"
    refute_contains "$output" counter:

    need_starpu_series 1.4
    eval "$(incr env --strict)"
    for program in toy "interpreter ./toy.so"; do
        STARPU_SCHED_LIB=$PWD/gone.so run -1 $program
        assert_contains "$output" "stopping, since StarPU started with another policy"
        refute_contains "$output" counter:
    done
    STARPU_SCHED=eager run -0 toy
}

@test "another soname is declined under RTLD_LOCAL, where its library is what to build for" {
    need_starpu_series 1.4
    copy_starpu_under_another_soname
    cc -shared -fPIC -o toy.so "$TOY" $OTHER_FLAGS
    run -0 --separate-stderr incr run -- interpreter ./toy.so
    assert_declined "$OTHER_STARPU"
}

@test "the same soname with other limits is declined" {
    need_starpu_series 1.4
    local change
    cp -r "$(starpu_flags --variable=starpu_includedir)" include
    mv include/starpu_config.h original.h
    # A stand-in policy with no hooks: were it ever handed over, StarPU would crash.
    printf '#include <starpu.h>\nstruct starpu_sched_policy incr_policy;\n' >policy.c
    for change in 'NMAXBUFS 16 --enable-maxbuffers' 'MAXIMPLEMENTATIONS 7 --enable-maximplementations'; do
        read -r macro value option <<<"$change"
        sed "s/^#define STARPU_$macro .*/#define STARPU_$macro $value/" original.h >include/starpu_config.h
        cc -shared -fPIC -D_GNU_SOURCE -Wl,-z,nodelete -o plugin.so -I"$INCR_SOURCE" -Iinclude policy.c \
            "$INCR_SOURCE"/scheduler/starpu/{load,abi,witness}.c $(starpu_flags --cflags-only-I --libs)
        STARPU_SCHED_LIB=$PWD/plugin.so run -0 --separate-stderr toy
        assert_declined "$(realpath "$INCR_BUILD/tests/programs/toy")"
        assert_contains "$stderr" "$option"
    done
}
