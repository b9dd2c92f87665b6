#include <starpu_incremental_grid.h>

enum {
    HEIGHT,
    SPEED
};

/* The leapfrog update of cell i, for cores, OpenCL and CUDA. `next` comes with the level before. */
#define LEAPFROG                                                                                   \
    next[i] =                                                                                      \
        2 * u[i] - next[i] +                                                                       \
        speed[i] * speed[i] * dt * dt * (u[i - 1] + u[i + 1] + u[i - row] + u[i + row] - 4 * u[i])
