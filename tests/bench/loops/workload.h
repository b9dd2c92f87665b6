/* The work that every contender does: the same kernels on the same pinned memory. */
#ifndef BENCH_LOOPS_WORKLOAD_H
#define BENCH_LOOPS_WORKLOAD_H

#include <starpu_incremental.h>

struct workload {
    struct incr_loop_spec loop;
    struct incr_codelet_spec codelet; /* for baselines, which add the loop's CPU function */
    size_t tile_align;                /* baselines cut at multiples of this */
    int steps;
    int output; /* the split array of results */

    /* Turns a copy of the loop's argument into a tile's. */
    void (*describe_tile)(void *arg, size_t first, size_t count);
    /* Before each run, and after each step. Either may be NULL. */
    void (*reset)(void);
    void (*fold)(void);
    /* One number for the checksum, from an item of the output. */
    double (*value_of)(const void *item);
};

/* `shrink` divides the size, for trying the benchmark out. Exits if the name is unknown. */
struct workload make_workload(const char *name, size_t shrink);

/* Spoils the results that the checksum reads. */
void reset_workload(const struct workload *workload);
double checksum(const struct workload *workload);

#endif
