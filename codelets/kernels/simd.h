/* Chooses among copies of a CPU kernel at run time. simd_variants.h makes the copies. */
#ifndef INCR_KERNELS_SIMD_H
#define INCR_KERNELS_SIMD_H

#include <stdint.h>

/* A processor that has one of these has those before it. The baseline is what the compiler may
 * assume: SSE2 on x86-64, NEON on AArch64. */
enum incr_simd {
    INCR_SIMD_BASELINE,
    INCR_SIMD_AVX2,
    INCR_SIMD_AVX512,
};

#define INCR_SIMD_PASTE_(name, real, simd) name##_##real##_##simd
#define INCR_SIMD_PASTE(name, real, simd) INCR_SIMD_PASTE_(name, real, simd)
#define INCR_SIMD_PAIR(name, simd)                                                                 \
    {                                                                                              \
        name##_double_##simd, name##_float_##simd                                                  \
    }

/* INCR_SIMD_TABLE(name) initialises an array of the copies: [enum incr_simd][is_single]. */
#ifdef __x86_64__
#include <immintrin.h>

#define INCR_SIMD_TABLE(name)                                                                      \
    {                                                                                              \
        INCR_SIMD_PAIR(name, baseline), INCR_SIMD_PAIR(name, avx2), INCR_SIMD_PAIR(name, avx512)   \
    }

static inline enum incr_simd incr_simd_best(void)
{
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return INCR_SIMD_BASELINE;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq"))
        return INCR_SIMD_AVX2;
    return INCR_SIMD_AVX512;
}
#else
#define INCR_SIMD_TABLE(name)                                                                      \
    {                                                                                              \
        INCR_SIMD_PAIR(name, baseline)                                                             \
    }

static inline enum incr_simd incr_simd_best(void)
{
    return INCR_SIMD_BASELINE;
}
#endif

#endif
