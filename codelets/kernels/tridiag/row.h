/* The sweep's arithmetic on one row, for the CPU and, placed before tridiag.cl, for OpenCL.
 * It is in double precision unless SINGLE_PRECISION is defined. */
#ifndef INCR_KERNELS_TRIDIAG_ROW_H
#define INCR_KERNELS_TRIDIAG_ROW_H

#if !defined(__OPENCL_VERSION__) && !defined(__OPENCL_C_VERSION__)
#include <float.h>
#include <stdbool.h>
#include <tgmath.h>
#elif !defined(SINGLE_PRECISION)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* NEGLIGIBLE is the square root of the smallest normal number. */
#ifdef SINGLE_PRECISION
typedef float real;
#define EPSILON FLT_EPSILON
#define ROOT_EPSILON 3.5e-4F
#define NEGLIGIBLE 1e-19F
#else
typedef double real;
#define EPSILON DBL_EPSILON
#define ROOT_EPSILON 1.5e-8
#define NEGLIGIBLE 1e-154
#endif

#define INLINE static inline __attribute__((always_inline))

struct row {
    real lower, diagonal, upper, right;
};

/* With t = x[n-1], eliminating row i leaves  x[i] = d - c x[i+1] - e t.  Unless cyclic, e is 0. */
struct reduced {
    real c, d, e;
};

/* A cyclic system's last row needs x[0], so the sweep keeps  x[0] = p + q x[i+1] + r t. */
struct first_unknown {
    real p, q, r;
};

/* A pivot is tiny unless its magnitude is above `least`. */
struct pivot {
    real value, least;
};

/* What precedes row 0: x[-1] is t, or absent. */
INLINE struct reduced before_first_row(bool cyclic)
{
    const struct reduced none = {0, 0, cyclic ? -1 : 0};
    return none;
}

INLINE struct first_unknown start_first_unknown(bool cyclic)
{
    const struct first_unknown itself = {0, cyclic ? 1 : 0, 0};
    return itself;
}

/* e and q decay along a system, and would slow a CPU down once they were subnormal. */
INLINE real flush(real value)
{
    return fabs(value) < NEGLIGIBLE ? 0 : value;
}

/* Tiny: within rounding of zero, or so far below the rest of its row that dividing by it would
 * cost half the digits. */
INLINE struct pivot inner_pivot(struct row row, struct reduced above, bool cyclic)
{
    const real rest = cyclic ? fabs(row.upper) + fabs(row.lower * above.e) : fabs(row.upper);
    const struct pivot pivot = {row.diagonal - row.lower * above.c,
                                ROOT_EPSILON * rest + 4 * EPSILON * fabs(row.diagonal)};
    return pivot;
}

/* A singular system shows here, as a pivot made only of the rounding errors of n rows. */
INLINE struct pivot last_pivot(struct row row, struct reduced above, struct first_unknown first,
                               real n)
{
    const real before = row.lower * (above.c + above.e), after = row.upper * (first.q + first.r);
    const real rounding = 4 * EPSILON * n < ROOT_EPSILON ? 4 * EPSILON * n : ROOT_EPSILON;
    const struct pivot pivot = {row.diagonal - before + after,
                                rounding * (fabs(row.diagonal) + fabs(before) + fabs(after))};
    return pivot;
}

/* Added to a right side, this spreads from a tiny pivot to the whole solution. */
INLINE real nan_if_tiny(struct pivot pivot)
{
    return fabs(pivot.value) > pivot.least ? 0 : NAN;
}

/* Any row but the last. */
INLINE struct reduced eliminate(struct row row, struct reduced above, bool cyclic)
{
    const struct pivot pivot = inner_pivot(row, above, cyclic);
    const real inverse = 1 / pivot.value;
    const struct reduced reduced = {
        row.upper * inverse,
        (row.right + nan_if_tiny(pivot) - row.lower * above.d) * inverse,
        cyclic ? flush(-row.lower * above.e * inverse) : 0,
    };
    return reduced;
}

INLINE struct first_unknown follow(struct first_unknown first, struct reduced reduced)
{
    const struct first_unknown next = {first.p + first.q * reduced.d, flush(-first.q * reduced.c),
                                       first.r - first.q * reduced.e};
    return next;
}

INLINE real last_unknown(struct row row, struct reduced above, struct first_unknown first, real n)
{
    const struct pivot pivot = last_pivot(row, above, first, n);
    return (row.right + nan_if_tiny(pivot) - row.lower * above.d - row.upper * first.p) /
           pivot.value;
}

INLINE real substitute(struct reduced reduced, real below, real last, bool cyclic)
{
    return (cyclic ? reduced.d - reduced.e * last : reduced.d) - reduced.c * below;
}

#endif
