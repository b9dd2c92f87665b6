/* Part of simd_variants.h: both precisions for one instruction set. */
#define SIMD_TYPES                                                                                 \
    typedef REAL VECTOR __attribute__((vector_size(SIMD_BYTES)));                                  \
    typedef INTEGER MASK __attribute__((vector_size(SIMD_BYTES)));                                 \
    typedef VECTOR VARIANT(unaligned) __attribute__((aligned(sizeof(REAL)), may_alias))

#define REAL float
#define INTEGER int32_t
#define SIMD_FMA SIMD_FMA_FLOAT
SIMD_TYPES;
#include SIMD_BODY
#undef REAL
#undef INTEGER
#undef SIMD_FMA

#define REAL double
#define INTEGER int64_t
#define SIMD_FMA SIMD_FMA_DOUBLE
SIMD_TYPES;
#include SIMD_BODY
#undef REAL
#undef INTEGER
#undef SIMD_FMA

#undef SIMD_NAME
#undef SIMD_BYTES
#undef SIMD_TARGET
#undef SIMD_FMA_FLOAT
#undef SIMD_FMA_DOUBLE
