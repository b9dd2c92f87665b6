/* Reduces a tile to one number for each work-group. A group takes whole rows. */
#define MAX_GROUP_ITEMS 256 /* as in shape.h */

/* As enum incr_grid_reduction. */
enum {
    SUM,
    MIN,
    MAX,
    MAX_CHANGE,
    L2_NORM
};

real combine(int reduction, real a, real b)
{
    if (reduction == SUM || isnan(a) || isnan(b))
        return a + b;
    if (reduction == L2_NORM) /* squares would leave the range of a float */
        return hypot(a, b);
    return reduction == MIN ? fmin(a, b) : fmax(a, b);
}

__kernel void reduce(__global const real *cells, __global const real *previous,
                     __global real *partials, struct incr_grid_box box, int reduction)
{
    __local real results[MAX_GROUP_ITEMS];
    const int item = get_local_id(0);
    real result = reduction == MIN ? INFINITY : reduction == MAX ? -INFINITY : 0;
    for (int row = get_group_id(1); row < box.count[1] * box.count[2]; row += get_num_groups(1)) {
        const long start = box.start + row % (int)box.count[1] * box.stride[1] +
                           row / (int)box.count[1] * box.stride[2];
        for (long i = start + item; i < start + box.count[0]; i += get_local_size(0))
            result = combine(reduction, result,
                             reduction == MAX_CHANGE ? fabs(cells[i] - previous[i]) : cells[i]);
    }
    results[item] = result;
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < gap)
            results[item] = combine(reduction, results[item], results[item + gap]);
    }
    if (item == 0 && box.count[0] > 0)
        partials[get_group_id(1)] = results[0];
}
