/* What a codelet costs on a device, for tasks of any size, from all the reports of a workload. */
#ifndef INCR_REPORTS_COST_H
#define INCR_REPORTS_COST_H

#include "apps/incr/reports/workload.h"

/* For a unit of work on one worker. */
struct incr_cost {
    double tasks;           /* behind the figures; without any, all are infinite */
    double compute_us;      /* without a warm-up */
    double total_us;        /* with the driver's time and the transfers that it cannot hide */
    double low_us, high_us; /* of the total; they differ from it if the size was not measured */
};

/* With a `set`, the cost beside those devices; without, in whatever runs there were. */
struct incr_cost incr_cost_of(const struct incr_workload *workload, size_t codelet, size_t device,
                              double task_size, const struct incr_device_set *set);

#endif
