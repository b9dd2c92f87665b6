/* Transposes small blocks of `real`, between the order of the arrays and that of vector lanes. */
#ifndef INCR_KERNELS_TRIDIAG_TRANSPOSE_H
#define INCR_KERNELS_TRIDIAG_TRANSPOSE_H

#include "codelets/kernels/tridiag/row.h"

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE_BYTES = 64,
    LINE_VALUES = CACHE_LINE_BYTES / sizeof(real)
};

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real))));
#ifdef SINGLE_PRECISION
typedef int32_t shuffle_mask __attribute__((vector_size(sizeof(quad))));
#else
typedef int64_t shuffle_mask __attribute__((vector_size(sizeof(quad))));
#endif

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (shuffle_mask){__VA_ARGS__})
#endif

/* to[j][i] = from[i][j] for four rows and columns. */
INLINE void transpose_4(const real *from, size_t from_stride, real *to, size_t to_stride)
{
    const quad a = *(const quad *)from, b = *(const quad *)(from + from_stride);
    const quad c = *(const quad *)(from + 2 * from_stride);
    const quad d = *(const quad *)(from + 3 * from_stride);
    const quad ab_even = SHUFFLE(a, b, 0, 4, 2, 6), ab_odd = SHUFFLE(a, b, 1, 5, 3, 7);
    const quad cd_even = SHUFFLE(c, d, 0, 4, 2, 6), cd_odd = SHUFFLE(c, d, 1, 5, 3, 7);
    *(quad *)to = SHUFFLE(ab_even, cd_even, 0, 1, 4, 5);
    *(quad *)(to + to_stride) = SHUFFLE(ab_odd, cd_odd, 0, 1, 4, 5);
    *(quad *)(to + 2 * to_stride) = SHUFFLE(ab_even, cd_even, 2, 3, 6, 7);
    *(quad *)(to + 3 * to_stride) = SHUFFLE(ab_odd, cd_odd, 2, 3, 6, 7);
}

/* The same for any size, and quickly for a square of whole cache lines. */
INLINE void transpose(const real *from, size_t from_stride, size_t rows, size_t columns, real *to,
                      size_t to_stride)
{
    if (rows == LINE_VALUES && columns == LINE_VALUES) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LINE_VALUES; i += 4)
#pragma GCC unroll 4
            for (size_t j = 0; j < LINE_VALUES; j += 4)
                transpose_4(from + i * from_stride + j, from_stride, to + j * to_stride + i,
                            to_stride);
        return;
    }
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            to[j * to_stride + i] = from[i * from_stride + j];
}

#endif
