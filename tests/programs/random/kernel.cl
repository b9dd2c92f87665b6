/* Follows arithmetic.h. A shape is an offset, a length and an effect. A negative step is a part of
 * a reduction. */
#define OPERAND(k) __global uint *values##k, uint4 shape##k
#define VIEW(k)                                                                                    \
    {                                                                                              \
        values##k + shape##k.x, shape##k.y, shape##k.z                                             \
    }
#define EACH(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9)

__kernel void run_step(EACH(OPERAND), uint count, int step, __global uint *digests)
{
    const struct view views[MAX_OPERANDS] = {EACH(VIEW)};
    if (step < 0)
        fold(count, views);
    else
        digests[step] += apply(step, count, views);
}
