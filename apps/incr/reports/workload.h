/* What runs of one program on one machine say about other runs: larger, or on other devices. */
#ifndef INCR_REPORTS_WORKLOAD_H
#define INCR_REPORTS_WORKLOAD_H

#include "apps/incr/reports/report.h"

enum {
    INCR_MAX_SET = 32 /* as many devices as the policy tells apart */
};

/* Devices and codelets are those of all the reports, matched by name. */
struct incr_workload {
    const struct incr_report *reports;
    size_t report_count, device_count, codelet_count;
    const struct incr_report *largest; /* the one with the most work */
    const struct incr_report_device *devices[INCR_MAX_SET];
    const struct incr_report_codelet **codelets;
};

struct incr_device_set {
    int workers[INCR_MAX_SET]; /* by device; 0 leaves it out */
};

struct incr_run_forecast {
    double seconds; /* infinite if some codelet was measured on none of the devices */
    double low_seconds, high_seconds;
    const char *doubt; /* why the interval was widened, or NULL */
};

/* What a run asks of one codelet. */
struct incr_load {
    double work;      /* the sum of its tasks' sizes */
    double task_size; /* their mean, weighted by size, so that edge tiles count for little */
};

/* The reports must outlive the workload. */
struct incr_workload incr_workload_of(const struct incr_report *reports, size_t count);
void incr_workload_free(struct incr_workload *workload);

/* The first of that name in any report, or NULL. */
const struct incr_report_codelet *incr_workload_named(const struct incr_workload *workload,
                                                      const char *name);

/* Returns `device_count` if there is none of that name. */
size_t incr_device_index(const struct incr_workload *workload, const char *name);

/* That of the codelets with this name; zero if the report has none. */
struct incr_load incr_load_of(const struct incr_report *report, const char *name);

/* That of each codelet, in a report. To be released by free(). */
struct incr_load *incr_loads_in(const struct incr_workload *workload,
                                const struct incr_report *report);

struct incr_device_set incr_set_in(const struct incr_workload *workload,
                                   const struct incr_report *report);

/* Whether the run had just the set's devices, with any number of workers. */
bool incr_ran_on(const struct incr_workload *workload, const struct incr_report *report,
                 const struct incr_device_set *set);

/* The devices whose bits are in `mask`, with the workers that they had in the reports. */
struct incr_device_set incr_set_of(const struct incr_workload *workload, unsigned mask);

/* The time of the best split of `loads`, by codelet, if no device ever idled. `shares`, if not
 * NULL, gets the best split: each device's fraction of each codelet, at [codelet * device_count +
 * device]. */
double incr_ideal_us(const struct incr_workload *workload, const struct incr_device_set *set,
                     const struct incr_load *loads, double *shares);

/* The same, with the idleness and fixed costs that the reports show. */
struct incr_run_forecast incr_forecast_run(const struct incr_workload *workload,
                                           const struct incr_device_set *set,
                                           const struct incr_load *loads, double *shares);

#endif
