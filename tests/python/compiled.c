/* CPU functions for cases.py to pass by address. */
#include <starpu_incremental_grid.h>

void number(const struct incr_piece *piece)
{
    for (size_t i = 0; i < piece->count; i++)
        ((double *)piece->arrays[0])[i] = (double)(piece->first + i);
}

void count_up(const void *in, void *out, const struct incr_grid_box *box, const void *arg)
{
    (void)arg;
    for (int64_t y = 0; y < box->count[1]; y++)
        for (int64_t x = 0, row = box->start + y * box->stride[1]; x < box->count[0]; x++)
            ((double *)out)[row + x] = ((const double *)in)[row + x] + 1;
}
