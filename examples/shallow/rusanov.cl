/* Rusanov's scheme for the shallow-water equations, as C and as OpenCL C. `ratio` is dt / dx. */
#ifndef __OPENCL_VERSION__
#define __global
#endif

/* Takes what flows from cell i to its neighbour j out of `cell`. `n` is the momentum towards the
 * neighbour, if `side` is 1, and `t` the other. */
static void flow(__global const double *h, __global const double *n, __global const double *t,
                 long i, long j, double side, double ratio, double *cell[3])
{
    const double ui = n[i] / h[i], uj = n[j] / h[j], g = 9.81;
    const double speed = fmax(fabs(ui) + sqrt(g * h[i]), fabs(uj) + sqrt(g * h[j]));
    const double push = n[i] * ui + n[j] * uj + g / 2 * (h[i] * h[i] + h[j] * h[j]);
    *cell[0] -= ratio / 2 * (side * (n[i] + n[j]) - speed * (h[j] - h[i]));
    *cell[1] -= ratio / 2 * (side * push - speed * (n[j] - n[i]));
    *cell[2] -= ratio / 2 * (side * (t[i] * ui + t[j] * uj) - speed * (t[j] - t[i]));
}

static void update(__global const double *h, __global double *next_h, __global const double *hu,
                   __global double *next_hu, __global const double *hv, __global double *next_hv,
                   long i, long row, double ratio)
{
    double new_h = h[i], new_hu = hu[i], new_hv = hv[i];
    double *along_x[] = {&new_h, &new_hu, &new_hv}, *along_y[] = {&new_h, &new_hv, &new_hu};
    for (int side = -1; side <= 1; side += 2) {
        flow(h, hu, hv, i, i + side, side, ratio, along_x);
        flow(h, hv, hu, i, i + side * row, side, ratio, along_y);
    }
    next_h[i] = new_h;
    next_hu[i] = new_hu;
    next_hv[i] = new_hv;
}

#ifdef __OPENCL_VERSION__
__kernel void stencil(__global const real *h, __global real *next_h, __global const real *hu,
                      __global real *next_hu, __global const real *hv, __global real *next_hv,
                      struct incr_grid_box box, double ratio)
{
    const long x = get_global_id(0), y = get_global_id(1), row = box.stride[1];
    if (x < box.count[0] && y < box.count[1])
        update(h, next_h, hu, next_hu, hv, next_hv, box.start + x + y * row, row, ratio);
}
#endif
