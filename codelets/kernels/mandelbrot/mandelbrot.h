/* Escape counts for some rows of a picture of the Mandelbrot set.
 *
 * A pixel's count is how many steps of z = z^2 + c, from z = 0, leave |z| <= 2. It is
 * `max_iterations` for a pixel that never escapes. Every kernel does the same operations in the
 * same order, so counts differ only between processors with and without a fused multiply-add. */
#ifndef INCR_KERNELS_MANDELBROT_H
#define INCR_KERNELS_MANDELBROT_H

#include "codelets/kernels/simd.h"

#include <starpu_incremental.h>

/* Pixel (column, row) has c = (left + column * step_x) + (top + row * step_y) i. */
enum {
    INCR_VIEW_LEFT,
    INCR_VIEW_TOP,
    INCR_VIEW_STEP_X,
    INCR_VIEW_STEP_Y,
    INCR_VIEW_LENGTH
};

/* A task's argument. mandelbrot.cl has the same struct. */
struct incr_mandelbrot_tile {
    union {
        double doubles[INCR_VIEW_LENGTH];
        float floats[INCR_VIEW_LENGTH];
    } view;
    uint32_t is_single;
    uint32_t max_iterations; /* at most INT32_MAX */
    uint32_t width;
    uint32_t first_row;
    uint32_t rows;
    uint32_t padding;
};

/* Fills `counts`, which has `rows` rows of `width`. */
void incr_mandelbrot_cpu(enum incr_simd simd, const struct incr_mandelbrot_tile *tile,
                         uint32_t *counts);

/* The codelet. Its one buffer is the counts, as a vector. */
struct incr_codelet_spec incr_mandelbrot_spec(bool is_single);

/* The picture `whole` as a self-sizing loop over its rows. `whole` must outlast the loop. */
struct incr_loop_spec incr_mandelbrot_loop(const struct incr_mandelbrot_tile *whole,
                                           uint32_t *counts);

#endif
