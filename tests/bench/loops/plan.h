/* A workload as a list of tiles, run by ordinary StarPU tasks. The baselines are made of these. */
#ifndef BENCH_LOOPS_PLAN_H
#define BENCH_LOOPS_PLAN_H

#include "tests/bench/loops/workload.h"

enum {
    ANY_WORKER = -1
};

/* How long the device and the cores took over a step, the device's results being home. */
struct finish {
    double device_s, cores_s;
};

struct plan;

/* Each plan has the codelet under a new name, of which the policy knows nothing. */
struct plan *plan_create(const struct workload *workload);
void plan_add_tile(struct plan *plan, size_t first, size_t count, int worker);

/* Submits the first step of the tiles added so far, and waits for it. */
struct finish plan_try(struct plan *plan);

/* Submits all that is left, and waits until the results are home. Describes the last step. */
struct finish plan_run(struct plan *plan);

void plan_destroy(struct plan *plan);

/* This long after the next plan starts, cores skip their tiles, so that a hopeless run ends soon.
 */
void give_up_after(double seconds);
bool has_given_up(void);

/* Call these round every timed run, so that each has to allocate its own device buffers. */
void forget_buffers(void);
void free_buffers_at_once(void);

#endif
