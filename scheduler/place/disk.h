/* Ready tasks whose inputs are on a disk. They stand back, and few are fetched at a time, so that
 * no input is evicted for a later task's sake before it has been used. */
#ifndef INCR_PLACE_DISK_H
#define INCR_PLACE_DISK_H

#include "scheduler/place/state.h"

/* Gives their turns back to those whose inputs have come. For a core, it may leave an errand. */
void incr_disk_watch(struct incr_planner *planner, int worker);

#endif
