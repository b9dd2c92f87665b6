/* The kernels of examples/cg, launched on one device with nothing between them and its driver. */
#ifndef TESTS_BENCH_DIRECT_H
#define TESTS_BENCH_DIRECT_H

#include <starpu_incremental.h>

/* The example's arrays, in the order of `multiply`'s and then `advance`'s own. */
enum {
    STARTS,
    COLUMNS,
    VALUES,
    P,
    Q,
    X,
    R,
    ARRAYS
};

enum step {
    MULTIPLY,
    ADVANCE,
    TURN,
    STEPS
};

struct problem {
    size_t rows;
    long band;
    const char *source;
    void *arrays[ARRAYS];
    size_t bytes[ARRAYS];
};

/* A way to run the three steps. A failure ends the program. */
struct backend {
    /* Builds the kernels. This is not timed. */
    void (*prepare)(const struct problem *problem);
    /* Allocates on the device, and sends all but Q. */
    void (*open)(const struct problem *problem);
    /* Returns the step's sum, for which it waits. TURN has none. */
    double (*run)(const struct problem *problem, enum step step, const void *arg);
    /* Fetches X, and frees the device's memory. */
    void (*close)(const struct problem *problem);
};

extern const struct backend opencl_backend, cuda_backend;

/* The arrays that a step takes, before its sum. */
struct operands {
    int count;
    int of[ARRAYS];
};
static const struct operands OPERANDS[STEPS] = {
    {5, {STARTS, COLUMNS, VALUES, P, Q}}, {4, {P, Q, X, R}}, {2, {R, P}}};

#endif
