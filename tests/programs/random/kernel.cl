/* Follows arithmetic.h. A shape is an offset, a length and an effect. A negative step is a part of
 * a reduction. */
__kernel void run_step(__global uint *a, uint4 a_shape, __global uint *b, uint4 b_shape,
                       __global uint *c, uint4 c_shape, uint count, int step,
                       __global uint *digests)
{
    const struct view views[MAX_OPERANDS] = {{a + a_shape.x, a_shape.y, a_shape.z},
                                             {b + b_shape.x, b_shape.y, b_shape.z},
                                             {c + c_shape.x, c_shape.y, c_shape.z}};
    if (step < 0)
        fold(count, views);
    else
        digests[step] += apply(step, count, views);
}
