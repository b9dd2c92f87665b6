/* The usual machine of a replay test: each device has a time for each codelet. */
#ifndef INCR_TESTS_REPLAY_SPEEDS_H
#define INCR_TESTS_REPLAY_SPEEDS_H

#include "tests/replay/replay.h"

/* replay_machine() makes the cores device 0, and the accelerator device 1. */
enum {
    CORES,
    GPU
};

struct replay_speeds {
    int cores;
    double core_us[4], gpu_us[4]; /* by codelet; a task's `cost`, if it has one, multiplies them */
    double warm_up_us;            /* added to the accelerator's first task of each codelet */
    struct {
        uint64_t workers; /* a mask; the accelerator is the last worker */
        double factor, from_us, to_us;
    } spell;
};

/* `speeds` must outlast the replay. */
struct replay *replay_machine(const struct replay_speeds *speeds);

/* `passes` rounds of `model` over `tiles` new tiles. The first task of each later round keeps the
 * model's barrier or gate. */
void replay_rounds(struct replay *replay, int tiles, double bytes, int passes,
                   struct replay_task model);

/* Runs the replay and destroys it. */
double replay_finish(struct replay *replay);

#endif
