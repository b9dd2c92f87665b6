/* The best split of divisible work between devices that run side by side. */
#ifndef INCR_REPORT_SPLIT_H
#define INCR_REPORT_SPLIT_H

#include <stddef.h>

/* With more jobs times devices than this, a solution takes long. */
enum {
    INCR_SPLIT_CELLS = 4096
};

/* `times[job * devices + device]` is how long the device would take for all of that job: infinite
 * if it cannot do it. Returns the shortest time in which all jobs can be done: infinite if nobody
 * can do one of them, and NAN without memory.
 *
 * Either of the last two may be NULL. `shares` is laid out like `times`, and gets each device's
 * fraction of each job. `prices` gets, for each device, by how much a delay of 1 there would
 * lengthen the whole. */
double incr_best_split(const double *times, size_t jobs, size_t devices, double *shares,
                       double *prices);

#endif
