/* A work-item takes a column of four cells, as in laplace.cl. */
#pragma OPENCL FP_CONTRACT OFF
#define ROWS_PER_ITEM 4

__kernel void stencil(__global const real *restrict in, __global real *restrict out,
                      struct incr_grid_box box, real weight)
{
    const int x = get_global_id(0), y = get_global_id(1) * ROWS_PER_ITEM;
    const int pitch = box.stride[1], rows = (int)box.count[1] - y;
    if (x >= (int)box.count[0] || rows <= 0)
        return;
    real next[ROWS_PER_ITEM];
#pragma unroll
    for (int row = 0; row < ROWS_PER_ITEM; row++) {
        const int i = (int)box.start + (y + min(row, rows - 1)) * pitch + x;
        const real mean = (real)0.25f * (in[i - pitch] + in[i + pitch] + in[i - 1] + in[i + 1]);
        next[row] = out[i] + weight * (mean - out[i]);
    }
#pragma unroll
    for (int row = 0; row < ROWS_PER_ITEM; row++)
        if (row < rows)
            out[(int)box.start + (y + row) * pitch + x] = next[row];
}
