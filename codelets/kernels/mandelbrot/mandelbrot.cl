/* Mandelbrot on an OpenCL device, one pixel for each work-item. See mandelbrot.h. */
#if REAL_BYTES == 8
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
typedef double2 complex_number;
#else
typedef float real;
typedef float2 complex_number;
#endif

/* Steps between tests for escape. The last leap is taken back and walked step by step. */
#define LEAP_STEPS 32

struct tile {
    union {
        ulong room[4];
        struct {
            real left, top, step_x, step_y;
        } is;
    } view;
    uint is_single, max_iterations, width, first_row, rows, padding;
};

complex_number advance(complex_number z, complex_number c)
{
    return (complex_number)(fma(z.x, z.x, fma(-z.y, z.y, c.x)), fma(z.x + z.x, z.y, c.y));
}

/* False also for the infinities and NaNs that an escaped orbit soon reaches. */
bool is_bounded(complex_number z)
{
    return fma(z.x, z.x, fma(z.y, z.y, (real)-4)) <= 0;
}

uint escape_count(complex_number c, uint max_iterations)
{
    complex_number z = 0;
    uint count = 0;
    for (; count + LEAP_STEPS <= max_iterations; count += LEAP_STEPS) {
        complex_number ahead = z;
#pragma unroll
        for (uint step = 0; step < LEAP_STEPS; step++)
            ahead = advance(ahead, c);
        if (!is_bounded(ahead))
            break;
        z = ahead;
    }
    for (z = advance(z, c); count < max_iterations && is_bounded(z); count++)
        z = advance(z, c);
    return count;
}

__kernel void mandelbrot(__global uint *counts, struct tile tile)
{
    const uint pixel = get_global_id(0);
    if (pixel >= tile.rows * tile.width)
        return;
    const real column = pixel % tile.width;
    const real row = tile.first_row + pixel / tile.width;
    const complex_number c = (complex_number)(fma(column, tile.view.is.step_x, tile.view.is.left),
                                              fma(row, tile.view.is.step_y, tile.view.is.top));
    counts[pixel] = escape_count(c, tile.max_iterations);
}
