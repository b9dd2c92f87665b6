/* Runs a program on StarPU, as one that knows nothing of this project would. */
#ifndef INCR_TESTS_RANDOM_RUN_H
#define INCR_TESTS_RANDOM_RUN_H

#include "tests/programs/random/program.h"

#include <starpu.h>

enum {
    NO_DEVICE_STATUS = 77
};

/* Names the seed and the step, and ends the process. NO_STEP is the one being submitted. */
_Noreturn void fail(int step, const char *what);
#define REQUIRE(condition) ((condition) ? (void)0 : fail(NO_STEP, "not true: " #condition))

/* The step that the program's thread has reached, or NO_STEP. */
extern _Atomic int current_step;

/* From starpu_init to starpu_shutdown, so that each program meets a policy that knows nothing. */
void run_on_starpu(struct outcome *result, const struct program *given);

/* The OpenCL side. Without a device, these do nothing. */
void devices_start(void);
void devices_stop(void);
/* From a device's task. A negative step is a part of a reduction. */
void device_enqueue(int step, unsigned count, void *buffers[], const struct view views[]);
void device_finish(void);
/* Adds what the devices' tasks have recorded since the last call. */
void devices_collect(unsigned digests[MAX_STEPS]);

#endif
