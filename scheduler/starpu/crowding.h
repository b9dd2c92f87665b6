/* Whether workers had their cores to themselves. */
#ifndef INCR_STARPU_CROWDING_H
#define INCR_STARPU_CROWDING_H

#include "scheduler/report/run.h"

/* Before any watch. */
void incr_crowding_begin(void);

/* Watches the calling thread, which is that of `worker`, until it ends. */
void incr_crowding_watch(int worker);

/* Once the workers have ended. Fills in `run->crowding`, and forgets the threads. */
void incr_crowding_collect(struct incr_run *run);

#endif
