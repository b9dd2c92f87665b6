/* What every task computes. This is both C and OpenCL C, so that devices, cores and the serial run
 * share it. The result depends on each element read, and on the order of the writers. */
#ifndef INCR_TESTS_RANDOM_ARITHMETIC_H
#define INCR_TESTS_RANDOM_ARITHMETIC_H

#ifdef __OPENCL_VERSION__
#define GLOBAL __global
#else
#define GLOBAL
#endif

enum {
    MAX_OPERANDS = 10 /* more than a task holds without dyn_handles */
};

/* One for each of StarPU's access modes. */
enum effect {
    READ,
    OVERWRITE,
    UPDATE,
    COMMUTE,
    REDUCE,
    SCRATCH,
    EFFECTS
};

struct view {
    GLOBAL unsigned *values;
    unsigned length;
    enum effect effect;
};

static inline unsigned blend(unsigned a, unsigned b)
{
    const unsigned product = (a ^ b) * 0x9E3779B1U;
    return product ^ product >> 15;
}

static inline unsigned read_view(unsigned digest, struct view view)
{
    unsigned sum = 0;
    if (view.effect == SCRATCH)
        for (unsigned i = 0; i < view.length; i++)
            view.values[i] = digest + i;
    if (view.effect == READ || view.effect == UPDATE || view.effect == SCRATCH)
        for (unsigned i = 0; i < view.length; i++)
            sum += view.values[i] * (2 * i + 1);
    return blend(digest, sum);
}

static inline void write_view(unsigned digest, struct view view)
{
    if (view.effect == OVERWRITE || view.effect == UPDATE)
        for (unsigned i = 0; i < view.length; i++)
            view.values[i] = blend(digest, i);
    if (view.effect == COMMUTE || view.effect == REDUCE)
        for (unsigned i = 0; i < view.length; i++)
            view.values[i] += blend(digest, i);
}

/* Returns a digest of the salt and of all that was read. */
static inline unsigned apply(unsigned salt, unsigned count, const struct view views[])
{
    unsigned digest = salt;
    for (unsigned k = 0; k < count; k++)
        digest = read_view(digest, views[k]);
    for (unsigned k = 0; k < count; k++)
        write_view(digest + k, views[k]);
    return digest;
}

/* The reduction: one view is cleared, and of two the second is added to the first. */
static inline void fold(unsigned count, const struct view views[])
{
    for (unsigned i = 0; i < views[0].length; i++)
        views[0].values[i] = count == 1 ? 0 : views[0].values[i] + views[1].values[i];
}

#endif
