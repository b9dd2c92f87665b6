/* Includes the file that SIMD_BODY names once for each instruction set and precision. There:
 *
 *   REAL, VECTOR, LANES     float or double, a vector of them, and its length
 *   INTEGER, MASK           an integer as wide as REAL, and a vector of them
 *   VARIANT(name)           this copy's name for a function or a type
 *   SIMD_FUNCTION           starts the definition of a function
 *   LOAD(address)           a vector from memory, aligned or not
 *   SPLAT(value)            a vector of one value
 *   SELECT(mask, a, b)      a where a comparison gave true, else b
 *   MULTIPLY_ADD(a, b, c)   a * b + c, rounded once where the processor can */
#include "codelets/kernels/simd.h"

#define VARIANT(name) INCR_SIMD_PASTE(name, REAL, SIMD_NAME)
#define VECTOR VARIANT(vector)
#define MASK VARIANT(mask)
#define LANES (SIMD_BYTES / sizeof(REAL))
#define SIMD_FUNCTION static inline SIMD_TARGET
#define LOAD(address) (*(const VARIANT(unaligned) *)(address))
#define SPLAT(value) ((REAL)(value) - (VECTOR){0})
#define SELECT(mask, a, b) ((__typeof__(a))(((mask) & (MASK)(a)) | (~(mask) & (MASK)(b))))
#define MULTIPLY_ADD(a, b, c) SIMD_FMA(a, b, c)

#define SIMD_NAME baseline
#define SIMD_BYTES 16
#define SIMD_TARGET
#define SIMD_FMA_FLOAT(a, b, c) ((a) * (b) + (c))
#define SIMD_FMA_DOUBLE(a, b, c) ((a) * (b) + (c))
#include "codelets/kernels/simd_precisions.h"

#ifdef __x86_64__
#define SIMD_NAME avx2
#define SIMD_BYTES 32
#define SIMD_TARGET __attribute__((target("avx2,fma")))
#define SIMD_FMA_FLOAT _mm256_fmadd_ps
#define SIMD_FMA_DOUBLE _mm256_fmadd_pd
#include "codelets/kernels/simd_precisions.h" // NOLINT(readability-duplicate-include)

#define SIMD_NAME avx512
#define SIMD_BYTES 64
#define SIMD_TARGET __attribute__((target("avx512f,avx512dq,fma")))
#define SIMD_FMA_FLOAT _mm512_fmadd_ps
#define SIMD_FMA_DOUBLE _mm512_fmadd_pd
#include "codelets/kernels/simd_precisions.h" // NOLINT(readability-duplicate-include)
#endif
