/* --check: the plain serial version. Orbits near the set's edge are chaotic, so no tolerance on a
 * count would mean anything. Each must be exactly what one of the two kinds of processor gives:
 * with a fused multiply-add, or without. */
#include "apps/mandelbrot/image.h"

#include "apps/common/error.h"
#include "apps/common/progress.h"

#include <math.h>

struct arithmetic {
    bool is_single;
    bool is_fused;
};

static double multiply_add(struct arithmetic arithmetic, double a, double b, double c)
{
    if (arithmetic.is_fused)
        return arithmetic.is_single ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    if (arithmetic.is_single) {
        const volatile float product = (float)a * (float)b;
        return product + (float)c;
    }
    const volatile double product = a * b;
    return product + c;
}

static uint32_t escape_count(const struct incr_mandelbrot_tile *whole, size_t column, size_t row,
                             bool is_fused)
{
    const struct arithmetic kind = {whole->is_single, is_fused};
    double view[INCR_VIEW_LENGTH];
    for (size_t i = 0; i < INCR_VIEW_LENGTH; i++)
        view[i] = whole->is_single ? whole->view.floats[i] : whole->view.doubles[i];
    const double cx =
        multiply_add(kind, (double)column, view[INCR_VIEW_STEP_X], view[INCR_VIEW_LEFT]);
    const double cy = multiply_add(kind, (double)row, view[INCR_VIEW_STEP_Y], view[INCR_VIEW_TOP]);

    double x = cx;
    double y = cy;
    uint32_t count = 0;
    while (count < whole->max_iterations &&
           multiply_add(kind, x, x, multiply_add(kind, y, y, -4)) <= 0) {
        const double next_x = multiply_add(kind, x, x, multiply_add(kind, -y, y, cx));
        y = multiply_add(kind, 2 * x, y, cy);
        x = next_x;
        count++;
    }
    return count;
}

void incr_image_check(const struct incr_image *image)
{
    const struct incr_mandelbrot_tile *whole = &image->whole;
    for (size_t row = 0; row < whole->rows; row++) {
        incr_progress((double)row / whole->rows, "checking");
        for (size_t column = 0; column < whole->width; column++) {
            const uint32_t count = image->counts[row * whole->width + column];
            const uint32_t expected = escape_count(whole, column, row, true);
            if (count != expected && count != escape_count(whole, column, row, false))
                incr_fail("check failed: the pixel in row %zu, column %zu took %u iterations, and "
                          "%u in the serial version",
                          row, column, count, expected);
        }
    }
    incr_progress_clear();
}
