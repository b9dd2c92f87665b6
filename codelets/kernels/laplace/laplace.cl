/* A work-item takes a column of four cells: they share their vertical neighbours, and with all of
 * its loads under way at once the device keeps its memory busy. */
#define ROWS_PER_ITEM 4

real mean_around(__global const real *restrict cell, int pitch)
{
    return (real)0.25f * (cell[-pitch] + cell[pitch] + cell[-1] + cell[1]);
}

__kernel void stencil(__global const real *restrict in, __global real *restrict out,
                      struct incr_grid_box box)
{
    const int x = get_global_id(0), y = get_global_id(1) * ROWS_PER_ITEM;
    const int pitch = box.stride[1], rows = (int)box.count[1] - y;
    if (x >= (int)box.count[0])
        return;
    const int i = (int)box.start + y * pitch + x;
    if (rows < ROWS_PER_ITEM) {
        for (int row = 0; row < rows; row++)
            out[i + row * pitch] = mean_around(in + i + row * pitch, pitch);
        return;
    }
    real means[ROWS_PER_ITEM];
#pragma unroll
    for (int row = 0; row < ROWS_PER_ITEM; row++)
        means[row] = mean_around(in + i + row * pitch, pitch);
#pragma unroll
    for (int row = 0; row < ROWS_PER_ITEM; row++)
        out[i + row * pitch] = means[row];
}
