/* The best split of divisible work between devices that run side by side. */
#ifndef INCR_REPORTS_SPLIT_H
#define INCR_REPORTS_SPLIT_H

#include <stddef.h>

/* `times[job * devices + device]` is how long the device would take for all of that job: infinite
 * if it cannot do it. Returns the shortest time in which all jobs can be done, which
 * is infinite if nobody can do one of them. `shares`, if not NULL, is laid out like `times` and
 * gets each device's fraction of each job. */
double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares);

#endif
