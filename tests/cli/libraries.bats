#!/usr/bin/env bats
# What the libraries and headers show to other people's programs.
load helpers

exports_of() {
    nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort
}

@test "the policy exports StarPU's entry points and three private symbols" {
    local expected="incr_private_note_maker@@INCR_PRIVATE
incr_private_speed@@INCR_PRIVATE
incr_private_transfer_us@@INCR_PRIVATE
starpu_get_sched_lib_policies@@STARPU_INCREMENTAL_0
starpu_get_sched_lib_policy@@STARPU_INCREMENTAL_0"
    run -0 exports_of "$INCR_LIBRARY"
    [ "$(grep -v '^_starpu_select_sched_policy@' <<<"$output")" = "$expected" ]
}

@test "the policy needs only StarPU, hwloc, Jansson and the C library" {
    run -0 objdump -p "$INCR_LIBRARY"
    run -1 grep -Ev '^(lib(starpu-1\.[3-9]|hwloc|jansson|m|c|dl|pthread|[a-z]+san)\.so|ld-linux)' \
        <<<"$(awk '$1 == "NEEDED" { print $2 }' <<<"$output")"
}

@test "every other library is versioned, and exports only what the installed headers declare" {
    local library symbol
    [ -e "$INCR_BUILD/.libs/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
    for library in "$INCR_BUILD"/.libs/libstarpu-incremental-*.so; do
        objdump -p "$library" | grep -E "SONAME +${library##*/}\.[0-9]+$"
        for symbol in $(exports_of "$library"); do
            grep -rqw "${symbol%%@*}" "$INCR_SOURCE/codelets/include" ||
                fail "${library##*/} exports $symbol"
        done
    done
}

@test "cc and nvcc both take pkg-config's flags, which link the policy in" {
    local flags
    read -ra flags < <(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags --libs starpu-incremental)
    cc -Wl,--as-needed,--gc-sections -o by-cc "$INCR_SOURCE/tests/programs/toy.c" "${flags[@]}"
    STARPU_SCHED=incremental run -0 ./by-cc
    assert_policy incremental
    need_program nvcc
    run -0 nvcc -o by-nvcc "$INCR_SOURCE/tests/programs/toy.c" "${flags[@]}"
    refute_contains "$output" keep-starpu
    STARPU_SCHED=incremental run -0 ./by-nvcc
    assert_policy incremental
}

@test "each header stands alone in C and C++, and gives its functions C linkage" {
    local header module flags function
    need_program c++
    [ -e "$INCR_BUILD/.libs/libstarpu-incremental-kit.so" ] || skip "the kit is not built"
    for header in "$INCR_SOURCE"/codelets/include/*.h; do
        module=$(basename "$header" .h | tr _ -)
        read -ra flags < <(PKG_CONFIG_PATH=$INCR_BUILD pkg-config --cflags --libs "$module")
        function=$(grep -om 1 -E '^[a-z].*\bincr_[a-z_]+\(' "$header" | grep -oE 'incr_[a-z_]+\($')
        printf '#include <%s>\nvoid (*volatile f)(void) = (void (*)(void))%s;\nint main(void) { return !f; }\n' \
            "${header##*/}" "${function%(}" >user.c
        cc -Wall -Werror -o user user.c "${flags[@]}"
        c++ -Wall -Werror -o user -x c++ user.c "${flags[@]}"
        ./user
    done
}

@test "the kit's header keeps OpenCL 1.2 where StarPU's force 1.0, as its master does" {
    grep -q 'OpenCL yes' "$INCR_BUILD/config.summary" || skip "this StarPU has no OpenCL"
    printf '%s\n' '#define CL_TARGET_OPENCL_VERSION 100' '#include_next <starpu.h>' >starpu.h
    # shellcheck disable=SC2046 # a list of flags
    cc -Werror -fsyntax-only -I. -I"$INCR_SOURCE/codelets/include" $(starpu_flags --cflags-only-I) \
        -x c - <<END
#include <starpu_incremental.h>
_Static_assert(CL_TARGET_OPENCL_VERSION == 120 && sizeof &clEnqueueFillBuffer, "");
END
}
