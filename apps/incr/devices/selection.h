/* The best set of devices for a workload, and the variables that make StarPU use a set. Sets are
 * masks over the workload's devices. The cores are in or out as a whole, whatever their kinds. */
#ifndef INCR_DEVICES_SELECTION_H
#define INCR_DEVICES_SELECTION_H

#include "apps/incr/environment.h"
#include "apps/incr/reports/workload.h"

/* The device, or for a core, all the cores. */
unsigned incr_unit_of(const struct incr_workload *workload, size_t device);

/* The smallest set that is about as fast as any, with its time for `loads` in `seconds`. */
unsigned incr_best_set(const struct incr_workload *workload, const struct incr_load *loads,
                       double *seconds);

/* Sets every count of workers, so that the result does not depend on what was set before. */
void incr_select_set(const struct incr_workload *workload, unsigned mask,
                     struct incr_environment *environment);

#endif
