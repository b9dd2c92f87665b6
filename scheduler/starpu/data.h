/* The planner's view of StarPU's data: where it is, and how to move it ahead of need. */
#ifndef INCR_STARPU_DATA_H
#define INCR_STARPU_DATA_H

#include "scheduler/place/planner.h"

#include <starpu.h>

extern const struct incr_runtime incr_starpu_runtime;

#endif
