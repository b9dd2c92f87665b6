/* Copies up to eight regions in one launch: row i of the range does region i. A shape is shape.h's:
 * s0-s2 are the sides, s4-s7 the strides and start in `from`, and s8-sb those in `to`. */
void incr_grid_copy_region(__global const real *from, __global real *to, const uint16 *region)
{
    const uint16 shape = *region;
    for (uint i = get_global_id(0); i < shape.s0 * shape.s1 * shape.s2; i += get_global_size(0)) {
        const uint x = i % shape.s0, y = i / shape.s0 % shape.s1, z = i / shape.s0 / shape.s1;
        const real cell = from[shape.s7 + x + y * shape.s5 + z * shape.s6];
        to[shape.sb + x * shape.s8 + y * shape.s9 + z * shape.sa] = shape.s3 ? -cell : cell;
    }
}

#define INCR_GRID_REGION(i) __global const real *from##i, __global real *to##i, uint16 shape##i
#define INCR_GRID_COPY(i)                                                                          \
    if (get_global_id(1) == i)                                                                     \
    incr_grid_copy_region(from##i, to##i, &shape##i)

__kernel void incr_grid_copy(INCR_GRID_REGION(0), INCR_GRID_REGION(1), INCR_GRID_REGION(2),
                             INCR_GRID_REGION(3), INCR_GRID_REGION(4), INCR_GRID_REGION(5),
                             INCR_GRID_REGION(6), INCR_GRID_REGION(7))
{
    INCR_GRID_COPY(0);
    INCR_GRID_COPY(1);
    INCR_GRID_COPY(2);
    INCR_GRID_COPY(3);
    INCR_GRID_COPY(4);
    INCR_GRID_COPY(5);
    INCR_GRID_COPY(6);
    INCR_GRID_COPY(7);
}
